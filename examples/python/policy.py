"""Trains a hopper's policy by short-horizon backpropagation with a critic (Xu et al., ICLR 2022).

    python policy.py [FILE] [--iterations N] [--substeps N] [--out FILE]

The file is a scene with a model named `robot`, or a robot's own. Its positions begin with x, height and pitch.
"""

import argparse
import copy
import time
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

import saltus
import saltus.torch

ENVIRONMENTS, HORIZON, EPISODE = 16, 32, 500
DISCOUNT, TRACE_DECAY = 0.99, 0.95
OUTCOME = "stays up for {:.2f} s and goes {:.2f} m"


def network(inputs: int, outputs: int) -> nn.Sequential:
    hidden = [[nn.Linear(size, 64), nn.ELU(), nn.LayerNorm(64)] for size in (inputs, 64)]
    return nn.Sequential(*hidden[0], *hidden[1], nn.Linear(64, outputs))


class Hopper:
    def __init__(self, file: Path, substeps: int) -> None:
        scene = saltus.Scene.load(file, {"world.duration": 4})
        # An action of 1 is a motor's full control or, where the file has no motors, 80 N m.
        control, self.gear = ("robot.control", 1) if "robot.control" in scene else ("robot.torque.3:6", 80)
        self.simulator = saltus.Simulator(scene, controls=[control], substeps=substeps)
        self.start = torch.tensor(self.simulator.initial_state())
        self.speed = self.simulator.position_size  # The index of the forward velocity.
        self.scale = torch.cat([torch.full([self.speed], 3.0), torch.full([self.simulator.velocity_size], 0.3)])

    def draw(self, count: int) -> Tensor:
        return self.start + 0.01 * (torch.rand(count, len(self.start)) - 0.5)

    def step(self, x: Tensor, u: Tensor) -> Tensor:
        return saltus.torch.step(self.simulator, x, self.gear * u)

    def observe(self, x: Tensor) -> Tensor:
        return ((x - self.start) * self.scale)[..., 1:].float()

    def reward(self, x: Tensor, u: Tensor) -> Tensor:
        """Smooth, so that its gradient keeps the hopper from falling. Without the bounce, standing is an optimum."""
        forward, bounce = x[:, self.speed], torch.tanh(x[:, self.speed + 1] ** 2)
        crouch, pitch = torch.relu(0.85 - x[:, 1] / self.start[1]), x[:, 2]
        return (
            1 + 2 * torch.tanh(forward / 2) + bounce - 50 * crouch**2 - 5 * pitch**2 - 0.05 * u.square().sum(-1)
        ).float()

    def is_up(self, x: Tensor) -> Tensor:
        """False too for a state that diverged, which is NaN."""
        return (x[:, 1] > 0.6 * self.start[1]) & (x[:, 2].abs() < 0.6)


def idle_actor(hopper: Hopper) -> nn.Module:
    actor = network(len(hopper.start) - 1, hopper.simulator.control_size)
    for weights in actor[-1].parameters():
        nn.init.zeros_(weights)
    return actor


def fit_critic(critic: nn.Module, optimizer: torch.optim.Optimizer, steps: list[tuple[Tensor, ...]]) -> None:
    """To the TD(lambda) returns of the latest window."""
    returns = [steps[-1][2]]
    for _, reward, value_after, goes_on in reversed(steps):
        returns.append(reward + DISCOUNT * torch.lerp(value_after, returns[-1], TRACE_DECAY * goes_on))
    seen, targets = torch.cat([step[0] for step in steps]), torch.cat(returns[:0:-1])
    for _ in range(8):
        for rows in torch.randperm(len(seen)).chunk(2):
            optimizer.zero_grad()
            (critic(seen[rows])[:, 0] - (1 - DISCOUNT) * targets[rows]).square().mean().backward()
            optimizer.step()


def train(hopper: Hopper, actor: nn.Module, iterations: int) -> None:
    critic = network(len(hopper.start) - 1, 1)
    slow_critic = copy.deepcopy(critic).requires_grad_(False)
    optimizers = [torch.optim.Adam(each.parameters(), 2e-3, (0.7, 0.95)) for each in (actor, critic)]
    schedules = [torch.optim.lr_scheduler.LinearLR(each, 1, 0.05, iterations) for each in optimizers]
    x, age, began = hopper.draw(ENVIRONMENTS), torch.zeros(ENVIRONMENTS), time.monotonic()
    for iteration in range(1, iterations + 1):
        x, gain, discount, steps = x.detach(), torch.zeros(()), torch.ones(ENVIRONMENTS), list[tuple[Tensor, ...]]()
        for step in range(HORIZON):
            seen = hopper.observe(x)
            u = torch.tanh(actor(seen) + 0.3 * torch.randn(ENVIRONMENTS, hopper.simulator.control_size))
            x, age = hopper.step(x, u), age + 1
            up, x = hopper.is_up(x), x.nan_to_num()
            goes_on = up & (age < EPISODE)
            reward, value = hopper.reward(x, u), up * slow_critic(hopper.observe(x))[:, 0] / (1 - DISCOUNT)
            # The critic stands in for what follows the window or an episode that is cut short.
            gain = gain + (discount * (reward + DISCOUNT * value * (~goes_on | (step == HORIZON - 1)))).mean()
            steps.append((seen.detach(), reward.detach(), value.detach(), goes_on.float()))
            x = torch.where(goes_on[:, None], x, hopper.draw(ENVIRONMENTS))
            age, discount = age * goes_on, torch.where(goes_on, DISCOUNT * discount, 1)

        optimizers[0].zero_grad()
        (-gain / HORIZON).backward()
        nn.utils.clip_grad_norm_(actor.parameters(), 1.0)
        optimizers[0].step()
        fit_critic(critic, optimizers[1], steps)
        for slow, fast in zip(slow_critic.parameters(), critic.parameters(), strict=True):
            slow.lerp_(fast.detach(), 0.8)
        for schedule in schedules:
            schedule.step()
        if iteration % 25 == 0:
            samples, seconds = iteration * ENVIRONMENTS * HORIZON, time.monotonic() - began
            print(f"{samples:7} samples, {seconds:4.0f} s:", OUTCOME.format(*evaluate(hopper, actor)), flush=True)


@torch.no_grad()
def evaluate(hopper: Hopper, actor: nn.Module, episodes: int = 4) -> tuple[float, float]:
    """The mean length of an episode without noise, in seconds and in metres."""
    x, ends = hopper.draw(episodes), []
    for step in range(1, EPISODE + 1):
        x = hopper.step(x, torch.tanh(actor(hopper.observe(x))))
        goes_on = hopper.is_up(x) & (step < EPISODE)
        ends += [(step * hopper.simulator.step_length, distance) for distance in x[~goes_on, 0].tolist()]
        if len(x := x[goes_on]) == 0:
            break
    seconds, metres = np.mean(ends, 0)
    return seconds, metres


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("robot", nargs="?", type=Path, default=Path(__file__).with_name("hopper.toml"))
    parser.add_argument("--iterations", type=int, default=175)
    parser.add_argument("--substeps", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, help="where to save the actor's weights")
    arguments = parser.parse_args()
    torch.manual_seed(arguments.seed)
    torch.set_num_threads(1)  # The networks are small, and the cores are the simulator's.
    hopper = Hopper(arguments.robot, arguments.substeps)
    actor = idle_actor(hopper)
    print("untrained:", OUTCOME.format(*evaluate(hopper, actor)))
    train(hopper, actor, arguments.iterations)
    if arguments.out:
        torch.save(actor.state_dict(), arguments.out)


if __name__ == "__main__":
    main()
