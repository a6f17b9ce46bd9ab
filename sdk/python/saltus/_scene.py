"""A scene, and its values by path."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from saltus import _core
from saltus._errors import InputError, report
from saltus._values import Array, File, Shape, as_array, as_path, as_toml


@dataclass(frozen=True)
class Quantity:
    """What a path names."""

    path: str
    role: Literal["parameter", "state", "signal", "result"]
    shape: Shape
    """As an input. A signal of several pieces has them as its first axis."""
    shape_in_time: Shape
    """At one instant."""
    unit: str
    lower: float
    upper: float
    labels: tuple[str, ...]
    """A name for each number of the last axis, such as its joint's; or none."""
    given: bool
    """The scene sets it; otherwise it has its default."""


def _load_options(overrides: Mapping[str, Any] | None, plugin_paths: Iterable[File]) -> tuple[list[str], list[Path]]:
    assignments = [f"{as_path(path)}={as_toml(path, value)}" for path, value in (overrides or {}).items()]
    folders = [plugin_paths] if isinstance(plugin_paths, str | Path) else plugin_paths
    return assignments, [Path(folder).absolute() for folder in folders]


class Scene:
    """What to simulate. A scene never changes, so threads may share it; `replace` gives another."""

    def __init__(self, core: _core.Scene) -> None:
        """Use `Scene.load` or `Scene.parse`."""
        if not isinstance(core, _core.Scene):
            raise InputError("make a scene with Scene.load(file) or Scene.parse(text)")
        self._core = core

    @classmethod
    def load(
        cls, file: File, overrides: Mapping[str, Any] | None = None, *, plugin_paths: Iterable[File] = ()
    ) -> "Scene":
        """Reads a scene's or a robot's file. `overrides` sets any key by its path, as `--set` does."""
        return cls(_core.Scene.load(Path(file).absolute(), *_load_options(overrides, plugin_paths)))._checked()

    @classmethod
    def parse(
        cls, text: str, overrides: Mapping[str, Any] | None = None, *, plugin_paths: Iterable[File] = ()
    ) -> "Scene":
        """Reads a scene from TOML text. File names in it are relative to the working directory."""
        return cls(_core.Scene.parse(text, *_load_options(overrides, plugin_paths)))._checked()

    def _checked(self, known: Iterable[str] = ()) -> "Scene":
        report(set(self._core.warnings()).difference(known))
        return self

    def replace(self, values: Mapping[str, Any]) -> "Scene":
        """This scene with other values. New numbers in a path's shape are cheap; any other change reads it again."""
        core = self._core
        arrays = {}
        for path, value in values.items():
            array = self._in_shape(as_path(path), value)
            if array is None:
                core = core.configured(path, as_toml(path, value))
            else:
                arrays[path] = array
        for path, array in arrays.items():
            fits = core is self._core or tuple(core.describe(path)["shape"]) == array.shape
            core = core.with_numbers(path, array) if fits else core.configured(path, as_toml(path, array))
        return Scene(core)._checked(self._core.warnings())

    def _in_shape(self, path: str, value: object) -> Array | None:
        try:
            array = as_array(path, value)
            return array if array.shape == self.describe(path).shape else None
        except InputError:
            return None

    def __getitem__(self, path: str) -> Array:
        """A copy of the numbers at a real-valued path. For a state, its initial value."""
        return self._core.get(as_path(path))

    def __contains__(self, path: str) -> bool:
        try:
            self.describe(path)
        except InputError:
            return False
        return True

    def describe(self, path: str) -> Quantity:
        """The role, shape, unit and range of a path."""
        return Quantity(**self._core.describe(as_path(path)))

    def quantities(self) -> list[Quantity]:
        """Every path of the scene."""
        return [Quantity(**fields) for fields in self._core.quantities()]

    @property
    def dimension(self) -> int:
        """2 for a planar scene, else 3."""
        return self._core.dimension()

    @property
    def duration(self) -> float:
        """In seconds."""
        return self._core.duration()

    @property
    def steps(self) -> int:
        """How many steps the duration is divided into."""
        return self._core.steps()

    def save(self, file: File) -> None:
        """Writes a scene that replays to the same result, with big arrays in files beside it."""
        self._core.save(Path(file))

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (_core.version(), self._core.pickled())

    def __repr__(self) -> str:
        return f"<saltus.Scene in {self.dimension}D: {self.duration:g} s in {self.steps} steps>"


def core_of(scene: Scene) -> _core.Scene:
    if not isinstance(scene, Scene):
        raise InputError(f"expected a Scene, as from Scene.load(file), not {scene!r:.60}")
    return scene._core


def _unpickle(version: str, parts: tuple[Any, ...]) -> Scene:
    if version != _core.version():
        raise InputError(f"this scene was pickled by saltus {version}; between releases, pass it by Scene.save")
    return Scene(_core.Scene.unpickled(parts))
