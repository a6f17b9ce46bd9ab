"""Gymnasium environments for any scene or robot file."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from saltus._errors import InputError
from saltus._scene import Scene
from saltus._simulator import Simulator
from saltus._values import Array, File, Paths, as_array, as_count

__all__ = ["Env", "Task", "VectorEnv"]


@dataclass(frozen=True, kw_only=True)
class Task:
    """The keywords of `Env` and `VectorEnv`. Its functions get flat arrays, with the batch first in a `VectorEnv`."""

    controls: Paths | None = None
    """What an action sets. Default: each robot's `control` and each arm's `torque`, or else the signals that are set."""
    substeps: int = 1
    reward: Callable[[Array, Array, Array], ArrayLike] = lambda x, u, after: 0.0
    """Of the state, the action and the next state."""
    terminated: Callable[[Array], ArrayLike] = lambda x: False
    observation: Callable[[Array], ArrayLike] = lambda x: x
    action_limits: tuple[ArrayLike, ArrayLike] = (-1.0, 1.0)
    """Of the action space. Actions are passed on as they are: only a model's own limits clamp them."""
    reset_noise: float = 0.0
    """A reset moves each position and velocity by up to this much, uniformly."""
    max_steps: int | None = None
    """After which an episode is truncated. Default: as many as make the scene's duration."""


def _default_controls(scene: Scene) -> list[str]:
    signals = [each for each in scene.quantities() if each.role == "signal" and 0 not in each.shape]
    owners = {each.path.removesuffix(".control") for each in signals if each.path.endswith(".control")}
    driven = [f"{owner}.control" for owner in sorted(owners)]
    driven += [
        each.path
        for each in signals
        if (owner := each.path.removesuffix(".torque")) not in owners and f"{owner}.armature" in scene
    ]
    return driven or [each.path for each in signals if each.given]


class _Problem:
    """A task in a scene."""

    def __init__(self, scene: Scene | File, keywords: dict[str, Any]) -> None:
        self.task = task = Task(**keywords)
        if not isinstance(scene, Scene):
            # A robot's file has no duration, and here none is needed.
            is_robot = str(scene).lower().endswith((".xml", ".mjcf", ".urdf"))
            scene = Scene.load(scene, {"world.duration": _ROBOT_EPISODE} if is_robot else {})
        controls = _default_controls(scene) if task.controls is None else task.controls
        self.simulator = simulator = Simulator(scene, controls, task.substeps)
        if simulator.control_size == 0:
            raise InputError("the scene has nothing for an action to set; name it, as in controls=['ball.force']")
        steps = -(-scene.steps // simulator.substeps) if task.max_steps is None else task.max_steps
        self.max_steps = as_count("max_steps", steps, 1)
        low, high = (np.full(simulator.control_size, limit, np.float32) for limit in task.action_limits)
        self.action_space = Box(low, high)
        self.observation_space = Box(-np.inf, np.inf, self.observe(simulator.initial_state()).shape, np.float64)

    def observe(self, x: Array) -> Array:
        return as_array("the observation", self.task.observation(x)).copy()

    def draw_states(self, random: np.random.Generator, *batch: int) -> Array:
        moving = 2 * self.simulator.velocity_size
        dx = np.zeros((*batch, self.simulator.tangent_size))
        dx[..., :moving] = random.uniform(-self.task.reset_noise, self.task.reset_noise, (*batch, moving))
        return self.simulator.displace(self.simulator.initial_state(), dx)

    def action(self, given: ArrayLike, *batch: int) -> Array:
        action, shape = as_array("the action", given), (*batch, self.simulator.control_size)
        if action.shape != shape:
            raise InputError(f"the action must have the shape {shape}, not {action.shape}")
        return action


_ROBOT_EPISODE = 6.0  # s


class Env(gymnasium.Env[Array, Any]):
    """One scene, or the file of a scene or a robot, as an environment. The keywords are those of `Task`."""

    def __init__(self, scene: Scene | File, **task: Any) -> None:
        self._problem = _Problem(scene, task)
        self.simulator = self._problem.simulator
        self.action_space, self.observation_space = self._problem.action_space, self._problem.observation_space
        self.state = self.simulator.initial_state()
        """The simulator's x. It may be set."""
        self._steps = 0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        """Starts an episode near the scene's initial state."""
        super().reset(seed=seed)
        self.state, self._steps = self._problem.draw_states(self.np_random), 0
        return self._problem.observe(self.state), {}

    def step(self, action: ArrayLike) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """Holds the action through one step. Raises `JobError` if the motion diverges."""
        task, u = self._problem.task, self._problem.action(action)
        before, self.state = self.state, self.simulator.step(self.state, u)
        self._steps += 1
        reward = as_array("the reward", task.reward(before, u, self.state)).item()
        ended = bool(task.terminated(self.state)), self._steps >= self._problem.max_steps
        return self._problem.observe(self.state), reward, *ended, {}


class VectorEnv(gymnasium.vector.VectorEnv[Array, Any, Any]):
    """`num_envs` of them, stepped as one batch on all cores. One whose episode has ended is reset by its next step."""

    def __init__(self, scene: Scene | File, num_envs: int, **task: Any) -> None:
        self._problem = _Problem(scene, task)
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self.simulator = self._problem.simulator
        self.num_envs = as_count("num_envs", num_envs, 1)
        self.single_action_space = self._problem.action_space
        self.single_observation_space = self._problem.observation_space
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.state = np.tile(self.simulator.initial_state(), (num_envs, 1))
        """The simulator's x, a row for each. It may be set."""
        self._steps = np.zeros(num_envs, int)
        self._ended = np.zeros(num_envs, bool)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        """Starts all episodes near the scene's initial state."""
        super().reset(seed=seed)
        self.state = self._problem.draw_states(self.np_random, self.num_envs)
        self._steps[:], self._ended[:] = 0, False
        return self._problem.observe(self.state), {}

    def step(self, actions: ArrayLike) -> tuple[Array, Array, NDArray[np.bool_], NDArray[np.bool_], dict[str, Any]]:
        """One that diverges keeps its last state, earns nothing and is truncated, with `info["diverged"]`."""
        task, u, running = self._problem.task, self._problem.action(actions, self.num_envs), ~self._ended
        before = self.state.copy()
        if not running.all():
            before[self._ended] = self._problem.draw_states(self.np_random, int(self._ended.sum()))
        after = before.copy()
        after[running] = self.simulator.step(before[running], u[running])
        diverged = np.isnan(after).any(-1)
        after[diverged] = before[diverged]
        self.state, self._steps = after, np.where(running, self._steps + 1, 0)

        reward = np.where(running & ~diverged, as_array("the reward", task.reward(before, u, after)), 0.0)
        terminated = running & np.asarray(task.terminated(after), bool)
        truncated = diverged | (self._steps >= self._problem.max_steps)
        self._ended = terminated | truncated
        info = {"diverged": diverged, "_diverged": diverged} if diverged.any() else {}
        return self._problem.observe(after), reward, terminated, truncated, info
