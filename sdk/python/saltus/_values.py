"""Turns what users pass into what the core takes."""

import json
import numbers
import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from saltus._errors import InputError

Array: TypeAlias = NDArray[np.float64]
Shape: TypeAlias = tuple[int, ...]
File: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = str | Iterable[str]


def as_array(name: str, value: object) -> Array:
    """Real numbers as a C-ordered array of float64, which may be `value` itself."""
    try:
        array = np.asarray(value)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from None
    if array.dtype.kind not in "fiub":
        raise InputError(f"{name} must be real numbers, not {value!r:.60}")
    return np.asarray(array, np.float64, "C") if array.flags.aligned else np.array(array, np.float64, order="C")


def as_path(path: object) -> str:
    if not isinstance(path, str):
        raise InputError(f"a path is a string such as 'ball.mass', not {path!r:.60}")
    return path


def as_paths(paths: Paths) -> list[str]:
    """One path, or several."""
    return [
        as_path(path) for path in (paths if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths])
    ]


def as_count(name: str, value: object, least: int = 0) -> int:
    if not isinstance(value, int | np.integer) or not least <= int(value) < 2**63:
        raise InputError(f"{name} must be a whole number, {least} or more, not {value!r:.60}")
    return int(value)


def as_toml(path: str, value: Any) -> str:
    """A Python value as it would be written after `PATH =` in a scene."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, bool | str | os.PathLike):
        return json.dumps(value if isinstance(value, bool) else os.fspath(value), ensure_ascii=False)
    if isinstance(value, numbers.Real):
        return repr(value if isinstance(value, int) else float(value))
    if isinstance(value, Mapping):
        return (
            "{" + ", ".join(f"{as_toml(path, str(key))} = {as_toml(path, item)}" for key, item in value.items()) + "}"
        )
    if isinstance(value, list | tuple | range):
        return "[" + ", ".join(as_toml(path, item) for item in value) + "]"
    raise InputError(f"{path}: a scene holds numbers, strings, lists and tables, not {value!r:.60}")
