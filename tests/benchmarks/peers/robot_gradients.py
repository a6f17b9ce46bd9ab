"""Checks saltus's gradient of a landing, and MuJoCo's finite differences, against the limit of fine steps.

usage: robot_gradients.py SALTUS MJCF...      (needs the Python packages mujoco and numpy)

Each robot drops 1 cm while it moves forward at 0.5 m/s, under four pieces of seeded controls. The loss is the x plus
the z of its first body after 0.24 s, and the gradient is by all the controls.
"""

import json
import subprocess
import sys
from dataclasses import dataclass

import mujoco
import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]
DURATION, PIECES = 0.24, 4
STEPS = (4e-3, 2e-3, 1e-3)
FINE_STEP = 5e-5


@dataclass
class Landing:
    file: str
    position: Numbers
    velocity: Numbers
    control: Numbers


def landing(file: str) -> Landing:
    """From the file's first keyframe, or else with each joint a fifth of its range away from its limits."""
    model = mujoco.MjModel.from_xml_path(file)
    data = mujoco.MjData(model)
    if model.nkey:
        mujoco.mj_resetDataKeyframe(model, data, 0)
    else:
        for joint in np.flatnonzero(model.jnt_limited):
            (low, high), at = model.jnt_range[joint], model.jnt_qposadr[joint]
            data.qpos[at] = np.clip(data.qpos[at], 0.8 * low + 0.2 * high, 0.2 * low + 0.8 * high)
    mujoco.mj_forward(model, data)
    clearance = min(mujoco.mj_geomDistance(model, data, 0, geom, 10.0, None) for geom in range(1, model.ngeom))
    data.qpos[2 if model.jnt_type[0] == mujoco.mjtJoint.mjJNT_FREE else 1] += 0.01 - clearance
    data.qvel[0] = 0.5
    spread = 0.015 * np.ptp(model.actuator_ctrlrange, axis=1)
    noise = np.random.default_rng(0).uniform(-spread, spread, (PIECES, model.nu))
    return Landing(file, data.qpos.copy(), data.qvel.copy(), data.ctrl + noise)


def by_saltus(program: str, case: Landing, step: float) -> Numbers:
    body = mujoco.MjModel.from_xml_path(case.file).body(1).name
    settings = [
        f"world.duration={DURATION}",
        f"world.step={step}",
        f"robot.position={case.position.tolist()}",
        f"robot.velocity={case.velocity.tolist()}",
        f"robot.control={case.control.tolist()}",
        f"loss.far={{ type = 'linear', of = 'robot.{body}.position', value = [1, 0, 1] }}",
    ]
    command = [program, "grad", case.file, "--wrt", "robot.control", "--json"]
    output = subprocess.check_output(command + [word for setting in settings for word in ("--set", setting)])
    return np.array(json.loads(output)["gradient"]["robot.control"])


def by_mujoco(case: Landing, step: float) -> Numbers:
    """Central differences of whole rollouts, with the file's own integrator and contact settings."""
    model = mujoco.MjModel.from_xml_path(case.file)
    model.opt.timestep = step
    data = mujoco.MjData(model)

    def loss(control: Numbers) -> float:
        mujoco.mj_resetData(model, data)
        data.qpos[:], data.qvel[:] = case.position, case.velocity
        for piece in control:
            data.ctrl[:] = piece
            mujoco.mj_step(model, data, round(DURATION / PIECES / step))
        mujoco.mj_kinematics(model, data)
        return float(data.xpos[1, 0] + data.xpos[1, 2])

    nudges = 1e-6 * np.eye(case.control.size).reshape(-1, *case.control.shape)
    differences = [(loss(case.control + nudge) - loss(case.control - nudge)) / 2e-6 for nudge in nudges]
    return np.array(differences).reshape(case.control.shape)


def main() -> None:
    program, *files = sys.argv[1:]
    for file in files:
        case = landing(file)
        limit = by_saltus(program, case, FINE_STEP)
        gradients = {f"saltus at {2 * FINE_STEP} s": by_saltus(program, case, 2 * FINE_STEP)}
        for step in STEPS:
            gradients[f"saltus at {step} s"] = by_saltus(program, case, step)
            gradients[f"MuJoCo at {step} s"] = by_mujoco(case, step)
        print(file)
        for name, gradient in gradients.items():
            print(f"  {name}: {np.linalg.norm(gradient - limit) / np.linalg.norm(limit):.3%}", flush=True)


if __name__ == "__main__":
    main()
