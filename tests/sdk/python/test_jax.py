import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.test_util import check_grads

import saltus
from scenes import ALONG_THE_GROUND, box, in_lasting_contact, through_an_impact

jax.config.update("jax_enable_x64", True)


@pytest.mark.parametrize(("case", "varied"), [(through_an_impact, range(6)), (in_lasting_contact, ALONG_THE_GROUND)])
def test_check_grads(case, varied):
    simulator, x, u = case()

    @jax.jit
    def step(dx, u, mass, friction):
        parameters = {"ball.mass": mass, "contact.friction": friction}
        return saltus.jax.step(simulator, x + dx @ np.eye(6)[list(varied)], u, parameters=parameters)

    check_grads(step, (np.zeros(len(varied)), np.array(u), np.array([2.0, 3]), 0.2), order=1, eps=1e-6)


def test_a_scan_and_a_rollout_have_the_scenes_gradient_under_jit_and_vmap():
    scene = box()
    simulator = saltus.Simulator(scene, "box.force", 4)

    def scanned(force):
        end, _ = jax.lax.scan(lambda x, u: (saltus.jax.step(simulator, x, u), None), simulator.initial_state(), force)
        return saltus.jax.observe(simulator, end, "box.position")["box.position"] @ scene["far.value"]

    def rolled_out(force):
        return (
            saltus.jax.rollout(scene, {"box.force": force}, ["box.position"])["box.position"][-1] @ scene["far.value"]
        )

    forces = np.array([scene["box.force"], 2 * scene["box.force"]])
    expected = np.array(
        [saltus.gradient(scene.replace({"box.force": f}), "box.force").gradient["box.force"] for f in forces]
    )
    for loss in (scanned, rolled_out):
        got = jax.jit(jax.vmap(jax.grad(loss)))(forces)
        np.testing.assert_allclose(got, expected, rtol=0, atol=1e-8 * abs(expected).max())


def test_both_modes_give_the_jacobian_of_linearize():
    simulator, x, u = through_an_impact()
    for mode in (jax.jacfwd, jax.jacrev):
        jacobian = mode(lambda x: saltus.jax.step(simulator, x, u))(x)
        np.testing.assert_allclose(jacobian, simulator.linearize(x, u)[1], atol=1e-12)


@pytest.mark.parametrize("wide", [False, True])
def test_float32_comes_back(wide):
    simulator, x, u = through_an_impact()
    with jax.enable_x64(wide):
        step = jax.jit(lambda u: saltus.jax.step(simulator, x, u))
        after, by_force = step(jnp.float32(u)), jax.grad(lambda u: step(u).sum())(jnp.float32(u))
    assert after.dtype == by_force.dtype == np.float32
    np.testing.assert_allclose(by_force, simulator.linearize(x, u)[2].sum(0), rtol=1e-5)


def test_errors_and_warnings_leave_compiled_code():
    simulator, x, _ = through_an_impact()

    def step(u):
        return saltus.jax.step(simulator, x, u, parameters={"ball.mass": 1e-3})

    with pytest.raises(saltus.InputError, match="the control"):
        jax.jit(step)(np.zeros(3))
    with pytest.raises(saltus.InputError, match="ball.force"):
        step(np.array([0, np.nan]))
    with pytest.raises(jax.errors.JaxRuntimeError, match="ball.force"):
        jax.jit(step)(np.array([0, np.nan])).block_until_ready()
    with pytest.warns(saltus.DivergenceWarning):
        after = np.array(jax.jit(jax.vmap(step))(np.array([[0, 0], [1e308, 0]])))
    assert np.isfinite(after).all(-1).tolist() == [True, False]
