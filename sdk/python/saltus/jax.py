"""Steps and rollouts as JAX functions, under `jit`, `vmap`, `grad` and `scan`.

Compiled code calls the core through XLA's foreign function interface. The physics runs on the CPU in float64, and
results have the type of the first floating-point JAX array given.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from saltus import _core, _rollout
from saltus._errors import InputError
from saltus._function import Function, in_one_batch, run, unpack
from saltus._scene import Scene
from saltus._simulator import Parameters, Simulator
from saltus._values import Paths, Shape, as_array

__all__ = ["observe", "rollout", "step"]


def step(simulator: Simulator, x: Any, u: Any = None, *, parameters: Parameters = None) -> jax.Array:
    """`Simulator.step`, differentiable in x, u and the parameters. Its backward pass is one transposed step."""
    library = _Jax([x, u, *(parameters or {}).values()])
    variant, inputs = simulator._arguments(library, x, u, parameters)
    return library.apply(variant.function, inputs)[0]


def observe(
    simulator: Simulator, x: Any, paths: Paths, u: Any = None, *, parameters: Parameters = None
) -> dict[str, jax.Array]:
    """`Simulator.observe`, differentiable in x, u and the parameters."""
    library = _Jax([x, u, *(parameters or {}).values()])
    variant, inputs = simulator._arguments(library, x, u, parameters, paths)
    return unpack(library.apply(variant.function, inputs)[1], variant.outputs)


def rollout(scene: Scene, inputs: Mapping[str, Any], outputs: Paths) -> dict[str, jax.Array]:
    """Runs the scene with `inputs` set, and gives each of `outputs` with a row for the start and for each step."""
    library = _Jax(inputs.values() if isinstance(inputs, Mapping) else ())
    return _rollout.rollout(library, library.apply, scene, inputs, outputs)


class _Jax:
    """Converts to the widest type that JAX is set to allow, and back."""

    def __init__(self, arguments: Iterable[Any]) -> None:
        self._widest = jax.dtypes.canonicalize_dtype(np.float64)
        types = (value.dtype for value in arguments if isinstance(value, jax.Array))
        self._dtype = next((dtype for dtype in types if jnp.issubdtype(dtype, jnp.floating)), self._widest)

    def array(self, name: str, value: Any) -> jax.Array:
        if not any(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves(value)):
            value = as_array(name, value)
        if jnp.iscomplexobj(jnp.asarray(value)):
            raise InputError(f"{name} must be real numbers, not complex ones")
        return jnp.asarray(value, self._widest)

    def broadcast(self, array: jax.Array, shape: Shape) -> jax.Array:
        return jnp.broadcast_to(array, shape)

    def concatenate(self, arrays: list[jax.Array]) -> jax.Array:
        return jnp.concatenate(arrays, -1)

    def apply(self, function: Function, inputs: list[jax.Array]) -> list[jax.Array]:
        whole = in_one_batch(self, inputs)
        return [each.astype(self._dtype) for each in _call.bind(*whole, function=function, kind="forward")]


# One primitive serves the function, its tangent and its transpose. All its arrays have the same batch axes and type.
_call = Primitive("saltus")
_call.multiple_results = True


def _operation(function: Function, kind: str) -> _core.Operation:
    if kind == "tangent":
        return function.forward_mode()
    return function.forward if kind == "forward" else function.transposed


def _result_shapes(*inputs: Any, function: Function, kind: str) -> list[Any]:
    sizes = (function.transposed if kind == "transposed" else function.forward).output_sizes
    return [jax.core.ShapedArray((*inputs[0].shape[:-1], size), inputs[0].dtype) for size in sizes]


def _evaluate(*inputs: Any, function: Function, kind: str) -> list[jax.Array]:
    """Outside compiled code, where an error can keep its class."""
    outputs = run(_operation(function, kind), [np.asarray(each, np.float64) for each in inputs])
    return [jnp.asarray(each, inputs[0].dtype) for each in outputs]


def _lower(context: Any, *operands: Any, function: Function, kind: str) -> Any:
    operation = _operation(function, kind)
    context.module_context.add_keepalive(operation)
    call: Any = jax.ffi.ffi_call("saltus", context.avals_out)
    lowering: Any = mlir.lower_fun(lambda *inputs: call(*inputs, key=np.int64(operation.key)), multiple_results=True)
    return lowering(context, *operands)


def _batch(inputs: Sequence[Any], axes: Sequence[int | None], **parameters: Any) -> tuple[Any, list[int]]:
    size = next(each.shape[axis] for each, axis in zip(inputs, axes, strict=True) if axis is not None)
    moved = [
        jnp.broadcast_to(each, (size, *each.shape)) if axis is None else jnp.moveaxis(each, axis, 0)
        for each, axis in zip(inputs, axes, strict=True)
    ]
    outputs = _call.bind(*moved, **parameters)
    return outputs, [0] * len(outputs)


def _differentiate(inputs: Sequence[Any], tangents: Sequence[Any], *, function: Function, kind: str) -> tuple[Any, Any]:
    if kind != "forward":
        raise InputError("saltus has first derivatives only; for a Gauss-Newton matrix, multiply Jacobians")
    outputs = _call.bind(*inputs, function=function, kind=kind)
    return outputs, _call.bind(*inputs, *map(ad.instantiate_zeros, tangents), function=function, kind="tangent")


def _transpose(by_outputs: Sequence[Any], *arguments: Any, function: Function, kind: str) -> list[Any]:
    inputs, tangents = arguments[: len(arguments) // 2], arguments[len(arguments) // 2 :]
    gradients = _call.bind(*inputs, *map(ad.instantiate_zeros, by_outputs), function=function, kind="transposed")
    wanted = [
        each if ad.is_undefined_primal(tangent) else None for each, tangent in zip(gradients, tangents, strict=True)
    ]
    return [None] * len(inputs) + wanted


jax.ffi.register_ffi_target("saltus", _core.xla_handler(), platform="cpu")
_call.def_impl(_evaluate)
_call.def_abstract_eval(_result_shapes)
mlir.register_lowering(_call, _lower, platform="cpu")
batching.primitive_batchers[_call] = _batch
ad.primitive_jvps[_call] = _differentiate
ad.primitive_transposes[_call] = _transpose
