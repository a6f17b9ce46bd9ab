"""Races examples/python/policy.py against Stable-Baselines3's PPO, by their returns in Gymnasium's Hopper-v5.

    hopper.py ppo FOLDER SEED       trains in Hopper-v5, with PPO's defaults and normalised observations and rewards
    hopper.py saltus FOLDER SEED    trains in saltus, on the hopper.xml that Gymnasium carries
    hopper.py plot FOLDER FILE      draws all the folder's curves

It needs `pip install 'gymnasium[mujoco]' stable-baselines3 matplotlib`. A sample is 8 ms of motion, as in Hopper-v5.
"""

import runpy
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import torch

POLICY = Path(__file__).resolve().parents[2] / "examples/python/policy.py"
GOAL, EPISODES, CPU_SECONDS = 2000, 5, 300
INTERVAL = 10240  # Samples from one evaluation to the next.


class Curve:
    """A row of samples, CPU seconds and return for each evaluation. The evaluations' own time does not count."""

    def __init__(self, file: Path) -> None:
        self.file, self.rows, self.began = file, list[tuple[int, float, float]](), time.process_time()
        self.judge = gymnasium.make("Hopper-v5")

    def episode(self, act: Callable[[Any], Any], seed: int) -> float:
        (seen, _), total, ended = self.judge.reset(seed=seed), 0.0, False
        while not ended:
            seen, reward, fell, timed_out, _ = self.judge.step(act(seen))
            total, ended = total + float(reward), fell or timed_out
        return total

    def add(self, samples: int, act: Callable[[Any], Any]) -> bool:
        """Whether neither the goal nor the limit of time is reached."""
        seconds = time.process_time() - self.began
        earned = float(np.mean([self.episode(act, 1000 + seed) for seed in range(EPISODES)]))
        self.rows.append((samples, seconds, earned))
        np.savetxt(self.file, self.rows, "%.0f", ",", header="samples,seconds,return", comments="")
        print(f"{samples:7} samples, {seconds:3.0f} s: {earned:4.0f}", flush=True)
        self.began = time.process_time() - seconds
        return earned < GOAL and seconds < CPU_SECONDS


def ppo(curve: Curve, seed: int) -> None:
    from stable_baselines3 import PPO
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.vec_env import VecNormalize

    env = VecNormalize(make_vec_env("Hopper-v5", seed=seed))
    model = PPO("MlpPolicy", env, seed=seed, device="cpu")
    while curve.add(model.num_timesteps, lambda seen: model.predict(env.normalize_obs(seen), deterministic=True)[0]):
        model.learn(INTERVAL, reset_num_timesteps=False)


def in_saltus(curve: Curve, seed: int) -> None:
    """It trains to the end of its schedule, past the goal."""
    import saltus

    saltus.set_thread_count(1)
    torch.manual_seed(seed)
    example = runpy.run_path(str(POLICY))
    hopper = example["Hopper"](Path(curve.judge.unwrapped.fullpath))
    actor = example["Network"](hopper, 3)

    @torch.no_grad()
    def act(seen: Any) -> Any:
        return torch.tanh(actor(torch.from_numpy(seen))).numpy()

    curve.add(0, act)
    for actions in example["train"](hopper, actor, example["ITERATIONS"]):
        if (samples := round(actions * example["STEP"] / curve.judge.unwrapped.dt)) % INTERVAL == 0:
            curve.add(samples, act)


def plot(folder: Path, file: str) -> None:
    import matplotlib.pyplot as plt

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "saltus", "font.size": 9})
    figure, (by_samples, by_time) = plt.subplots(1, 2, figsize=(8.5, 3.2), sharey=True, layout="constrained")
    for method, label, color in (("saltus", "trained in saltus", "C0"), ("ppo", "PPO, trained in Hopper-v5", "C1")):
        for table in sorted(folder.glob(f"{method}_*.csv")):
            samples, seconds, earned = np.loadtxt(table, delimiter=",", skiprows=1).T
            (line,) = by_samples.plot(samples / 1000, earned, ".-", color=color, linewidth=1)
            by_time.plot(seconds, earned, ".-", color=color, linewidth=1)
        line.set_label(label)
    by_samples.set(xlabel="thousands of samples", ylabel="return in Hopper-v5")
    by_time.set(xlabel="CPU time of training (s)")
    for axes in (by_samples, by_time):
        axes.axhline(GOAL, color="grey", linestyle=":", linewidth=1)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    figure.savefig(file, metadata={"Date": None})


if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[1] not in ("ppo", "saltus", "plot"):
        sys.exit(__doc__)
    command, results, last = sys.argv[1], Path(sys.argv[2]), sys.argv[3]
    results.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    if command == "plot":
        plot(results, last)
    else:
        (ppo if command == "ppo" else in_saltus)(Curve(results / f"{command}_{last}.csv"), int(last))
