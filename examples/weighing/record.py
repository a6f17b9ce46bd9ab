#!/usr/bin/env python3
"""Print recording.csv: the collision in closed form, seen at 60 frames a second with 2 mm of noise."""

import math
import random

MASS, RESTITUTION = 2.7, 0.65  # What the fit should find. The probe weighs 1 kg.
SPEED, BALL, REACH = 1.5, 0.8 + 0.09j, 0.25  # Points are complex numbers; REACH is the sum of the radii.
NOISE = 0.002


def positions(time: float) -> tuple[complex, complex]:
    touch = BALL.real - math.sqrt(REACH**2 - BALL.imag**2)
    normal = (BALL - touch) / REACH
    impulse = (1 + RESTITUTION) * SPEED * normal.real / (1 + 1 / MASS) * normal
    since = max(0.0, time - touch / SPEED)
    return SPEED * time - impulse * since, BALL + impulse / MASS * since


def main() -> None:
    noise = random.Random(1)
    print("time,probe.position.x,probe.position.y,unknown.position.x,unknown.position.y")
    for frame in range(61):
        seen = [x + noise.gauss(0, NOISE) for point in positions(frame / 60) for x in (point.real, point.imag)]
        print(f"{frame / 60:.6f}", *(f"{x:.5f}" for x in seen), sep=",")


if __name__ == "__main__":
    main()
