#!/usr/bin/env python3
"""Checks `saltus fit` against logs from MuJoCo, whose parameters are known. Needs `pip install mujoco`.

trials.py PROGRAM FOLDER coverage ur5_robot.urdf [DRAWS]   how often 95% intervals hold the truth
trials.py PROGRAM FOLDER box [DRAWS]                       the same for a thrown box, logged by saltus
trials.py PROGRAM FOLDER inertial ur5_robot.urdf           all inertial numbers, a held-out log and the export
trials.py PROGRAM FOLDER payload unitree_go1/scene.xml [published|stiff [HERTZ [OPTION...]]]
                                                           2 kg on a stepping quadruped
trials.py PROGRAM FOLDER cube THROWS [OPTION...]           real throws, cross-validated; the options go to `fit`
"""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import mujoco
import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]
NOISE = 1e-3  # rad or m
ROW = 0.004  # s
STIFFNESS = np.array([300.0, 400, 200, 40, 30, 10])
SERVO_DAMPING = np.array([10.0, 15, 8, 1.5, 1, 0.3])
JOINTS = {  # The truth, and the guess.
    "damping": ([4, 5, 3, 1, 0.8, 0.5], 1.0),
    "joint_friction": ([3, 4, 2, 0.6, 0.5, 0.3], 1.0),
    "armature": ([0.5, 0.6, 0.3, 0.1, 0.08, 0.05], 0.2),
}
program, folder = Path(sys.argv[1]).resolve(), Path(sys.argv[2])


def saltus(*words: str) -> Any:
    """Its `seconds` are CPU time, on one thread."""
    before = os.times()
    command = [program, *words, "--json", "--quiet", "--threads", "1"]
    result = json.loads(subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=False).stdout)
    after = os.times()
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return result | {"seconds": seconds}


def write_log(name: str, columns: dict[str, Numbers]) -> None:
    header = ["time"] + [f"{path}.{i}" for path, rows in columns.items() for i in range(rows.shape[1])]
    table = np.hstack(list(columns.values()))
    table = np.column_stack([ROW * np.arange(len(table)), table])
    np.savetxt(folder / name, table, delimiter=",", header=",".join(header), comments="")


def report_coverage(draws: int, fit: Callable[[int], Any], truth: dict[str, Any]) -> None:
    scores, seconds, warned = [], [], 0
    for draw in range(draws):
        result = fit(draw)
        found = np.hstack([result["variables"][path] for path in truth])
        error = np.hstack([result["standard_error"][path] for path in truth]).astype(float)
        scores.append(((found - np.hstack(list(truth.values()))) / error)[np.isfinite(error)])
        seconds.append(result["seconds"])
        warned += not result["explains_data"]
        print(draw, result["stop"], result["evaluations"], f"{seconds[-1]:.1f} s", np.round(scores[-1], 1), flush=True)
    covered = np.abs(np.hstack(scores)) < 1.96
    print(f"{covered.sum()} of {covered.size} covered; {warned} fits warn of the model; longest {max(seconds):.1f} s")


def arm_model(urdf: Path) -> Any:
    """Without shapes. Its dry friction is soft for two steps, so steps four times longer bias a fit by 2 standard errors."""
    root = ElementTree.parse(urdf).getroot()
    for link in root.findall("link"):
        for shape in link.findall("visual") + link.findall("collision"):
            link.remove(shape)
    model = mujoco.MjModel.from_xml_string(ElementTree.tostring(root, encoding="unicode"))
    model.opt.timestep, model.opt.integrator = ROW / 64, mujoco.mjtIntegrator.mjINT_RK4
    model.jnt_limited[:], model.jnt_actfrclimited[:] = 0, 0
    model.dof_solref[:], model.dof_solimp[:, :2] = [2 * model.opt.timestep, 1], 0.9999
    return model


