"""Steps and rollouts as differentiable functions of PyTorch tensors.

The physics runs on the CPU in float64. Results have the type and the device of the first floating-point tensor given.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from saltus import _core, _rollout
from saltus._errors import InputError
from saltus._function import Function, in_one_batch, run, unpack
from saltus._scene import Scene
from saltus._simulator import Parameters, Simulator
from saltus._values import Paths, Shape, as_array

__all__ = ["observe", "rollout", "step"]


def step(simulator: Simulator, x: Any, u: Any = None, *, parameters: Parameters = None) -> Tensor:
    """`Simulator.step`, differentiable in x, u and the parameters. Its backward pass is one transposed step."""
    library = _Torch([x, u, *(parameters or {}).values()])
    variant, inputs = simulator._arguments(library, x, u, parameters)
    return library.apply(variant.function, inputs)[0]


def observe(
    simulator: Simulator, x: Any, paths: Paths, u: Any = None, *, parameters: Parameters = None
) -> dict[str, Tensor]:
    """`Simulator.observe`, differentiable in x, u and the parameters."""
    library = _Torch([x, u, *(parameters or {}).values()])
    variant, inputs = simulator._arguments(library, x, u, parameters, paths)
    return unpack(library.apply(variant.function, inputs)[1], variant.outputs)


def rollout(scene: Scene, inputs: Mapping[str, Any], outputs: Paths) -> dict[str, Tensor]:
    """Runs the scene with `inputs` set, and gives each of `outputs` with a row for the start and for each step."""
    library = _Torch(inputs.values() if isinstance(inputs, Mapping) else ())
    return _rollout.rollout(library, library.apply, scene, inputs, outputs)


class _Torch:
    """Converts to float64 on the CPU and back, by operations that autograd follows."""

    def __init__(self, arguments: Iterable[Any]) -> None:
        tensors = (value for value in arguments if isinstance(value, Tensor) and value.is_floating_point())
        self._like = next(tensors, None)

    def array(self, name: str, value: Any) -> Tensor:
        if not isinstance(value, Tensor):
            return torch.tensor(as_array(name, value), device="cpu")
        if value.is_complex():
            raise InputError(f"{name} must be real numbers, not {value.dtype}")
        return value.to("cpu", torch.float64)

    def broadcast(self, array: Tensor, shape: Shape) -> Tensor:
        return array.expand(shape)

    def concatenate(self, arrays: list[Tensor]) -> Tensor:
        return torch.cat(arrays, -1)

    def apply(self, function: Function, inputs: list[Tensor]) -> list[Tensor]:
        whole = in_one_batch(self, inputs)
        outputs = _Apply.apply(function, *whole)  # type: ignore[no-untyped-call]
        return [each if self._like is None else each.to(self._like) for each in outputs]


def _run(operation: _core.Operation, inputs: Sequence[Tensor]) -> tuple[Tensor, ...]:
    return tuple(map(torch.from_numpy, run(operation, [each.numpy(force=True) for each in inputs])))


class _Apply(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, function: Function, *inputs: Tensor) -> tuple[Tensor, ...]:
        ctx.function = function
        ctx.save_for_backward(*inputs)
        ctx.save_for_forward(*inputs)
        return _run(function.forward, inputs)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, *by_outputs: Tensor) -> tuple[Tensor | None, ...]:
        return None, *_run(ctx.function.transposed, [*ctx.saved_tensors, *by_outputs])

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> tuple[Tensor, ...]:
        return _run(ctx.function.forward_mode(), [*ctx.saved_tensors, *tangents[1:]])
