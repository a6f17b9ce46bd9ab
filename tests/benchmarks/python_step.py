#!/usr/bin/env python3
"""What Python adds to a step, and how a batch of 256 scales beside two independent processes.

PYTHONPATH=build/site-packages python tests/benchmarks/python_step.py
"""

import multiprocessing
import time
import timeit
from pathlib import Path

import numpy as np

import saltus

BALL = """
world = { gravity = [0, -9.8], duration = 1, steps = 500 }
body.ball = { shape = "sphere", radius = 0.1, position = [0, 1] }
"""
HOPPER = Path(__file__).resolve().parents[2] / "examples/python/hopper.toml"
MEMBERS, CALLS = 256, 10


def best(action, number, repeat=30):
    return min(timeit.repeat(action, number=number, repeat=repeat)) / number


def batch_seconds(threads, barrier=None):
    saltus.set_thread_count(threads)
    simulator = saltus.Simulator(saltus.Scene.load(HOPPER), "robot.torque.3:6", 4)
    u = np.random.default_rng(0).uniform(-1, 1, (MEMBERS, simulator.control_size))
    x = simulator.step(simulator.step(simulator.initial_state(), u), u)
    if barrier:
        barrier.wait()
    start = time.perf_counter()
    for _ in range(CALLS):
        simulator.step(x, u)
    return (time.perf_counter() - start) / CALLS


def main():
    simulator = saltus.Simulator(saltus.Scene.parse(BALL), "ball.force")
    x, u = simulator.initial_state(), np.ones(2)
    print(f"a whole call of step, on a ball in flight: {1e6 * best(lambda: simulator.step(x, u), 2000):.2f} us")

    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, context.Pool(2) as pool:
        alone, threaded, side_by_side = np.min(
            [
                [batch_seconds(1), batch_seconds(2), max(pool.starmap(batch_seconds, [(1, manager.Barrier(2))] * 2, 1))]
                for _ in range(5)
            ],
            axis=0,
        )
    print(f"a batch of {MEMBERS} hoppers: {1e3 * alone:.1f} ms on one thread")
    print(f"speed-up: {alone / threaded:.2f} on two threads, {2 * alone / side_by_side:.2f} in two processes")


if __name__ == "__main__":
    main()
