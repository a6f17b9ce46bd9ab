"""Go1, the ant and the humanoid in lasting contact with the floor, raced against MuJoCo and MJX.

Each robot starts at rest where its feet just touch. In step k of 150, of 2 ms each, actuator j gets
    bias[j] + amplitude sin(2 pi 3 k dt + j + phase),
and the loss is the base's height at the end. MuJoCo takes Euler steps and computes no sensors. Its contact is soft, so
the work counts as the same if saltus has the loss of hard contact, which a time-stepper gave at a step of 1e-5 s.

The races against MuJoCo run on one core, with a phase of 0. The batch has 64 rollouts with phases spread over a
period, and runs on all cores, in MJX under jit and vmap. This needs the packages saltus, mujoco and mujoco-mjx.
"""

import argparse
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import mujoco
import mujoco.rollout
import numpy as np

import rounds
import saltus

STEPS, DT, BATCH = 150, 2e-3, 64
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
    def batch_controls(self) -> np.ndarray:
        member, k, j = np.indices((BATCH, STEPS, len(self.bias)))
        return np.asarray(self.bias + self.amplitude * np.sin(2 * np.pi * (3 * k * DT + member / BATCH) + j))

    @cached_property
    def controls(self) -> np.ndarray:
        return self.batch_controls[0]


GO1 = [0, 0.9, -1.8] * 4
HUMANOID = [0, -0.1, 0] + [-0.1, 0, -0.2, -0.4] * 2 + [0.3, -0.3, -0.5, -0.3, 0.3, -0.5]
ROBOTS = {
    "go1": Robot("unitree_go1/scene.xml", 0.287805, GO1, GO1, 0.03, 0.27856),
    "ant": Robot("gymnasium/ant.xml", 0.523116, [0, 0.9, 0, -0.9, 0, -0.9, 0, 0.9], [0] * 8, 0.005, 0.52309),
    "humanoid": Robot("gymnasium/humanoid.xml", 1.269263, HUMANOID, [0] * 17, 0.03, 1.04487),
}


def load_scene(robot: Robot, file: Path) -> saltus.Scene:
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
    return scene


def saltus_work(robot: Robot, scene: saltus.Scene) -> Work:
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


def replay(robot: Robot, model: mujoco.MjModel) -> tuple[float, list[int]]:
    """MuJoCo's loss, and the geoms that were in a contact."""
    data, touched = mujoco.MjData(model), []
    data.qpos = robot.position
    for control in robot.controls:
        data.ctrl = control
        mujoco.mj_step(model, data)
        touched.extend(data.contact.geom.ravel())
    return data.qpos[2], touched


def mjx_model(robot: Robot, file: Path) -> mujoco.MjModel:
    """Reverse mode cannot go through MJX's solver loop, so there is one Newton iteration, on pyramidal cones.

    A pair of geoms costs MJX time at any distance, so only those that touch in MuJoCo collide, with the floor alone.
    """
    model = load_model(file)
    _, touched = replay(robot, model)
    is_floor = model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE
    model.geom_conaffinity = is_floor
    model.geom_contype = np.isin(np.arange(model.ngeom), touched) & ~is_floor
    model.opt.solver, model.opt.cone = mujoco.mjtSolver.mjSOL_NEWTON, mujoco.mjtCone.mjCONE_PYRAMIDAL
    model.opt.iterations, model.opt.ls_iterations = 1, 5
    return model


def mjx_batch(robot: Robot, file: Path) -> Callable[[], object]:
    """In float32, its default. Recomputing each step on the way back is faster than storing it."""
    import jax
    from mujoco import mjx

    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "saltus" / "mjx"
    jax.config.update("jax_compilation_cache_dir", str(cache))
    model = mjx_model(robot, file)
    soft_loss, _ = replay(robot, model)
    on_device, batch = mjx.put_model(model), jax.numpy.asarray(robot.batch_controls)
    start = mjx.make_data(model).replace(qpos=jax.numpy.asarray(robot.position))

    @partial(jax.checkpoint, prevent_cse=False)
    def step(data: mjx.Data, control: jax.Array) -> tuple[mjx.Data, None]:
        return mjx.step(on_device, data.replace(ctrl=control)), None

    def loss(controls: jax.Array) -> jax.Array:
        return jax.lax.scan(step, start, controls)[0].qpos[2]

    function = jax.jit(jax.vmap(jax.value_and_grad(loss)))
    losses, gradients = map(np.asarray, function(batch))
    if not (abs(losses[0] - soft_loss) < 2e-3 and np.isfinite(gradients).all()):
        sys.exit(f"{file}: MJX has a loss of {losses[0]} for MuJoCo's {soft_loss}, or a gradient that is not finite")
    return lambda: jax.block_until_ready(function(batch))


def saltus_batch(robot: Robot, scene: saltus.Scene) -> Callable[[], object]:
    """A thread for each core. `saltus.jax.rollout` under vmap also works, at one more simulation for each member."""
    pool, batch = ThreadPoolExecutor(len(os.sched_getaffinity(0))), robot.batch_controls

    def gradient(controls: np.ndarray) -> object:
        return saltus.gradient(scene.replace({"robot.control": controls}), ["robot.control"])

    return lambda: list(pool.map(gradient, batch))


def race_steps(name: str, ours: Work, theirs: Work, count: int) -> None:
    def timer(work: Callable[[], object]) -> rounds.Timer:
        return lambda: rounds.best_time(work, 3) / STEPS

    for work, run in theirs.items():
        times = rounds.alternate(timer(ours[work]), timer(run), count)
        print(times.row(f"{name}, {work}, for each step", f"MuJoCo {mujoco.__version__}"), flush=True)
    cost = rounds.alternate(timer(ours["simulation"]), timer(ours["gradient"]), count)
    print(f"| {name}, our gradient in our own simulations | | | {cost.ratio()} |", flush=True)


def race_batch(name: str, ours: Callable[[], object], theirs: Callable[[], object], count: int) -> None:
    """A call takes seconds, so a round has one."""
    times = rounds.alternate(partial(rounds.best_time, ours, 1), partial(rounds.best_time, theirs, 1), count)
    print(times.row(f"{name}, {BATCH} rollouts with gradients", f"MJX {mujoco.__version__}"), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="has Menagerie's unitree_go1/, and Gymnasium's files in gymnasium/")
    parser.add_argument("robots", nargs="*", choices=list(ROBOTS), help="default: all")
    parser.add_argument("--peer", choices=["mujoco", "mjx"], help="default: both")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    saltus.set_thread_count(1)
    print(rounds.HEADER)
    for name in args.robots or ROBOTS:
        robot, file = ROBOTS[name], args.folder / ROBOTS[name].file
        scene = load_scene(robot, file)
        if args.peer != "mjx":
            race_steps(name, saltus_work(robot, scene), mujoco_work(robot, file), args.rounds)
        if args.peer != "mujoco":
            race_batch(name, saltus_batch(robot, scene), mjx_batch(robot, file), args.rounds)


if __name__ == "__main__":
    main()
