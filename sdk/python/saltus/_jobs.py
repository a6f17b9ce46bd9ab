"""The program's commands as functions. Each runs without the GIL, and Ctrl-C interrupts it."""

import os
import tempfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from saltus import _core
from saltus._errors import InputError, report
from saltus._results import ALL_ROWS, Audit, Combination, Fit, Impact, Optimum, PathAudit, Result, Trajectory
from saltus._scene import Scene, core_of
from saltus._values import Array, File, Paths, as_array, as_count, as_path, as_paths


class Progress(NamedTuple):
    """How far a long job is."""

    stage: str
    done: int
    total: int
    """What `done` reaches at most; zero if that is not known."""
    loss: float | None
    """The best so far, if the job minimises one."""


Mode: TypeAlias = Literal["auto", "reverse", "forward", "finite"]
Callback: TypeAlias = Callable[[Progress], object]
Recording: TypeAlias = File | Mapping[str, ArrayLike]


def _monitor(progress: Callback | None) -> Callable[..., bool] | None:
    return None if progress is None else lambda *fields: progress(Progress(*fields)) is True


def _result_fields(scene: Scene, run: dict[str, Any], rows: int = ALL_ROWS) -> dict[str, Any]:
    report(set(run["warnings"]).difference(core_of(scene).warnings()))
    trajectory = Trajectory(scene, rows)
    time = run.pop("time")
    if run["trajectory"]:
        trajectory.update(run["trajectory"], time=time)
    return run | {"scene": scene, "impacts": [Impact(*hit) for hit in run["impacts"]], "trajectory": trajectory}


def simulate(scene: Scene, paths: Paths = (), *, rows: int | None = None) -> Result:
    """Runs the scene. The trajectory keeps `paths` as it goes, at every step or at `rows` instants at most."""
    kept = as_paths(paths)
    count = ALL_ROWS if rows is None else as_count("rows", rows, 1)
    return Result(**_result_fields(scene, _core.simulate(core_of(scene), count if kept else 0, kept), count))


def gradient(scene: Scene, wrt: Paths = (), *, mode: Mode = "auto") -> Result:
    """The loss and its gradient by each path of `wrt`, which defaults to the scene's `[optimize] variables`."""
    return Result(**_result_fields(scene, _core.gradient(core_of(scene), as_paths(wrt), mode)))


def optimize(
    scene: Scene, wrt: Paths = (), *, mode: Mode = "auto", seed: int = 0, progress: Callback | None = None
) -> Optimum:
    """Minimises the loss as the scene's `[optimize]` says. If `progress` returns True, it gives its best so far."""
    run = _core.optimize(core_of(scene), as_paths(wrt), mode, as_count("seed", seed), _monitor(progress))
    return Optimum(**_result_fields(Scene(run["scene"]), run))


def audit(scene: Scene, wrt: Paths = (), *, seed: int = 0, progress: Callback | None = None) -> Audit:
    """Checks the gradient against finite differences of the loss at a much finer step."""
    run = _core.audit(core_of(scene), as_paths(wrt), as_count("seed", seed), _monitor(progress))
    run["audit"] = {path: PathAudit(*fields) for path, fields in run["audit"].items()}
    return Audit(**_result_fields(scene, run))


def fit(
    scene: Scene,
    recordings: Recording | Iterable[Recording],
    wrt: Paths = (),
    *,
    robust: bool = False,
    seed: int = 0,
    progress: Callback | None = None,
) -> Fit:
    """Identifies parameters. A recording is a CSV file, a folder of them, or arrays by path with their `"time"`."""
    with tempfile.TemporaryDirectory() as folder:
        files = [
            _write_csv(scene, each, Path(folder, f"recording {index}.csv")) if isinstance(each, Mapping) else Path(each)
            for index, each in enumerate(_several(recordings))
        ]
        run = _core.fit(core_of(scene), files, as_paths(wrt), bool(robust), as_count("seed", seed), _monitor(progress))
    report(run["warnings"])
    run["determined"] = [Combination(*fields) for fields in run["determined"]]
    return Fit(scene=Scene(run.pop("scene")), **run)


def export(scene: Scene, *, urdf: File | None = None, mjcf: File | None = None, model: str = "") -> list[str]:
    """Writes a copy of a robot's own file with the scene's numbers, and gives the paths that it changed there."""
    if (urdf is None) == (mjcf is None):
        raise InputError("name the file to write, with either urdf= or mjcf=")
    written, warnings = _core.export(core_of(scene), Path(urdf or mjcf or ""), mjcf is None, as_path(model))
    report(warnings)
    return written


def read_recordings(scene: Scene, files: File | Iterable[File]) -> list[dict[str, Array]]:
    """Reads CSV files as `fit` does: each recording or window as arrays by path, with their `"time"`."""
    recordings = _core.read_recordings(core_of(scene), [Path(file) for file in _several(files)])
    report(warning for _, warnings in recordings for warning in warnings)
    return [arrays for arrays, _ in recordings]


def _several(given: Any) -> list[Any]:
    return [given] if isinstance(given, str | os.PathLike | Mapping) else list(given)


def _write_csv(scene: Scene, recording: Mapping[str, ArrayLike], file: Path) -> Path:
    """Arrays go through the reader of files, so that they get its checks and its windows."""
    if "time" not in recording:
        raise InputError('a recording of arrays needs its "time", in seconds')
    time = as_array("time", recording["time"]).ravel()
    header, columns = ["time"], [time]
    for path in [path for path in recording if path != "time"]:
        rows, shape = as_array(path, recording[path]), (len(time), *scene.describe(path).shape_in_time)
        if rows.shape != shape:
            raise InputError(f"the recording's {path} must have the shape {shape}, not {rows.shape}")
        header += core_of(scene).components(path)
        columns += list(rows.reshape(len(time), len(header) - len(columns)).T)
    np.savetxt(file, np.transpose(columns), "%.17g", ",", header=",".join(header), comments="", encoding="utf-8")
    return file
