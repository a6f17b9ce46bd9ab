"""A whole run as a function of some of a scene's numbers, for PyTorch and JAX."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from saltus import _core
from saltus._errors import InputError
from saltus._function import Function, Library, Slice, flattened
from saltus._scene import Scene, core_of
from saltus._simulator import Variant
from saltus._values import Paths, Shape, as_path, as_paths

T = TypeVar("T")


def _reshaped(scene: Scene, path: str, shape: Shape) -> Scene:
    """A signal may get another number of pieces, and one number for all may become one each."""
    quantity = scene.describe(path)
    if shape == quantity.shape:
        return scene
    value = scene[path]
    if quantity.role == "signal" and shape[1:] == quantity.shape_in_time and shape:
        pieces = np.broadcast_to(value.reshape(-1, *quantity.shape_in_time)[0], shape)
        return scene.replace({path: {"value": pieces}})
    if quantity.role == "signal" and shape == quantity.shape_in_time:
        return scene.replace({path: value[0]})
    if quantity.role == "parameter" and value.size == 1:
        return scene.replace({path: np.full(shape, value.item())})
    raise InputError(f"{path} must have the shape {quantity.shape}, not {shape}")


@lru_cache(maxsize=16)
def _function(
    scene: Scene, inputs: tuple[tuple[str, Shape], ...], outputs: tuple[str, ...]
) -> tuple[Function, list[Slice]]:
    for path, shape in inputs:
        scene = _reshaped(scene, path, shape)
    paths = [path for path, _ in inputs]
    forward, transposed = (_core.rollout_operation(core_of(scene), paths, outputs, flag) for flag in (False, True))
    reader = Variant(_core.Simulator.make(core_of(scene), (), (), outputs, 1, None))
    return Function(forward, transposed, None), reader.outputs


def rollout(
    library: Library[T],
    apply: Callable[[Function, list[T]], Sequence[Any]],
    scene: Scene,
    inputs: Mapping[str, Any],
    outputs: Paths,
) -> dict[str, T]:
    core_of(scene)
    paths = tuple(dict.fromkeys(as_paths(outputs)))
    if not isinstance(inputs, Mapping) or not inputs or not paths:
        raise InputError("a rollout takes a dictionary of inputs by path, and a list of outputs; neither may be empty")
    arrays: dict[str, Any] = {as_path(path): library.array(path, value) for path, value in inputs.items()}
    shapes = tuple((path, tuple(array.shape)) for path, array in arrays.items())
    function, slices = _function(scene, shapes, paths)
    flat = apply(function, [flattened(library, path, arrays[path], shape) for path, shape in shapes])
    return {each.path: rows.reshape((scene.steps + 1, *each.shape)) for each, rows in zip(slices, flat, strict=True)}
