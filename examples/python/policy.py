"""Trains a hopper's policy by short-horizon backpropagation with a critic (Xu et al., ICLR 2022).

    python policy.py [FILE] [--iterations N] [--seed N] [--out FILE]

The file is a scene with a model named `robot`, or a robot's own, such as Gymnasium's hopper.xml. Its positions begin
with x, height and pitch. The actor sees what Gymnasium's Hopper-v5 shows: the state without x.
"""

import argparse
import copy
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

import saltus
import saltus.torch

STEP, SUBSTEPS = 0.016, 2  # s for which an action is held, and the simulator's steps in that time.
ENVIRONMENTS, HORIZON, EPISODE, ITERATIONS = 4, 32, 500, 400
DISCOUNT, TRACE_DECAY = 0.99, 0.95
NOISE, PUSH = 0.3, 0.05  # On each action and each velocity. With the pushes, a policy also copes with softer contacts.
OUTCOME = "stays up for {:.2f} s and goes {:.2f} m"


class Hopper:
    def __init__(self, file: Path) -> None:
        scene = saltus.Scene.load(file, {"world.duration": STEP, "world.steps": SUBSTEPS})
        # An action of 1 is a motor's full control or, where the file has no motors, 80 N m.
        control, self.gear = ("robot.control", 1) if "robot.control" in scene else ("robot.torque.3:6", 80)
        self.simulator = saltus.Simulator(scene, controls=[control], substeps=SUBSTEPS)
        self.start = torch.tensor(self.simulator.initial_state())
        self.speed = self.simulator.position_size  # The index of the forward velocity.

    def draw(self, count: int) -> Tensor:
        return self.start + 0.01 * (torch.rand(count, len(self.start)) - 0.5)

    def step(self, x: Tensor, u: Tensor) -> Tensor:
        return saltus.torch.step(self.simulator, x, self.gear * u)

    def reward(self, x: Tensor, u: Tensor) -> Tensor:
        """Smooth, so that its gradient keeps the hopper from falling.

        Without the bounce, standing is an optimum. Without the effort, the policy slams the joints into their limits."""
        forward, bounce = torch.tanh(x[..., self.speed] / 2), torch.tanh(x[..., self.speed + 1] ** 2)
        crouch, pitch = torch.relu(0.95 - x[..., 1] / self.start[1]), x[..., 2]
        return 1 + 2 * forward + 0.5 * bounce - 50 * crouch**2 - 20 * pitch**2 - u.square().sum(-1)

    def is_up(self, x: Tensor) -> Tensor:
        """False too for a state that diverged, which is NaN."""
        return (x[:, 1] > 0.7 * self.start[1]) & (x[:, 2].abs() < 0.4)


class Network(nn.Module):
    """A function of the state without x. It starts as zero."""

    def __init__(self, hopper: Hopper, outputs: int) -> None:
        super().__init__()
        self.center = hopper.start[1:]
        self.scale = torch.where(torch.arange(1, len(hopper.start)) < hopper.speed, 3.0, 0.3)
        hidden = [[nn.Linear(size, 64), nn.ELU(), nn.LayerNorm(64)] for size in (len(self.center), 64)]
        self.layers = nn.Sequential(*hidden[0], *hidden[1], nn.Linear(64, outputs)).double()
        for weights in self.layers[-1].parameters():
            nn.init.zeros_(weights)

    def forward(self, seen: Tensor) -> Tensor:
        output: Tensor = self.layers((seen - self.center) * self.scale)
        return output


def fit_critic(critic: Network, optimizer: torch.optim.Optimizer, x: Tensor, returns: Tensor) -> None:
    for _ in range(8):
        optimizer.zero_grad()
        (critic(x[..., 1:])[..., 0] - (1 - DISCOUNT) * returns).square().mean().backward()
        optimizer.step()


def mixed_returns(rewards: Tensor, values: Tensor, goes_on: Tensor, decay: float) -> Tensor:
    """TD(lambda) from each step of a window. The values stand in for what follows it or an episode's end."""
    returns = [values[-1]]
    for reward, value, share in reversed(list(zip(rewards, values, decay * goes_on.double(), strict=True))):
        returns.append(reward + DISCOUNT * torch.lerp(value, returns[-1], share))
    return torch.stack(returns[:0:-1])


