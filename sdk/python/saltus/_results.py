"""What the jobs return, and how each shows its report."""

import html
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from saltus import _core
from saltus._scene import Scene, core_of
from saltus._values import Array, File, as_path

ALL_ROWS = 2**62


class Impact(NamedTuple):
    """Two shapes meet, or a joint meets its limit."""

    time: float
    between: tuple[str, str]
    impulse: float
    speed: float
    grazing: bool
    simultaneous: bool
    flat: bool


class Trajectory(dict[str, Array]):
    """Values over time by path, and their `"time"`. A path that was not kept is simulated when first asked for."""

    def __init__(self, scene: Scene, rows: int = ALL_ROWS) -> None:
        self._scene, self._rows = scene, rows

    def __missing__(self, path: str) -> Array:
        run = _core.simulate(core_of(self._scene), self._rows, ["world.energy" if path == "time" else as_path(path)])
        self.update(run["trajectory"], time=run["time"])
        return self[path]


def _brief(value: Array) -> str:
    return np.array2string(value, precision=6, separator=", ", threshold=12)


@dataclass(frozen=True, eq=False)
class _Reported:
    scene: Scene
    """The scene that gives this result: after a search, with its variables set."""
    loss: float
    warnings: list[str]

    def save_report(self, folder: File) -> Path:
        """Writes report.html and its files into `folder`, as `--out` does, and returns the page's path."""
        page = _core.Report(Path(folder), f"saltus {type(self).__name__.lower()}")
        page.protect(core_of(self.scene))
        for warning in self.warnings:
            page.add_warning(warning)
        page.add_figure("loss", f"{self.loss:.6g}")
        self._fill(page)
        page.add_motion(core_of(self.scene))
        page.write()
        return Path(folder) / "report.html"

    def _fill(self, page: _core.Report) -> None:
        raise NotImplementedError

    def _repr_html_(self) -> str:
        with tempfile.TemporaryDirectory() as folder:
            page = html.escape(self.save_report(folder).read_text(encoding="utf-8"))
        return (
            f'<iframe sandbox="allow-scripts" style="width: 100%; height: 720px; border: 0" srcdoc="{page}"></iframe>'
        )


@dataclass(frozen=True, eq=False)
class Result(_Reported):
    """One rollout."""

    losses: dict[str, float]
    """By name, each times its weight."""
    violation: dict[str, float]
    """By constraint, its greatest."""
    final: dict[str, Array]
    """Each state at the end, and `world.energy`."""
    gradient: dict[str, Array]
    """By path, each in its value's shape. Empty unless the job differentiates."""
    impacts: list[Impact] = field(repr=False)
    approximate_steps: int
    trajectory: Trajectory = field(repr=False)

    @property
    def time(self) -> Array:
        """Of the trajectory's rows, in seconds."""
        return self.trajectory["time"]

    def _fill(self, page: _core.Report) -> None:
        if self.gradient:
            page.add_gradient(self.gradient)


@dataclass(frozen=True, eq=False)
class _Search(_Reported):
    variables: dict[str, Array]
    initial_loss: float
    evaluations: int
    converged: bool
    reason: str
    """Why the search stopped."""

    def _fill(self, page: _core.Report) -> None:
        page.add_scene(core_of(self.scene))
        page.add_figure("loss before", f"{self.initial_loss:.6g}")
        page.add_note(f"{self.evaluations} evaluations; {self.reason}")
        page.add_table("Variables", ["variable", "value"], [[p, _brief(value)] for p, value in self.variables.items()])


@dataclass(frozen=True, eq=False)
class Optimum(_Search, Result):
    """The best point that `optimize` found, and the rollout there."""

    method: str
    curve: Array = field(repr=False)
    """The initial loss, then the best after each iteration."""

    def _fill(self, page: _core.Report) -> None:
        super()._fill(page)
        page.add_curve(self.curve.tolist())


class Combination(NamedTuple):
    """A weighted sum of a fit's numbers."""

    terms: dict[str, float]
    """The coefficient of each number, by its path."""
    value: float
    standard_error: float


@dataclass(frozen=True, eq=False)
class Fit(_Search):
    """The parameters that `fit` identified."""

    standard_error: dict[str, Array]
    """Infinite where the recordings do not determine the number."""
    undetermined: list[list[str]]
    """Groups of numbers that can change together without changing the predictions."""
    determined: list[Combination]
    """A basis of what the recordings do determine."""
    names: list[str]
    """The path of each number of the variables, for the rows and columns of `covariance`."""
    covariance: Array
    explains_data: bool
    """False if much of the residuals persists from row to row, as when the scene lacks an effect."""
    error: dict[str, float]
    """By path, the mean distance between prediction and recording."""

    @property
    def rank(self) -> int:
        """How many independent combinations of the numbers the recordings determine."""
        return len(self.determined)

    def _fill(self, page: _core.Report) -> None:
        super()._fill(page)
        errors = [[path, _brief(error)] for path, error in self.standard_error.items()]
        page.add_table("Standard errors", ["variable", "standard error"], errors)
        page.add_table("Predictions", ["path", "mean error"], [[path, f"{e:.3g}"] for path, e in self.error.items()])


class PathAudit(NamedTuple):
    """One path's gradient, checked against the continuous-time physics."""

    gradient: Array
    reference: Array
    error: float
    cosine: float
    verdict: Literal["right", "coarse", "wrong", "kink"]
    cause: str
    advice: str


@dataclass(frozen=True, eq=False)
class Audit(Result):
    """What `gradient` gives, with a verdict on each path."""

    audit: dict[str, PathAudit]

    @property
    def all_right(self) -> bool:
        """Whether every verdict is `right`."""
        return all(path.verdict == "right" for path in self.audit.values())

    def _fill(self, page: _core.Report) -> None:
        rows = [
            [p, _brief(a.gradient), _brief(a.reference), f"{a.error:.2g}", a.verdict] for p, a in self.audit.items()
        ]
        page.add_table("Audit", ["path", "gradient", "reference", "error", "verdict"], rows)
        for path, found in self.audit.items():
            if found.cause:
                page.add_note(f"{path}: {found.cause} {found.advice}")
