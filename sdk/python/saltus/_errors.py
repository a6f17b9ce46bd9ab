"""What saltus raises and warns of."""

import warnings
from collections.abc import Iterable, Sequence
from inspect import currentframe
from pathlib import Path
from types import FrameType


class Error(Exception):
    """Every failure that saltus reports."""


class InputError(Error, ValueError):
    """A file, key, path, shape or number is wrong."""


class PluginError(InputError):
    """A plugin is missing, is no plugin, or was built for another release."""


class JobError(Error, RuntimeError):
    """The job ran and failed: the motion diverged, or a derivative is not finite."""


class SimulationWarning(UserWarning):
    """Something that the program would list under `warnings`."""


class DivergenceWarning(SimulationWarning):
    """Some members of a batch failed. Their results are NaN and their gradients zero; the others are sound."""

    members: tuple[int, ...] = ()
    """Their indices, with the batch's axes flattened."""


_MOST_MEMBERS_NAMED = 10
_PACKAGE = str(Path(__file__).parent)


def report(messages: Iterable[str], failures: Sequence[tuple[int, str]] = ()) -> None:
    """Issues each message once, as a warning from the caller's own line."""
    level = 1
    frame: FrameType | None = currentframe()
    while frame and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    for message in sorted(set(messages)):
        warnings.warn(message, SimulationWarning, level)
    if failures:
        members = sorted(member for member, _ in failures)
        named = ", ".join(map(str, members[:_MOST_MEMBERS_NAMED]))
        named += f" and {len(members) - _MOST_MEMBERS_NAMED} more" if len(members) > _MOST_MEMBERS_NAMED else ""
        warning = DivergenceWarning(f"in the batch, member {named} diverged; member {members[0]}: {min(failures)[1]}")
        warning.members = tuple(members)
        warnings.warn(warning, stacklevel=level)
