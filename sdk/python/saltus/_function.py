"""The core's functions of flat vectors, and what arranges arguments for them under any array library."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from saltus import _core
from saltus._errors import InputError, report
from saltus._values import Array, Shape, as_array

T = TypeVar("T")


class Slice(NamedTuple):
    """Where a path's numbers lie in a flat vector."""

    path: str
    shape: Shape
    offset: int

    @property
    def span(self) -> slice:
        return slice(self.offset, self.offset + math.prod(self.shape))


def unpack(flat: Any, slices: Sequence[Slice]) -> dict[str, Any]:
    """The last axis of any kind of array, by path."""
    return {each.path: flat[..., each.span].reshape((*flat.shape[:-1], *each.shape)) for each in slices}


def batch_shape(arrays: Sequence[Any]) -> Shape:
    """What the axes before the last broadcast to."""
    shapes = {tuple(array.shape[:-1]) for array in arrays} - {()}
    try:
        return np.broadcast_shapes(*shapes) if len(shapes) > 1 else next(iter(shapes), ())
    except ValueError:
        raise InputError(f"the arguments are batches of different shapes: {sorted(shapes)}") from None


def run(operation: _core.Operation, inputs: Sequence[Array]) -> list[Array]:
    """Applies an operation to each member of the batch, on all cores."""
    batch = batch_shape(inputs)
    whole = [a if a.shape[:-1] in (batch, ()) else np.broadcast_to(a, (*batch, a.shape[-1])) for a in inputs]
    outputs = [np.empty((*batch, size)) for size in operation.output_sizes]
    warnings, failures = operation.run(math.prod(batch), bool(batch), [np.ascontiguousarray(a) for a in whole], outputs)
    if warnings or failures:
        report(warnings, failures)
    return outputs


@dataclass(frozen=True, eq=False)
class Function:
    """Outputs from inputs, with both derivatives. Each of those takes the inputs first."""

    forward: _core.Operation
    transposed: _core.Operation
    tangent: _core.Operation | None

    def forward_mode(self) -> _core.Operation:
        if self.tangent is None:
            raise InputError("a rollout is differentiated in reverse mode only; for forward mode, loop over step")
        return self.tangent


class Library(Protocol, Generic[T]):
    """NumPy, PyTorch or JAX."""

    def array(self, name: str, value: Any) -> T: ...
    def broadcast(self, array: T, shape: Shape) -> T: ...
    def concatenate(self, arrays: list[T]) -> T: ...


class NumPy:
    def array(self, name: str, value: Any) -> Array:
        return as_array(name, value)

    def broadcast(self, array: Array, shape: Shape) -> Array:
        return np.broadcast_to(array, shape)

    def concatenate(self, arrays: list[Array]) -> Array:
        return np.concatenate(arrays, -1)


def flattened(library: Library[T], name: str, value: Any, shape: Shape) -> T:
    """A value in `shape`, or a batch of such, with `shape` made one axis."""
    array: Any = library.array(name, value)
    batch = tuple(array.shape[: max(array.ndim - len(shape), 0)])
    if tuple(array.shape) != (*batch, *shape):
        raise InputError(f"{name} must have the shape {shape}, after any axes of a batch, not {tuple(array.shape)}")
    flat: T = array if len(shape) == 1 else array.reshape((*batch, math.prod(shape)))
    return flat


def in_one_batch(library: Library[T], arrays: Sequence[Any]) -> list[T]:
    """Flat arrays, broadcast to the same axes before the last."""
    batch = batch_shape(arrays)
    return [each if each.shape[:-1] == batch else library.broadcast(each, (*batch, each.shape[-1])) for each in arrays]


def packed(library: Library[T], values: Mapping[str, Any], slices: Sequence[Slice]) -> T:
    """The reverse of `unpack`."""
    parts: list[Any] = [flattened(library, each.path, values[each.path], each.shape) for each in slices]
    if not parts:
        return library.array("the parameters", np.empty(0))
    return library.concatenate(in_one_batch(library, parts))
