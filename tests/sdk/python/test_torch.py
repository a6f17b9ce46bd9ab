import numpy as np
import pytest
import torch

import saltus
from scenes import ALONG_THE_GROUND, ball, box, in_lasting_contact, through_an_impact


def leaf(numbers, dtype=torch.float64):
    return torch.tensor(np.array(numbers), dtype=dtype, requires_grad=True)


@pytest.mark.parametrize(("case", "varied"), [(through_an_impact, range(6)), (in_lasting_contact, ALONG_THE_GROUND)])
def test_gradcheck(case, varied):
    simulator, x, u = case()
    directions = torch.eye(6, dtype=torch.float64)[list(varied)]

    def step(dx, u, mass, friction):
        parameters = {"ball.mass": mass, "contact.friction": friction}
        return saltus.torch.step(simulator, torch.tensor(x) + dx @ directions, u, parameters=parameters)

    inputs = leaf(np.zeros(len(varied))), leaf(u), leaf([2, 3]), leaf(0.2)
    assert torch.autograd.gradcheck(step, inputs, check_forward_ad=True, atol=1e-7, rtol=1e-5)


def test_a_chain_of_steps_and_a_rollout_have_the_scenes_gradient():
    scene = box()
    expected = saltus.gradient(scene, ["box.force", "contact.friction"])
    simulator = saltus.Simulator(scene, "box.force", 4)
    force, friction, weights = leaf(scene["box.force"]), leaf(0.3), torch.tensor(scene["far.value"])
    x = simulator.initial_state()
    for u in force:
        x = saltus.torch.step(simulator, x, u, parameters={"contact.friction": friction})
    rows = saltus.torch.rollout(scene, {"box.force": force, "contact.friction": friction}, ["box.position"])
    assert rows["box.position"].shape == (25, 3)
    for end in (saltus.torch.observe(simulator, x, "box.position")["box.position"], rows["box.position"][-1]):
        assert (end @ weights).item() == pytest.approx(expected.loss, rel=1e-10)
        by_force, by_friction = torch.autograd.grad(end @ weights, [force, friction])
        scale = abs(expected.gradient["box.force"]).max()
        np.testing.assert_allclose(by_force, expected.gradient["box.force"], rtol=0, atol=1e-8 * scale)
        np.testing.assert_allclose(by_friction, expected.gradient["contact.friction"], rtol=1e-8)


def test_a_rollout_takes_any_number_of_pieces_and_keeps_to_the_steps():
    scene = ball({"world.duration": 0.4, "miss.time": 0.123})
    force = leaf(np.zeros((4, 2)))
    height = saltus.torch.rollout(scene, {"ball.force": force}, "ball.position.y")["ball.position.y"]
    np.testing.assert_allclose(height.detach(), 1 - 5 * np.linspace(0, 0.4, 101) ** 2)
    height[50].backward()
    np.testing.assert_allclose(force.grad[:, 1], [0.0075, 0.0025, 0, 0], atol=1e-15)


def test_float32_comes_back():
    simulator, x, u = through_an_impact()
    force = leaf(u, torch.float32)
    after = saltus.torch.step(simulator, x, force)
    after.sum().backward()
    assert after.dtype == force.grad.dtype == torch.float32
    np.testing.assert_allclose(force.grad, simulator.linearize(x, u)[2].sum(0), rtol=1e-5)


def test_a_member_that_diverges_has_no_gradient():
    simulator, x, u = through_an_impact()
    force = leaf([u, [1e308, 0]])
    with pytest.warns(saltus.DivergenceWarning):
        after = saltus.torch.step(simulator, x, force, parameters={"ball.mass": [2, 1e-9]})
    with pytest.warns(saltus.DivergenceWarning):
        saltus.torch.step(simulator, after, u).square().sum().backward()
    assert force.grad[0].abs().min() > 0
    assert force.grad[1].tolist() == [0, 0]
