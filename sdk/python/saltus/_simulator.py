"""A scene as a pure function of a flat state and a control."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from saltus import _core
from saltus._errors import InputError, report
from saltus._function import Function, Library, NumPy, Slice, flattened, packed, run, unpack
from saltus._scene import Scene, core_of
from saltus._values import Array, Paths, as_count, as_paths

T = TypeVar("T")
Parameters: TypeAlias = Mapping[str, Any] | None
_NUMPY = NumPy()


class Variant:
    """The core's simulator for one choice of parameters and outputs."""

    def __init__(self, core: _core.Simulator) -> None:
        self.core = core
        self.layout = core.layout()
        self.parameters = [Slice(*fields) for fields in self.layout["parameters"]]
        self.outputs = [Slice(*fields) for fields in self.layout["outputs"]]
        self.operation = lru_cache(None)(core.operation)
        self.function = Function(*map(self.operation, ("step", "transposed", "tangent")))


class Simulator:
    """Steps a scene from any state. Every method is pure, and threads may share one simulator.

    A state `x` is flat: every position, every velocity, then any other state. A control `u` holds the numbers of
    `controls` in order, and a signal among them is held through the step. Axes before the last are a batch, which runs
    on all cores. `parameters` sets any other numbers by path for one call, with the batch's axes or without.
    """

    def __init__(
        self, scene: Scene, controls: Paths = (), substeps: int = 1, *, contact_slots: int | None = None
    ) -> None:
        """One step is `substeps` of the scene's. `contact_slots` is how many contacts a law with memory may keep."""
        self.scene = scene
        self.controls = tuple(as_paths(controls))
        self.substeps = as_count("substeps", substeps, 1)
        self._contact_slots = None if contact_slots is None else as_count("contact_slots", contact_slots)
        self._variants: dict[tuple[tuple[str, ...], tuple[str, ...]], Variant] = {}
        plain = self._variant(None)
        self._core = plain.core
        report(set(self._core.warnings()).difference(core_of(scene).warnings()))

        self.state_size: int = plain.layout["state_size"]
        self.position_size: int = plain.layout["position_size"]
        self.velocity_size: int = plain.layout["velocity_size"]
        self.control_size: int = plain.layout["control_size"]
        self.tangent_size: int = plain.layout["tangent_size"]
        """Of dx: a displacement for each velocity, every velocity, then any other state."""
        self.step_length: float = plain.layout["step_length"]
        """In seconds, with all substeps."""
        self._states = [Slice(*fields) for fields in plain.layout["states"]]
        self.slices = {each.path: each.span for each in self._states}
        """Where each state's path lies in x."""

    def initial_state(self) -> Array:
        """Where a run of the scene starts: with overlaps removed, under a hard law."""
        return self._core.initial_state()

    def initial_control(self) -> Array:
        """The scene's own control at its start."""
        return self._core.initial_control()

    def unpack(self, x: T) -> dict[str, T]:
        """A state or a batch of states by path, as NumPy, PyTorch or JAX arrays like `x`."""
        if getattr(x, "shape", ())[-1:] != (self.state_size,):
            raise InputError(f"the state must be an array whose last axis has {self.state_size} numbers")
        return unpack(x, self._states)

    def step(self, x: ArrayLike, u: ArrayLike | None = None, *, parameters: Parameters = None) -> Array:
        """The next state. A member of a batch that diverges becomes NaN and stays so, with a `DivergenceWarning`."""
        if parameters is None:
            after = np.empty(self.state_size)
            warnings = self._core.step_plain(x, u, after)
            if warnings is not None:
                if warnings:
                    report(warnings)
                return after
        variant, inputs = self._arguments(_NUMPY, x, u, parameters)
        return run(variant.function.forward, inputs)[0]

    def linearize(
        self, x: ArrayLike, u: ArrayLike | None = None, *, parameters: Parameters = None
    ) -> tuple[Array, Array, Array]:
        """The next state, and its Jacobians by the state and by the control, on the tangent space."""
        variant, inputs = self._arguments(_NUMPY, x, u, parameters)
        return self._with_jacobians(run(variant.operation("linearize"), inputs), self.tangent_size)

    def step_transposed(
        self, x: ArrayLike, u: ArrayLike | None, by_next: ArrayLike, *, parameters: Parameters = None
    ) -> tuple[Array, Array, dict[str, Array]]:
        """The gradient of `by_next @ step(x, u)` by x, by u and by each parameter, for each member of a batch."""
        variant, inputs = self._arguments(_NUMPY, x, u, parameters)
        inputs += [flattened(_NUMPY, "by_next", by_next, (self.state_size,)), np.empty(0)]
        by_state, by_control, by_parameters = run(variant.function.transposed, inputs)
        return by_state, by_control, unpack(by_parameters, variant.parameters)

    def observe(
        self, x: ArrayLike, paths: Paths, u: ArrayLike | None = None, *, parameters: Parameters = None
    ) -> dict[str, Array]:
        """Any values at a state, by path. A contact force is the mean over the scene's step from there, under `u`."""
        variant, inputs = self._arguments(_NUMPY, x, u, parameters, paths)
        return unpack(run(variant.operation("observe"), inputs)[1], variant.outputs)

    def linearize_outputs(
        self, x: ArrayLike, paths: Paths, u: ArrayLike | None = None, *, parameters: Parameters = None
    ) -> tuple[Array, Array, Array]:
        """What `observe` gives as one flat vector, and its Jacobians by the state's tangent and by the control."""
        variant, inputs = self._arguments(_NUMPY, x, u, parameters, paths)
        return self._with_jacobians(run(variant.operation("linearize_outputs"), inputs), variant.layout["output_size"])

    def displace(self, x: ArrayLike, dx: ArrayLike) -> Array:
        """A state moved by a vector of the tangent space."""
        inputs = [self._state(_NUMPY, x), flattened(_NUMPY, "dx", dx, (self.tangent_size,))]
        return run(self._variant(None).operation("displace"), inputs)[0]

    def difference(self, x: ArrayLike, origin: ArrayLike) -> Array:
        """`x - origin` on the tangent space: the dx by which `displace` takes `origin` to `x`."""
        return run(self._variant(None).operation("difference"), [self._state(_NUMPY, x), self._state(_NUMPY, origin)])[
            0
        ]

    def _variant(self, parameters: Parameters, outputs: Paths | None = None) -> Variant:
        if not (parameters is None or isinstance(parameters, Mapping)):
            raise InputError("parameters must be a dictionary of values by path")
        key = (tuple(parameters or ()), () if outputs is None else tuple(as_paths(outputs)))
        if key not in self._variants:
            substeps = 1 if key[1] else self.substeps
            core = _core.Simulator.make(
                core_of(self.scene), self.controls, as_paths(key[0]), key[1], substeps, self._contact_slots
            )
            if self._variants:
                report(set(core.warnings()).difference(self._core.warnings()))
            self._variants.setdefault(key, Variant(core))
        return self._variants[key]

    def _state(self, library: Library[T], x: Any) -> T:
        return flattened(library, "the state", x, (self.state_size,))

    def _arguments(
        self, library: Library[T], x: Any, u: Any, parameters: Parameters, outputs: Paths | None = None
    ) -> tuple[Variant, list[T]]:
        """x, u and p as flat arrays of a library, with the variant that takes them."""
        variant = self._variant(parameters, outputs)
        if u is None and self.control_size > 0 and outputs is None:
            raise InputError(f"the control is missing: {self.control_size} numbers, for {', '.join(self.controls)}")
        control = flattened(library, "the control", self.initial_control() if u is None else u, (self.control_size,))
        return variant, [self._state(library, x), control, packed(library, parameters or {}, variant.parameters)]

    def _with_jacobians(self, flat: list[Array], rows: int) -> tuple[Array, Array, Array]:
        value, by_state, by_control = flat
        shape = (*value.shape[:-1], rows)
        return value, by_state.reshape(*shape, self.tangent_size), by_control.reshape(*shape, self.control_size)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self.scene, self.controls, self.substeps, self._contact_slots)

    def __repr__(self) -> str:
        return (
            f"<saltus.Simulator: {self.state_size} states, {self.control_size} controls, {self.step_length:g} s a step>"
        )


def _unpickle(scene: Scene, controls: Paths, substeps: int, contact_slots: int | None) -> Simulator:
    return Simulator(scene, controls, substeps, contact_slots=contact_slots)
