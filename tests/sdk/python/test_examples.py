"""The manual's Python runs as written, and the examples reach their results."""

import re
import runpy

import numpy as np
import torch

from scenes import ROOT


def example(name):
    return runpy.run_path(str(ROOT / "examples/python" / name))


def test_the_manual(monkeypatch):
    monkeypatch.chdir(ROOT)
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/python.md").read_text(), re.MULTILINE | re.DOTALL)
    names = {}
    exec("\n".join(blocks), names)  # noqa: S102
    assert np.isfinite(names["result"].gradient["ball.velocity"]).all()


def test_ilqr_swings_the_pole_up():
    assert abs(example("ilqr.py")["main"]()).max() < 0.02


def test_the_policy_learns_to_stay_up():
    script = example("policy.py")
    torch.manual_seed(0)
    torch.set_num_threads(1)
    hopper = script["Hopper"](ROOT / "examples/python/hopper.toml")
    actor = script["Network"](hopper, 3)
    assert script["evaluate"](hopper, actor)[0] < 1
    assert max(script["train"](hopper, actor, 25)) == 25 * script["ENVIRONMENTS"] * script["HORIZON"]
    assert script["evaluate"](hopper, actor)[0] > 2


def test_the_residual_closes_most_of_the_gap():
    before, after = example("residual.py")["main"]([], iterations=60)
    assert after < before / 4
