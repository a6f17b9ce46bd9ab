"""Learns the force that a scene lacks, from recordings of a ball that bounces, by backpropagating through the steps.

    python residual.py [CSV...]

Each recording has the ball's position and velocity at each step of bounce.toml. Without any, it makes some with drag.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

import saltus
import saltus.torch

scene = saltus.Scene.load(Path(__file__).with_name("bounce.toml"))
simulator = saltus.Simulator(scene, controls=["ball.force"])
POSITION, VELOCITY = simulator.slices["ball.position"], simulator.slices["ball.velocity"]


def predict(start: Tensor, steps: int, force: Callable[[Tensor], Tensor]) -> Tensor:
    """The states of a batch, with time first, under a force that depends on the velocity."""
    states = [start]
    for _ in range(steps):
        states.append(saltus.torch.step(simulator, states[-1], force(states[-1][:, VELOCITY])))
    return torch.stack(states)


def made_up_throws(count: int) -> Tensor:
    start = torch.tensor(simulator.initial_state(), dtype=torch.float32).repeat(count, 1)
    start[:, VELOCITY] = torch.rand(count, 2) * torch.tensor([12, -4]) - torch.tensor([6, 0])
    return predict(start, scene.steps, lambda velocity: -0.01 * velocity.norm(dim=1, keepdim=True) * velocity)


def recorded_throws(files: list[str]) -> Tensor:
    recordings = saltus.read_recordings(scene, files)
    rows = min(len(each["time"]) for each in recordings)
    states = np.tile(simulator.initial_state(), (rows, len(recordings), 1))
    for index, recording in enumerate(recordings):
        if not np.allclose(np.diff(recording["time"]), simulator.step_length, rtol=1e-3):
            sys.exit(f"the rows must be {simulator.step_length} s apart; set world.steps in bounce.toml to match")
        for path in recording.keys() & simulator.slices.keys():
            states[:, index, simulator.slices[path]] = recording[path][:rows].reshape(rows, -1)
    return torch.tensor(states, dtype=torch.float32)


def error(throws: Tensor, force: Callable[[Tensor], Tensor]) -> Tensor:
    """The root mean square distance from the recorded positions, in metres."""
    return (predict(throws[0], len(throws) - 1, force) - throws)[..., POSITION].square().sum(-1).mean().sqrt()


def main(files: list[str], iterations: int = 200) -> tuple[float, float]:
    """Returns the error on the throws that were held out, without the network and with it."""
    torch.manual_seed(0)
    torch.set_num_threads(1)
    throws = recorded_throws(files) if files else made_up_throws(32)
    training, held_out = throws.tensor_split([throws.shape[1] * 3 // 4], dim=1)
    network = nn.Sequential(nn.Linear(2, 32), nn.SiLU(), nn.Linear(32, 2))

    def residual(velocity: Tensor) -> Tensor:
        newtons: Tensor = 0.2 * network(velocity / 3)
        return newtons

    optimizer = torch.optim.Adam(network.parameters(), 0.03)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, iterations)
    for _ in range(iterations):
        optimizer.zero_grad()
        error(training, residual).backward()
        optimizer.step()
        schedule.step()
    before, after = error(held_out, torch.zeros_like).item(), error(held_out, residual).item()
    print(f"error on {held_out.shape[1]} other throws: {before:.4f} m without the residual, {after:.4f} m with it")
    return before, after


if __name__ == "__main__":
    main(sys.argv[1:])