def train(hopper: Hopper, actor: Network, iterations: int) -> Iterator[int]:
    """Yields the number of actions so far, after each update of the actor."""
    critic = Network(hopper, 1)
    slow_critic = copy.deepcopy(critic).requires_grad_(False)
    optimizers = [torch.optim.Adam(each.parameters(), 2e-3, (0.7, 0.95), fused=True) for each in (actor, critic)]
    schedules = [torch.optim.lr_scheduler.LinearLR(each, 1, 0.05, iterations) for each in optimizers]
    x, age = hopper.draw(ENVIRONMENTS), torch.zeros(ENVIRONMENTS)
    pushes = PUSH * (torch.arange(len(hopper.start)) >= hopper.speed)
    for iteration in range(1, iterations + 1):
        x, window = x.detach(), []
        for noise in NOISE * torch.randn(HORIZON, ENVIRONMENTS, hopper.simulator.control_size):
            u = torch.tanh(actor(x[:, 1:]) + noise)
            after = hopper.step(x + pushes * torch.randn_like(x), u)
            up = hopper.is_up(after)
            goes_on = up & (age + 1 < EPISODE)
            window.append((x, u, after, up, goes_on))
            x = after if goes_on.all() else torch.where(goes_on[:, None], after, hopper.draw(ENVIRONMENTS))
            age = (age + 1) * goes_on
        before, u, after, up, goes_on = map(torch.stack, zip(*window, strict=True))
        after = after.nan_to_num()
        rewards, values = hopper.reward(after, u), up * slow_critic(after[..., 1:])[..., 0] / (1 - DISCOUNT)

        # The actor raises the return from the start of the window, and of each episode that begins within it.
        returns = mixed_returns(rewards, values, goes_on, 1)
        optimizers[0].zero_grad()
        (-(returns[0].sum() + returns[1:][~goes_on[:-1]].sum()) / (HORIZON * ENVIRONMENTS)).backward()
        nn.utils.clip_grad_norm_(actor.parameters(), 1.0)
        optimizers[0].step()
        targets = mixed_returns(rewards.detach(), values.detach(), goes_on, TRACE_DECAY)
        fit_critic(critic, optimizers[1], before.detach(), targets)
        for slow, fast in zip(slow_critic.parameters(), critic.parameters(), strict=True):
            slow.lerp_(fast.detach(), 0.8)
        for schedule in schedules:
            schedule.step()
        yield iteration * ENVIRONMENTS * HORIZON


@torch.no_grad()
def evaluate(hopper: Hopper, actor: Network, episodes: int = 4) -> tuple[float, float]:
    """The mean length of an episode without noise, in seconds and in metres."""
    x, ends = hopper.draw(episodes), []
    for step in range(1, EPISODE + 1):
        x = hopper.step(x, torch.tanh(actor(x[:, 1:])))
        goes_on = hopper.is_up(x) & (step < EPISODE)
        ends += [(step * STEP, distance) for distance in x[~goes_on, 0].tolist()]
        if len(x := x[goes_on]) == 0:
            break
    seconds, metres = np.mean(ends, 0)
    return seconds, metres


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("robot", nargs="?", type=Path, default=Path(__file__).with_name("hopper.toml"))
    parser.add_argument("--iterations", type=int, default=ITERATIONS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, help="where to save the actor's weights")
    arguments = parser.parse_args()
    torch.manual_seed(arguments.seed)
    torch.set_num_threads(1)  # The networks are small, and the cores are the simulator's.
    hopper = Hopper(arguments.robot)
    actor, began = Network(hopper, hopper.simulator.control_size), time.monotonic()
    print("untrained:", OUTCOME.format(*evaluate(hopper, actor)))
    for iteration, actions in enumerate(train(hopper, actor, arguments.iterations), 1):
        if iteration % 50 == 0:
            outcome = OUTCOME.format(*evaluate(hopper, actor))
            print(f"{actions:7} actions, {time.monotonic() - began:4.0f} s: {outcome}", flush=True)
    if arguments.out:
        torch.save(actor.state_dict(), arguments.out)


if __name__ == "__main__":
    main()
