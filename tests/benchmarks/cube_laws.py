#!/usr/bin/env python3
"""Ranks contact laws by how well they predict real throws of a cube that they were not fitted to.

usage: cube_laws.py PROGRAM THROWS [LAW ...]      (THROWS: the folder of recordings; see docs/fitting.md)
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

EDGE = 0.1048
FOLDS = 4
SCENE = f"""
world = {{ gravity = [0, 0, -9.81], duration = 1, steps = 444 }}
contact = {{ friction = 0.2, restitution = 0.2 }}
body.cube = {{ shape = "box", size = {[EDGE] * 3}, mass = 0.37, inertia = 0.00081, position = [0, 0, 0.2] }}
plane.table.normal = [0, 0, 1]
loss.place = {{ type = "tracking", of = "cube.position", weight = {4 / EDGE**2} }}
loss.turn = {{ type = "tracking", of = "cube.orientation" }}
recording.initial = "first_row"
optimize = {{ starts = 1, iterations = 8 }}
"""
# For each law: how it is chosen, and the first guess of what is fitted beside the friction.
LAWS: dict[str, tuple[str, dict[str, Any]]] = {
    "lcp": ("contact.toi.law", {"restitution": 0.2}),
    "stribeck": ("contact.toi.law", {"restitution": 0.2, "stribeck.static_ratio": 1.1, "stribeck.speed": 0.3}),
    "compliant": ("contact.toi.law", {"compliant.stiffness": 3e3, "compliant.damping": 15}),
    "hertz": ("contact.toi.law", {"hertz.modulus": 3e5, "hertz.dissipation": 2}),
    "mujoco": ("contact.type", {"mujoco.solref": [0.02, 1]}),
}


def saltus(program: str, words: list[str], settings: dict[str, Any]) -> dict[str, Any]:
    overrides = [word for path, value in settings.items() for word in ("--set", f"{path}={json.dumps(value)}")]
    done = subprocess.run([program, *words, *overrides, "--json"], capture_output=True, check=False)
    return dict(json.loads(done.stdout))


def cross_validate(program: str, scene: str, throws: list[str], law: str) -> None:
    key, guesses = LAWS[law]
    start = {"contact.friction": 0.2} | {f"contact.{path}": value for path, value in guesses.items()}
    errors = []
    for fold in range(FOLDS):
        held_out = throws[fold::FOLDS]
        fitted = [throw for throw in throws if throw not in held_out]
        words = ["fit", scene, *fitted, "--robust", "--wrt", ",".join(start)]
        found = saltus(program, words, {key: law} | start)["variables"]
        errors.append(saltus(program, ["eval", scene, *held_out], {key: law} | found)["error"])
        print(f"  {law}, fold {fold}: {found}", file=sys.stderr)
    position = statistics.mean(error["cube.position"] for error in errors) / EDGE
    angle = statistics.mean(error["cube.orientation"] for error in errors) * 57.2958
    print(f"{law}: {position:.1%} of the edge, {angle:.1f} degrees", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "cube.toml"
        file.write_text(SCENE)
        for name in sys.argv[3:] or LAWS:
            cross_validate(sys.argv[1], str(file), sorted(map(str, Path(sys.argv[2]).glob("*.csv"))), name)
