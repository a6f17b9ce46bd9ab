"""Boxes and spheres that fall into a bin and settle, raced against MuJoCo on one core.

usage: pile.py [BODIES ...]      (with the packages saltus and mujoco; by default 100 and 1000)

Cubes of 8 cm and balls of 10 cm, turned at random, start in eight or nine layers and fall for 1 s in steps of 2 ms.
The friction is 0.5, and nothing rebounds. saltus runs at its defaults, and so takes approximate steps once the bodies
form a pile. MuJoCo runs with conjugate gradients, which solve a pile faster than its default, Newton's method.
No two engines agree on where a body ends. The work counts as the same if the piles end nearly at rest and within 15% of
one height, and saltus's bodies overlap no more than MuJoCo's.

Prints how many times faster saltus is in CPU time: the median and the range of five rounds, in which the two alternate.
"""

import statistics
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import mujoco
import numpy as np

import saltus

STEPS, DT, ROUNDS = 500, 2e-3, 5
CELL, EDGE, RADIUS, FRICTION, GRAVITY = 0.14, 0.08, 0.05, 0.5, 9.8
#: For each body: its position, its orientation and its speed.
Ending = np.ndarray


@dataclass(frozen=True)
class Pile:
    width: float
    depth: float
    poses: np.ndarray
    is_box: np.ndarray

    @property
    def planes(self) -> list[tuple[list[float], list[float]]]:
        """A normal and a point of the floor and of each wall."""
        near, far = [0.0, 0.0, 0.0], [self.width, self.depth, 0.0]
        return [([0, 0, 1], near), ([1, 0, 0], near), ([0, 1, 0], near), ([-1, 0, 0], far), ([0, -1, 0], far)]


