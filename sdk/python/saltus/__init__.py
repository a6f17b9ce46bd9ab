"""Differentiable physics with right gradients through contact.

`saltus.torch`, `saltus.jax` and `saltus.gym` load when first used, and need those libraries.
"""

import os
from importlib import import_module
from pathlib import Path
from types import ModuleType

# First, so that a conda environment's own C++ runtime and BLAS load before the system's, which may be too old for it.
import numpy  # noqa: F401

from saltus import _core
from saltus._errors import DivergenceWarning, Error, InputError, JobError, PluginError, SimulationWarning
from saltus._jobs import Progress, audit, export, fit, gradient, optimize, read_recordings, simulate
from saltus._results import Audit, Combination, Fit, Impact, Optimum, PathAudit, Result, Trajectory
from saltus._scene import Quantity, Scene
from saltus._simulator import Simulator
from saltus._values import as_count

__version__ = _core.version()
__all__ = [
    "Audit",
    "Combination",
    "DivergenceWarning",
    "Error",
    "Fit",
    "Impact",
    "InputError",
    "JobError",
    "Optimum",
    "PathAudit",
    "PluginError",
    "Progress",
    "Quantity",
    "Result",
    "Scene",
    "SimulationWarning",
    "Simulator",
    "Trajectory",
    "audit",
    "export",
    "fit",
    "gradient",
    "install_prefix",
    "optimize",
    "read_recordings",
    "set_thread_count",
    "simulate",
    "thread_count",
]


def set_thread_count(count: int) -> None:
    """Limits the threads of all batches and jobs; 0 means one for each core. Results do not depend on it."""
    _core.set_thread_count(as_count("the number of threads", count))


def thread_count() -> int:
    """How many threads a batch or a job may use."""
    return _core.thread_count()


def install_prefix() -> Path:
    """The folder with `bin`, `lib` and `include`. A plugin builds with it as CMAKE_PREFIX_PATH."""
    return Path(_core.__file__).parent


if (_units := install_prefix() / "udunits" / "udunits2.xml").is_file():
    os.environ.setdefault("UDUNITS2_XML_PATH", str(_units))


def __getattr__(name: str) -> ModuleType:
    if name in ("torch", "jax", "gym"):
        return import_module(f"saltus.{name}")
    raise AttributeError(f"module 'saltus' has no attribute {name!r}")
