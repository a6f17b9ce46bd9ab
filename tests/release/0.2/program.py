"""A Python program as written against release 0.2."""

import numpy as np

import saltus

scene = saltus.Scene.load("jump/scene.toml")
best = scene["leg.control"]
guess = scene.replace({"leg.control": best + 0.01})
assert saltus.gradient(guess, ["leg.control"]).gradient["leg.control"].shape == (2,)
np.testing.assert_allclose(saltus.optimize(guess).variables["leg.control"], best, atol=5e-3)

sim = saltus.Simulator(scene, controls=["leg.control"], substeps=125)
x, a, b = sim.linearize(sim.initial_state(), best)
assert (a.shape, b.shape) == ((6, 6), (6, 2))
np.testing.assert_allclose(sim.observe(x, ["leg.trunk.position.z"], best)["leg.trunk.position.z"], 0.6, atol=1e-3)
assert len(saltus.read_recordings(scene, ["jump/trajectory.csv"])[0]["time"]) == 26
