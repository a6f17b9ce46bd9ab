#!/usr/bin/env python3
"""Plots the error of gradients through lasting contact against the step, and prints the factors. Needs matplotlib.

usage: convergence.py PROGRAM PICTURE.svg
"""

import json
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

CASES = Path(__file__).parents[1] / "cases" / "lasting"
# Each case, with its duration and its fewest steps. Once the rod lies flat, momentum fixes its
# loss and the gradient is exact at any step, so it is stopped while it slides on one end.
SCENES = {"box": ("box_1", 0.8, 100), "rod": ("rod_2", 0.2, 25), "hopper": ("hopper_1", 0.6, 400)}
# The error depends on where in a step each event falls, so each point is a root mean square over these multiples.
SPREAD = np.linspace(1, 1.14, 8)
ROUNDING = 3e-11


def gradient(program, case, duration, integrator, steps):
    arguments = json.loads((CASES / f"{case}.json").read_text())[0]["args"]
    settings = ["--set", f"integrator.type={integrator}", "--set", f"world.steps={round(steps)}"]
    settings += ["--set", f"world.duration={duration}"]
    printed = subprocess.run([program, *arguments, *settings, "--json"], cwd=CASES, capture_output=True, check=True)
    return np.concatenate([np.ravel(part) for part in json.loads(printed.stdout)["gradient"].values()])


def main(program, picture):
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "saltus", "font.size": 9})
    figure, panels = plt.subplots(1, len(SCENES), figsize=(9, 3), sharey=True, layout="constrained")
    for panel, (title, (case, duration, fewest)) in zip(panels, SCENES.items(), strict=True):
        steps = fewest * 2 ** np.arange(5)
        exact = gradient(program, case, duration, "rk4", 64 * fewest)
        for integrator, order in [("verlet", 2), ("rk4", 4)]:
            misses = [[gradient(program, case, duration, integrator, n * k) - exact for k in SPREAD] for n in steps]
            errors = np.sqrt(np.mean(np.sum(np.square(misses), axis=2), axis=1)) / np.linalg.norm(exact)
            (line,) = panel.loglog(steps, errors, "o-", label=integrator, markersize=4)
            panel.loglog(steps, errors[0] * (steps[0] / steps) ** order, ":", color=line.get_color())
            above = errors > ROUNDING
            order = -np.polyfit(np.log2(steps[above]), np.log2(errors[above]), 1)[0]
            print(f"{title:7} {integrator:7} a factor of {2**order:4.1f}:", *(f"{error:.1e}" for error in errors))
        panel.set(title=title, xlabel="steps")
        panel.set_xticks(steps, map(str, steps))
        panel.minorticks_off()
    panels[0].set_ylabel("relative error of the gradient")
    panels[0].legend(frameon=False)
    figure.savefig(picture, metadata={"Date": None, "Creator": None} if picture.endswith(".svg") else None)


if __name__ == "__main__":
    main(str(Path(sys.argv[1]).resolve()), sys.argv[2])