def make_pile(count: int) -> Pile:
    random = np.random.default_rng(1)
    columns = max(round((0.144 * count) ** 0.5), 1)
    rows = max(round(0.12 * count / columns), 1)
    i = np.arange(count)
    is_box = random.permutation(count) % 2 == 0
    cells = np.stack([i % columns, i // columns % rows, i // (columns * rows)], axis=1)
    room = np.where(is_box, 0.5 * (CELL - 3**0.5 * EDGE), 0.5 * CELL - RADIUS)[:, None]
    positions = (cells + 0.5) * CELL + room * random.uniform(-1, 1, (count, 3))
    turns = random.normal(size=(count, 4))
    return Pile(
        columns * CELL, rows * CELL, np.hstack([positions, turns / np.linalg.norm(turns, axis=1)[:, None]]), is_box
    )


def saltus_text(pile: Pile) -> str:
    lines = [f"world = {{ gravity = [0, 0, {-GRAVITY}], duration = {STEPS * DT}, steps = {STEPS} }}"]
    lines += [f"contact = {{ friction = {FRICTION}, restitution = 0 }}"]
    lines += [f"plane.p{i} = {{ normal = {normal}, point = {point} }}" for i, (normal, point) in enumerate(pile.planes)]
    for i, (pose, is_box) in enumerate(zip(pile.poses.tolist(), pile.is_box)):
        shape = f'shape = "box", size = {[EDGE] * 3}' if is_box else f'shape = "sphere", radius = {RADIUS}'
        lines += [f"body.b{i} = {{ {shape}, position = {pose[:3]}, orientation = {pose[3:]} }}"]
    return "\n".join(lines) + "\n"


def saltus_run(pile: Pile) -> Callable[[], Ending]:
    scene = saltus.Scene.parse(saltus_text(pile))
    bodies = [f"b{i}" for i in range(len(pile.poses))]
    paths = [f"{body}.{key}" for body in bodies for key in ("position", "orientation", "velocity")]

    def run() -> Ending:
        last = saltus.simulate(scene, paths=paths, rows=2).trajectory
        numbers = np.concatenate([last[path][-1] for path in paths]).reshape(-1, 10)
        return np.column_stack([numbers[:, :7], np.linalg.norm(numbers[:, 7:], axis=1)])

    return run


def mujoco_model(pile: Pile) -> mujoco.MjModel:
    def words(numbers: object) -> str:
        return " ".join(map(str, np.ravel(np.asarray(numbers))))

    parts = [f'<geom type="plane" size="0 0 1" zaxis="{words(n)}" pos="{words(point)}"/>' for n, point in pile.planes]
    for pose, is_box in zip(pile.poses, pile.is_box):
        shape = f'type="box" size="{words([EDGE / 2] * 3)}"' if is_box else f'type="sphere" size="{RADIUS}"'
        parts += [f'<body pos="{words(pose[:3])}" quat="{words(pose[3:])}"><freejoint/><geom {shape} mass="1"/></body>']
    return mujoco.MjModel.from_xml_string(
        f'<mujoco><size memory="1G"/><option timestep="{DT}" gravity="0 0 {-GRAVITY}" solver="CG"/>'
        f'<default><geom friction="{FRICTION}"/></default><worldbody>{"".join(parts)}</worldbody></mujoco>'
    )


def mujoco_run(pile: Pile) -> Callable[[], Ending]:
    model = mujoco_model(pile)
    data = mujoco.MjData(model)

    def run() -> Ending:
        mujoco.mj_resetData(model, data)
        mujoco.mj_step(model, data, STEPS)
        return np.column_stack([data.qpos.reshape(-1, 7), np.linalg.norm(data.qvel.reshape(-1, 6)[:, :3], axis=1)])

    return run


def describe(pile: Pile, ending: Ending) -> tuple[float, float, float]:
    """The mean height, the mean speed and the deepest overlap, which MuJoCo's collision detection measures for all."""
    model = mujoco_model(pile)
    data = mujoco.MjData(model)
    data.qpos = ending[:, :7].ravel()
    mujoco.mj_kinematics(model, data)
    mujoco.mj_collision(model, data)
    return float(ending[:, 2].mean()), float(ending[:, 7].mean()), -float(data.contact.dist.min(initial=0))


def race(count: int) -> float:
    """Returns saltus's median time."""
    pile = make_pile(count)
    runs = {"saltus": saltus_run(pile), "MuJoCo": mujoco_run(pile)}
    times: dict[str, list[float]] = {name: [] for name in runs}
    endings = {}
    for _ in range(ROUNDS):
        for name, run in runs.items():
            start = time.process_time()
            endings[name] = run()
            times[name].append(time.process_time() - start)
    found = {name: describe(pile, ending) for name, ending in endings.items()}
    for name, (height, speed, overlap) in found.items():
        print(
            f"{count} bodies, {name}: {1e3 * statistics.median(times[name]) / STEPS:.2f} ms a step; "
            f"mean height {height:.3f} m, mean speed {speed:.3f} m/s, deepest overlap {1e3 * overlap:.3f} mm"
        )
    (own_height, own_speed, own_overlap), (height, _, overlap) = found["saltus"], found["MuJoCo"]
    if abs(own_height / height - 1) > 0.15 or own_speed > 0.1 or own_overlap > overlap:
        sys.exit("the work is not the same")
    ratios = [peer / own for own, peer in zip(times["saltus"], times["MuJoCo"])]
    print(
        f"saltus is {statistics.median(ratios):.2f} times as fast ({min(ratios):.2f} to {max(ratios):.2f})", flush=True
    )
    return statistics.median(times["saltus"])


if __name__ == "__main__":
    if not all(word.isdigit() and int(word) > 0 for word in sys.argv[1:]):
        sys.exit(__doc__)
    saltus.set_thread_count(1)
    warnings.simplefilter("ignore", saltus.SimulationWarning)
    counts = [int(word) for word in sys.argv[1:]] or [100, 1000]
    medians = [race(count) for count in counts]
    if len(counts) > 1:
        print(f"{counts[-1] / counts[0]:g} times the bodies cost saltus {medians[-1] / medians[0]:.1f} times the time")
