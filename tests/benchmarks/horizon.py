#!/usr/bin/env python3
"""How the cost of multiple shooting grows with the horizon, at ten steps for each segment and five for each piece.

usage: horizon.py SALTUS

A cart balances its pole while it moves to a goal. The time is the process's CPU time on one thread, for six iterations
less that for one, and the least of three tries.
"""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

URDF = Path(__file__).resolve().parents[2] / "examples/python/cart_pole.urdf"
SCENE = """
world = {{ gravity = [0, -9.8], duration = {duration}, steps = {steps} }}
model.cart = {{ type = "arm", urdf = "{urdf}", torque = {{ value = [0, 0], pieces = {pieces} }} }}
loss.work = {{ type = "effort", of = "cart.torque", weight = [0.01, 100] }}
loss.goal = {{ type = "target", of = "cart.position", value = [0.2, 0], time = "all", weight = {duration} }}
optimize = {{ variables = ["cart.torque"], segments = {segments} }}
"""


def cost(program: str, scene: Path, iterations: int) -> tuple[float, int]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    options = ["--threads", "1", "--json", "--set", f"optimize.iterations={iterations}"]
    done = subprocess.run([program, "optimize", str(scene), *options], capture_output=True, text=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, json.loads(done.stdout)["evaluations"]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scene = Path(folder) / "scene.toml"
        for steps in (1000, 10_000):
            sizes = {"duration": steps / 100, "steps": steps, "pieces": steps // 5, "segments": steps // 10}
            scene.write_text(SCENE.format(urdf=URDF, **sizes), encoding="utf-8")
            (short, few), (long, many) = (min(cost(sys.argv[1], scene, n) for _ in range(3)) for n in (1, 6))
            print(f"{steps:6} steps: {1e3 * (long - short) / 5:7.1f} ms for each iteration ({many - few} evaluations)")


if __name__ == "__main__":
    main()
