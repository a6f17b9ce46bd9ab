"""Writes the tiny data sets beside this file, in the layout of the public graph network data. Needs NumPy."""

import datetime
import json
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
METADATA = {"bounds": [[0.1, 0.9], [0.1, 0.9]], "default_connectivity_radius": 0.125, "dim": 2, "dt": 0.01}


def falling(particles: int) -> np.ndarray:
    """A pair of positions and types: a row of particles in free fall, of which the first is an obstacle."""
    time = 0.01 * np.arange(20)
    positions = np.zeros((len(time), particles, 2), np.float32)
    positions[:, :, 0] = 0.2 + 0.1 * np.arange(particles)
    positions[:, 1:, 1] = 0.8 - 4.9 * time[:, None] ** 2
    pair = np.empty(2, object)
    pair[0], pair[1] = positions, np.array([3] + [6] * (particles - 1))
    return pair


def with_material(particles: int) -> np.ndarray:
    """The same with a friction for each particle, or with one for all."""
    triple = np.empty(3, object)
    triple[0], triple[1] = falling(particles)
    triple[2] = np.full(particles, 0.5) if particles % 2 else 0.5
    return triple


for name, members in {
    "material": [with_material(particles) for particles in range(2, 8)],
    "pickled": [falling(particles) for particles in range(2, 8)],
    "foreign": [np.array([datetime.date(2020, 7, 1), 0], object)],
}.items():
    metadata = {"train": METADATA, "rollout": METADATA | {"dt": 1}} if name == "material" else METADATA
    (HERE / name / "metadata.json").write_text(json.dumps(metadata) + "\n")
    np.savez_compressed(HERE / name / "train.npz", *members)
