import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import saltus
from scenes import ROOT, ball


@pytest.mark.filterwarnings("ignore:.*infinity")
@pytest.mark.parametrize("file", ["cart_pole.toml", "hopper.toml"])
def test_check_env(file):
    check_env(saltus.gym.Env(ROOT / "examples/python" / file, reset_noise=0.01), skip_render_check=True)


def test_a_vector_of_environments_steps_as_each_would_and_resets_on_the_next_step():
    task = {
        "controls": ["ball.force"],
        "substeps": 10,
        "reward": lambda x, u, after: after[..., 0] - x[..., 0],
        "terminated": lambda x: x[..., 1] < 0.7,
        "max_steps": 4,
    }
    one, many = saltus.gym.Env(ball(), **task), saltus.gym.VectorEnv(ball(), 2, **task)
    start, _ = one.reset(seed=0)
    many.reset(seed=0)
    actions = np.array([[1, 0], [1, 20]])
    for _ in range(3):
        alone, together = one.step(actions[0]), many.step(actions)
        assert (alone[0].tolist(), *alone[1:4]) == (together[0][0].tolist(), *(each[0] for each in together[1:4]))
    assert together[2].tolist() == [True, False]
    observation, reward, terminated, truncated, _ = many.step(actions)
    assert (observation[0].tolist(), reward[0]) == (start.tolist(), 0)
    assert (terminated.tolist(), truncated.tolist()) == ([False, False], [False, True])


def test_one_that_diverges_is_truncated():
    many = saltus.gym.VectorEnv(ball({"ball.mass": 1e-3}), 2, controls="ball.force")
    with pytest.warns(saltus.DivergenceWarning):
        observation, _, _, truncated, info = many.step([[0, 0], [1e308, 0]])
    assert np.isfinite(observation).all()
    assert truncated.tolist() == info["diverged"].tolist() == [False, True]


def test_a_scene_without_controls_is_refused():
    with pytest.raises(saltus.InputError, match="controls="):
        saltus.gym.Env(ball())