def arm_log(model: Any, nominal: Any, seed: int) -> dict[str, Numbers]:
    """2 s under a servo that compensates the nominal model's weight."""
    random = np.random.default_rng(seed)
    middle = np.array([0, -1.2, 1.2, -1, 1, 0]) + random.uniform(-0.6, 0.6, 6)
    time = ROW * np.arange(501)[:, None, None]
    targets = middle + (0.15 * np.sin(random.uniform(2, 14, (3, 6)) * time)).sum(axis=1)
    mujoco.mj_setConst(model, mujoco.MjData(model))
    model.jnt_stiffness[:] = STIFFNESS
    model.dof_damping[:] += SERVO_DAMPING
    data, still = mujoco.MjData(model), mujoco.MjData(nominal)
    data.qpos[:] = middle
    states = []
    for target in targets:
        states.append(np.hstack([data.qpos, data.qvel]))
        model.qpos_spring[:] = target
        for _ in range(round(ROW / model.opt.timestep)):
            still.qpos[:] = data.qpos + 0.5 * model.opt.timestep * data.qvel
            mujoco.mj_forward(nominal, still)
            data.qfrc_applied[:] = still.qfrc_bias
            mujoco.mj_step(model, data)
    model.dof_damping[:] -= SERVO_DAMPING
    return {"arm.position": np.array(states)[:, :6], "arm.velocity": np.array(states)[:, 6:], "servo.target": targets}


def arm_trial(urdf: Path, whole_bodies: bool) -> tuple[Any, list[dict[str, Numbers]]]:
    model, nominal = arm_model(urdf), arm_model(urdf)
    random = np.random.default_rng(1)
    model.body_mass[1:] *= random.uniform(0.85, 1.25, 6)
    if whole_bodies:
        model.body_ipos[1:] += random.uniform(-0.01, 0.01, (6, 3))
        model.body_inertia[1:] *= random.uniform(0.8, 1.3, (6, 1))
        model.body_sameframe[:] = 0
    model.dof_damping[:], model.dof_frictionloss[:], model.dof_armature[:] = (truth for truth, _ in JOINTS.values())
    guesses = "".join(f"{key} = {[guess] * 6}\n" for key, (_, guess) in JOINTS.items())
    (folder / "arm.toml").write_text(
        f"""world = {{ gravity = [0, 0, -9.81], duration = 2, steps = 1000 }}
loss.angles = {{ type = "tracking", of = "arm.position" }}
[model.servo]
type = "pd"
of = "arm"
stiffness = {STIFFNESS.tolist()}
damping = {SERVO_DAMPING.tolist()}
gravity_compensation = true
[model.arm]
type = "arm"
urdf = "{urdf.resolve()}"
shapes = []
limits = false
torque_limit = 1e6
{guesses}"""
    )
    return model, [arm_log(model, nominal, seed) for seed in range(5 if whole_bodies else 4)]


def fit_arm(logs: list[dict[str, Numbers]], draw: int, *words: str) -> Any:
    random = np.random.default_rng(100 + draw)
    for index, log in enumerate(logs):
        noise = {"arm.position": NOISE, "arm.velocity": 10 * NOISE, "servo.target": 0}
        write_log(f"{index}.csv", {path: random.normal(rows, noise[path]) for path, rows in log.items()})
    joints = ",".join(f"arm.{key}" for key in JOINTS)
    return saltus("fit", "arm.toml", "0.csv", "1.csv", "2.csv", "3.csv", "--wrt", joints, *words)


def coverage(urdf: str, draws: str = "20") -> None:
    model, logs = arm_trial(Path(urdf), whole_bodies=False)
    masses = {f"arm.{model.body(i).name}.mass": model.body_mass[i] for i in range(1, 7)}
    truth = masses | {f"arm.{key}": values for key, (values, _) in JOINTS.items()}
    report_coverage(int(draws), lambda draw: fit_arm(logs, draw, "--wrt", ",".join(masses)), truth)


