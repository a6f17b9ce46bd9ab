"""Replays a periodic gait that `saltus optimize` has found, in MuJoCo and without feedback.

usage: gait_replay.py SCENE [CYCLES]      (needs the Python packages mujoco and numpy)

SCENE is the solution: one robot from MJCF, whose `control` has a period and linear interpolation, and a constraint
`stride` whose first value is the distance along x of one cycle. MuJoCo runs with the file's own settings.
"""

import sys
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
import tomllib
from numpy.typing import NDArray


def numbers(value: Any, folder: Path) -> NDArray[np.float64]:
    return np.asarray(np.load(folder / value) if isinstance(value, str) else value, dtype=float)


def main() -> None:
    file, cycles = Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 4
    scene = tomllib.loads(file.read_text(encoding="utf-8"))
    (robot,) = scene["model"].values()
    knots, period = numbers(robot["control"]["value"], file.parent), robot["control"]["period"]

    model = mujoco.MjModel.from_xml_path(str(file.parent / robot["mjcf"]))
    data = mujoco.MjData(model)
    data.qpos, data.qvel = numbers(robot["position"], file.parent), numbers(robot.get("velocity", 0), file.parent)
    start, lowest, tilt = data.qpos[0], data.qpos[2], 0.0
    steps = round(cycles * period / model.opt.timestep)
    touching: dict[str, set[int]] = {}
    for step in range(steps):
        place = (step + 0.5) * model.opt.timestep / period * len(knots)
        before, share = int(place), place % 1
        data.ctrl = (1 - share) * knots[before % len(knots)] + share * knots[(before + 1) % len(knots)]
        mujoco.mj_step(model, data)
        lowest, tilt = min(lowest, data.qpos[2]), max(tilt, np.arccos(min(data.xmat[1][8], 1)))
        for geom in data.contact.geom.flat:
            if model.geom_bodyid[geom] != 0:
                touching.setdefault(model.body(model.geom_bodyid[geom]).name, set()).add(step)

    planned, covered = cycles * scene["constraint"]["stride"]["value"][0], data.qpos[0] - start
    print(f"covered {covered:.3f} m of {planned:.3f} m ({covered / planned - 1:+.1%}), {data.qpos[1]:+.3f} m sideways")
    print(f"the trunk was at least {lowest:.3f} m high, and tilted by {np.degrees(tilt):.1f} degrees at most")
    for name, when in sorted(touching.items()):
        print(f"{name:20}", "".join("#" if k * steps // 80 in when else "." for k in range(80)))


if __name__ == "__main__":
    main()
