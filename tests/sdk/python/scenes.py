"""Scenes that the tests share."""

from pathlib import Path

import saltus

ROOT = Path(__file__).resolve().parents[3]

BALL = """
world = { gravity = [0, -10], duration = 1, steps = 100 }
contact = { restitution = 0.5, friction = 0.2 }
body.ball = { shape = "sphere", radius = 0.1, mass = 2, position = [0, 1], velocity = [1, 0] }
plane.ground.normal = [0, 1]
loss.miss = { type = "target", of = "ball.position", value = [1.5, 0.3] }
"""

# It lands on a corner after about 0.03 s, tips onto an edge, and slides on.
BOX = """
world = { gravity = [0, 0, -9.8], duration = 0.12, steps = 24 }
contact = { restitution = 0, friction = 0.3 }
plane.ground.normal = [0, 0, 1]
loss.far = { type = "linear", of = "box.position", value = [1, 2, 3] }

[body.box]
shape = "box"
size = [0.3, 0.2, 0.1]
position = [0, 0, 0.12]
orientation = [0.99, 0.11, 0.08, 0.03]
velocity = [1.5, 0.3, -1]
force = { value = [0.5, 0.2, -1], pieces = 6 }
"""


def ball(overrides=None):
    return saltus.Scene.parse(BALL, overrides)


def box():
    return saltus.Scene.parse(BOX)


def through_an_impact():
    """A simulator, a state and a control whose step holds a bounce."""
    simulator = saltus.Simulator(ball({"ball.position": [0, 0.15], "ball.velocity": [1, -2]}), "ball.force", 5)
    return simulator, simulator.initial_state(), [0.5, -0.3]


def in_lasting_contact():
    """The same for a ball that slides on the ground, and starts to roll within the step.

    A finite difference that lifts it adds a small landing, so only what keeps the contact closed is varied."""
    simulator = saltus.Simulator(ball({"ball.position": [0, 0.1], "ball.velocity": [0.2, 0]}), "ball.force", 5)
    return simulator, simulator.initial_state(), [0.5, -0.3]


ALONG_THE_GROUND = [0, 2, 3, 5]