def inertial(urdf: str) -> None:
    _, logs = arm_trial(Path(urdf), whole_bodies=True)
    result = fit_arm(logs, 0, "--wrt", "arm.*.inertial", "--out", "fitted")
    print(result["stop"], f"{result['seconds']:.0f} s, rank {result['rank']}", *result["warnings"], sep="\n")
    for path, (xx, yy, zz, xy, xz, yz) in ((p, v) for p, v in result["variables"].items() if p.endswith(".inertia")):
        least, middle, most = np.linalg.eigvalsh([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
        print(path, "is real" if least + middle >= most else "IS NOT REAL")

    saltus("eval", "fitted/scene.toml", "4.csv", "--out", "held_out")
    write_log("exact.csv", logs[4])
    saltus("eval", "fitted/scene.toml", "exact.csv", "--out", "exact")

    def predicted(name: str) -> Numbers:
        table = np.genfromtxt(folder / name / "trajectory.csv", delimiter=",", names=True, deletechars="")
        return np.column_stack([table[f"arm.position.{i}"] for i in range(6)])[::2]

    recorded = np.loadtxt(folder / "4.csv", delimiter=",", skiprows=1)[:, 1:7]
    print(f"held out: {np.std(predicted('held_out') - recorded) / NOISE:.2f} times the noise")
    saltus("export", "fitted/scene.toml", "--urdf", "fitted.urdf")
    exported = arm_model(folder / "fitted.urdf")
    exported.dof_armature[:] = result["variables"]["arm.armature"]  # URDF has no place for it.
    replayed = arm_log(exported, arm_model(Path(urdf)), 4)["arm.position"]
    print(f"MuJoCo on the export: within {np.abs(replayed - predicted('exact')).max():.2g} rad of the prediction")


def box(draws: str = "20") -> None:
    scene = """world = { gravity = [0, 0, -9.81], duration = 0.8, steps = 400 }
contact = { friction = 0.5, restitution = 0.2 }
plane.floor.normal = [0, 0, 1]
body.box = { shape = "box", size = [0.2, 0.14, 0.1], position = [0, 0, 0.25] }
loss.place = { type = "tracking", of = "box.position", weight = 100 }
loss.turn = { type = "tracking", of = "box.orientation" }
optimize.variables = ["contact.friction", "contact.restitution"]
"""
    (folder / "box.toml").write_text(scene)
    truth = {"contact.friction": 0.3, "contact.restitution": 0.4}
    throw = {"box.velocity": [2, 0.3, 0], "box.angular_velocity": [0.5, 1, 2], "box.orientation": [1, 0.1, 0.15, 0]}
    saltus("run", "box.toml", "--out", "throw", *(f"--set={path}={value}" for path, value in (truth | throw).items()))
    table = np.genfromtxt(folder / "throw/trajectory.csv", delimiter=",", names=True, deletechars="")[::2]
    noise = {"position": NOISE, "orientation": 2 * NOISE, "velocity": 20 * NOISE, "angular_velocity": 100 * NOISE}

    def fit(draw: int) -> Any:
        random = np.random.default_rng(draw)
        names = [name for name in table.dtype.names or () if name.startswith("box.") and name.split(".")[1] in noise]
        columns = [table["time"]] + [random.normal(table[name], noise[name.split(".")[1]]) for name in names]
        header = ",".join(["time", *names])
        np.savetxt(folder / "box.csv", np.column_stack(columns), delimiter=",", header=header, comments="")
        return saltus("fit", "box.toml", "box.csv")

    report_coverage(int(draws), fit, truth)


def cube(throws: str, *options: str) -> None:
    edge = 0.1048
    (folder / "cube.toml").write_text(
        f"""world = {{ gravity = [0, 0, -9.81], duration = 1, steps = 1480 }}
contact = {{ friction = 0.4, restitution = 0.3 }}
plane.table.normal = [0, 0, 1]
body.cube = {{ shape = "box", size = {[edge] * 3}, mass = 0.37, inertia = 0.00081, position = [0, 0, 0.2] }}
loss.place = {{ type = "tracking", of = "cube.position", weight = 364 }}
loss.turn = {{ type = "tracking", of = "cube.orientation" }}
optimize.variables = ["contact.friction", "contact.restitution"]
"""
    )
    files, errors = sorted(str(file.resolve()) for file in Path(throws).glob("*.csv")), []
    for fold in range(4):
        result = saltus("fit", "cube.toml", *sorted(set(files) - set(files[fold::4])), "--out", "cube", *options)
        error = saltus("eval", "cube/scene.toml", *files[fold::4])["error"]
        errors.append([100 * error["cube.position"] / edge, np.degrees(error["cube.orientation"])])
        print(fold, f"{result['seconds']:.0f} s", np.round(errors[-1], 1), result["variables"], flush=True)
    print("held out: {:.1f}% of the edge and {:.1f} degrees".format(*np.mean(errors, axis=0)))


def payload(mjcf: str, feet: str = "published", hertz: str = "2", *options: str) -> None:
    model = mujoco.MjModel.from_xml_path(mjcf)
    if feet == "stiff":  # The published feet sink 13 mm into the floor and resist rolling, and dry friction creeps.
        model.opt.timestep, model.geom_condim[:] = ROW / 16, np.minimum(model.geom_condim, 3)
        model.geom_solref[:], model.geom_solimp[:, :3], model.geom_margin[:] = [ROW / 2, 1], [0.99, 0.99, 0.001], 0
        model.dof_solref[:], model.dof_solimp[:, :2] = [ROW / 2, 1], 0.999
    unloaded = model.body("trunk").mass[0]
    model.body("trunk").mass[0] += 2
    data = mujoco.MjData(model)
    mujoco.mj_setConst(model, data)
    mujoco.mj_resetDataKeyframe(model, data, 0)
    standing = data.ctrl.copy()
    data.qpos[2] += 0.018  # The keyframe is inside the floor.
    mujoco.mj_step(model, data, round(1 / model.opt.timestep))
    rows = []
    for row in range(1001):
        lift = np.maximum(0, np.sin(2 * np.pi * float(hertz) * ROW * row) * np.array([1, -1, -1, 1]))  # A trot on the spot.
        data.ctrl[:] = standing + np.outer(lift, [0, 0.2, -0.4]).ravel()
        rows.append(np.hstack([data.qpos, data.qvel, data.ctrl]))
        mujoco.mj_step(model, data, round(ROW / model.opt.timestep))
    position, velocity, control = np.hsplit(np.array(rows), [model.nq, model.nq + model.nv])
    random = np.random.default_rng(0)
    position, velocity = random.normal(position, NOISE), random.normal(velocity, 10 * NOISE)
    write_log("go1.csv", {"go1.position": position, "go1.velocity": velocity, "go1.control": control})
    rolling = "rolling_friction = 0, spinning_friction = 0" if feet == "stiff" else "rolling_friction = 0.01"
    unknowns = ["go1.trunk.mass", "go1.joint_friction", "contact.friction"]
    (folder / "go1.toml").write_text(
        f"""world.duration = 4
contact = {{ friction = 0.6, {rolling} }}
model.go1 = {{ type = "robot", mjcf = "{Path(mjcf).resolve()}", keyframe = "home", joint_friction = 0.3 }}
loss.joints = {{ type = "tracking", of = "go1.position.7:19" }}
recording.initial = "first_row"
optimize.starts = 1
optimize.variables = {unknowns if feet == "stiff" else [*unknowns, "contact.rolling_friction"]}
"""
    )
    result = saltus("fit", "go1.toml", "go1.csv", *options)
    print(f"{result['seconds']:.0f} s", *result["warnings"], sep="\n")
    result["variables"]["go1.trunk.mass"] -= unloaded
    for path, found in result["variables"].items():
        print(path.replace("go1.trunk.mass", "payload"), found, "+-", result["standard_error"][path])


if __name__ == "__main__":
    folder.mkdir(parents=True, exist_ok=True)
    trials: dict[str, Callable[..., None]] = {f.__name__: f for f in (coverage, box, inertial, cube, payload)}
    trials[sys.argv[3]](*sys.argv[4:])
