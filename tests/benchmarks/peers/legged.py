"""Go1, the ant and the humanoid in lasting contact with the floor, raced against MuJoCo on one core.

usage: legged.py ROBOTS [NAME ...]      (with the packages saltus and mujoco)

ROBOTS is a folder with MuJoCo Menagerie's unitree_go1/ and with Gymnasium's ant.xml and humanoid.xml in gymnasium/.
Each robot starts at rest where its feet just touch. In step k of 150, of 2 ms each, actuator j gets
    bias[j] + amplitude sin(2 pi 3 k dt + j),
and the loss is the base's height at the end. MuJoCo takes Euler steps and computes no sensors. Its contact is soft, so
the work counts as the same if saltus has the loss of hard contact, which a time-stepper gave at a step of 1e-5 s.

Prints how many times faster saltus is: the median and the range of five rounds, in each of which the two alternate.
"""

import statistics
import sys
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import mujoco
import mujoco.rollout
import numpy as np

import saltus

STEPS, DT, ROUNDS = 150, 2e-3, 5
Work = dict[str, Callable[[], object]]


@dataclass(frozen=True)
class Robot:
    file: str
    height: float
    pose: list[float]
    bias: list[float]
    amplitude: float
    hard_loss: float

    @property
    def position(self) -> np.ndarray:
        return np.array([0, 0, self.height, 1, 0, 0, 0, *self.pose])

    @property
    def controls(self) -> np.ndarray:
        k, j = np.indices((STEPS, len(self.bias)))
        return np.asarray(self.bias + self.amplitude * np.sin(2 * np.pi * 3 * k * DT + j))


GO1 = [0, 0.9, -1.8] * 4
HUMANOID = [0, -0.1, 0] + [-0.1, 0, -0.2, -0.4] * 2 + [0.3, -0.3, -0.5, -0.3, 0.3, -0.5]
ROBOTS = {
    "go1": Robot("unitree_go1/scene.xml", 0.287805, GO1, GO1, 0.03, 0.27856),
    "ant": Robot("gymnasium/ant.xml", 0.523116, [0, 0.9, 0, -0.9, 0, -0.9, 0, 0.9], [0] * 8, 0.005, 0.52309),
    "humanoid": Robot("gymnasium/humanoid.xml", 1.269263, HUMANOID, [0] * 17, 0.03, 1.04487),
}


def saltus_work(robot: Robot, file: Path) -> Work:
    settings = {
        "world.duration": STEPS * DT,
        "world.steps": STEPS,
        "robot.position": robot.position,
        "robot.control": robot.controls,
        "loss.height": {"type": "linear", "of": "robot.position.2", "value": 1},
    }
    scene = saltus.Scene.load(file, settings)
    loss = saltus.simulate(scene).loss
    if abs(loss - robot.hard_loss) > 1e-4:
        sys.exit(f"{file}: the loss is {loss}, and that of hard contact is {robot.hard_loss}")
    simulator = saltus.Simulator(scene, ["robot.control"])
    states = [simulator.initial_state()]
    for control in robot.controls[:-1]:
        states.append(simulator.step(states[-1], control))
    return {
        "simulation": lambda: saltus.simulate(scene),
        "gradient": lambda: saltus.gradient(scene, ["robot.control"]),
        "jacobians": lambda: simulator.linearize(np.array(states), robot.controls),
    }


def load_model(file: Path) -> mujoco.MjModel:
    model = mujoco.MjModel.from_xml_path(str(file))
    model.opt.timestep = DT
    model.opt.integrator = mujoco.mjtIntegrator.mjINT_EULER
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_SENSOR
    return model


def mujoco_work(robot: Robot, file: Path) -> Work:
    model = load_model(file)
    data, runner, controls = mujoco.MjData(model), mujoco.rollout.Rollout(nthread=0), robot.controls
    start = np.concatenate([[0], robot.position, np.zeros(model.nv)])[None]
    states = np.empty((1, STEPS, start.size))
    by_state, by_control = np.empty((STEPS, 2 * model.nv, 2 * model.nv)), np.empty((STEPS, 2 * model.nv, model.nu))

    def jacobians() -> None:
        mujoco.mj_resetData(model, data)
        data.qpos = robot.position
        for control, a, b in zip(controls, by_state, by_control):
            data.ctrl = control
            mujoco.mjd_transitionFD(model, data, 1e-6, False, a, b, None, None)
            mujoco.mj_step(model, data)

    def gradient() -> np.ndarray:
        jacobians()
        adjoint, result = np.eye(2 * model.nv)[2], np.empty_like(controls)
        for k in reversed(range(STEPS)):
            result[k], adjoint = adjoint @ by_control[k], adjoint @ by_state[k]
        return result

    def simulation() -> None:
        runner.rollout([model], [data], start, controls[None], nstep=STEPS, state=states, skip_checks=True)

    return {"simulation": simulation, "gradient": gradient, "jacobians": jacobians}


def race(name: str, ours: Work, theirs: Work) -> None:
    for work, run in theirs.items():
        times = [[min(timeit.repeat(f, number=1, repeat=3)) for f in (ours[work], run)] for _ in range(ROUNDS)]
        ratios = [peer / own for own, peer in times]
        own, peer = 1e6 * np.median(times, axis=0) / STEPS
        print(
            f"{name}, {work}: {own:.0f} us a step against {peer:.0f}; "
            f"{statistics.median(ratios):.2f} times as fast ({min(ratios):.2f} to {max(ratios):.2f})",
            flush=True,
        )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    saltus.set_thread_count(1)
    for chosen in sys.argv[2:] or ROBOTS:
        path = Path(sys.argv[1]) / ROBOTS[chosen].file
        race(chosen, saltus_work(ROBOTS[chosen], path), mujoco_work(ROBOTS[chosen], path))
