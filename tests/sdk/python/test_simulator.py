from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import saltus
from scenes import ball, box


@pytest.fixture
def simulator():
    return saltus.Simulator(ball(), controls=["ball.force"], substeps=10)


def test_a_step_is_the_closed_form_for_any_kind_of_array(simulator):
    x = simulator.initial_state()
    for state in (x, x.tolist(), x.astype(np.float32), x.astype(int), np.repeat(x, 2)[::2], x.astype(">f8")):
        np.testing.assert_allclose(simulator.step(state, [4, 0]), [0.11, 0.95, 0, 1.2, -1, 0], atol=1e-15)
    assert simulator.unpack(simulator.step(x, np.array([4.0, 0])))["ball.velocity"] == pytest.approx([1.2, -1])


def test_each_member_of_a_batch_has_its_own_parameters(simulator):
    masses = np.array([1.0, 2, 4])
    after, a, b = simulator.linearize(simulator.initial_state(), [4, 0], parameters={"ball.mass": masses})
    assert (after.shape, a.shape, b.shape) == ((3, 6), (3, 6, 6), (3, 6, 2))
    np.testing.assert_allclose(b[:, 3, 0], 0.1 / masses)
    _, _, by = simulator.step_transposed(after, [4, 0], np.eye(6)[3], parameters={"ball.mass": masses})
    np.testing.assert_allclose(by["ball.mass"], -0.4 / masses**2)
    assert simulator.step(np.ones((2, 1, 6)), np.ones((3, 2))).shape == (2, 3, 6)
    assert simulator.step(np.ones((0, 6)), [0, 0]).shape == (0, 6)


def test_linearize_is_a_difference_on_the_tangent_space():
    simulator = saltus.Simulator(box().replace({"contact.restitution": 0.8}), "box.force", 8)
    x, u = simulator.initial_state(), simulator.initial_control()
    after, a, _ = simulator.linearize(x, u)
    assert (len(x), a.shape) == (13, (12, 12))
    ahead, behind = (simulator.step(simulator.displace(x, h * np.eye(12)), u) for h in (1e-6, -1e-6))
    differences = (simulator.difference(ahead, after) - simulator.difference(behind, after)).T / 2e-6
    np.testing.assert_allclose(a, differences, atol=1e-5 * abs(a).max())


def test_outputs_are_read_and_differentiated_at_any_state(simulator):
    resting = [0, 0.1, 0, 0, 0, 0]
    assert simulator.observe(resting, "ball.contact_force", [0, 5])["ball.contact_force"] == pytest.approx([0, 15])
    y, by_state, by_control = simulator.linearize_outputs(resting, ["world.energy", "ball.contact_force.y"])
    assert (y, by_state[0, 1], by_control[1, 1]) == (pytest.approx([2, 20]), pytest.approx(20), pytest.approx(-1))


def test_a_member_that_diverges_spoils_no_other(simulator):
    x = simulator.initial_state()
    with pytest.warns(saltus.DivergenceWarning) as caught:
        after = simulator.step(x, [[0, 0], [1e308, 0]], parameters={"ball.mass": [2, 1e-9]})
    assert caught[0].message.members == (1,)
    assert caught[0].filename == __file__
    with pytest.warns(saltus.DivergenceWarning):
        later = simulator.step(after, [0, 0])
    assert later[0].tolist() == simulator.step(simulator.step(x, [0, 0]), [0, 0]).tolist()
    assert np.isnan(later[1]).all()
    with pytest.raises(saltus.JobError):
        simulator.step(x, [1e308, 0], parameters={"ball.mass": 1e-9})


def test_threads_and_batches_give_the_same_bits():
    simulator = saltus.Simulator(box(), "box.force", 20)
    x, pushes = simulator.initial_state(), np.random.default_rng(0).normal(size=(16, 3))
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda u: simulator.step(x, u), pushes))
    np.testing.assert_array_equal(simulator.step(x, pushes), alone)


@pytest.mark.parametrize(
    ("x", "u", "parameters", "words"),
    [
        (np.zeros(5), [0, 0], None, r"the state must have the shape \(6,\)"),
        (np.ones(6), None, None, "ball.force"),
        (np.ones(6), [0, np.inf], None, "ball.force"),
        ([[1] * 6, [1, 1, 1, np.nan, 1, 1]], [0, 0], None, "member 1.*ball.velocity"),
        (np.full((2, 6), np.nan), [0, 0], None, "finite"),
        (np.ones((2, 6)), np.ones((3, 2)), None, "different shapes"),
        ("text", [0, 0], None, "the state"),
        (np.ones(6) * 1j, [0, 0], None, "real"),
        (np.ones(6), [0, 0], {"ball.mas": 1}, "mass"),
        (np.ones(6), [0, 0], {"ball.mass": -1}, "ball.mass"),
        (np.ones(6), [0, 0], {"world.gravity": 1}, "world.gravity"),
        (np.ones(6), [0, 0], {"ball.position": [0, 1]}, "part of the state"),
    ],
)
def test_bad_input_is_named(simulator, x, u, parameters, words):
    with pytest.raises(saltus.InputError, match=words):
        simulator.step(x, u, parameters=parameters)
