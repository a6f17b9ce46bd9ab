"""Races in rounds. The machine's speed drifts, so each ratio is of two times that were taken one after the other."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Timer = Callable[[], float]
"""Does some work and returns its time in seconds."""

HEADER = "| work | saltus | peer | saltus is faster by |\n|---|---|---|---|"


def best_time(call: Callable[[], Any], repeats: int) -> float:
    """The shortest wall time of that many calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def figure(number: float) -> str:
    return f"{number:.0f}" if number >= 99.5 else f"{number:#.2g}".rstrip(".")


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{figure(scale * seconds)} {unit}"


@dataclass(frozen=True)
class Rounds:
    """The times of two contenders, round by round."""

    first: list[float]
    second: list[float]

    def ratio(self) -> str:
        """Of the second's time to the first's: the median and the range."""
        ratios = [second / first for first, second in zip(self.first, self.second, strict=True)]
        return f"{figure(statistics.median(ratios))} ({figure(min(ratios))} to {figure(max(ratios))})"

    def row(self, work: str, peer: str) -> str:
        """A row under HEADER, for saltus as the first. Its times are medians."""
        ours, theirs = (duration(statistics.median(times)) for times in (self.first, self.second))
        return f"| {work} | {ours} | {peer}, {theirs} | {self.ratio()} |"


def alternate(first: Timer, second: Timer, count: int) -> Rounds:
    times = [(first(), second()) for _ in range(count)]
    return Rounds([each for each, _ in times], [each for _, each in times])
