"""The exceptions, which the native module raises too."""

from __future__ import annotations

import pathlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


class Error(Exception):
    """The base of all of Throng's exceptions."""

    file: pathlib.Path | None = None
    """The file at fault."""
    line: int | None = None
    """The line at fault, counted from 1."""


class InvalidValueError(Error, ValueError):
    """A value is outside its legal range, has the wrong shape, or does not suit the rest."""


class StaleIdError(Error, LookupError):
    """An id names no living agent, crowd, obstacle, group or object."""


class FormatError(Error, ValueError):
    """A scene, map, tree or save is malformed."""


class FileError(Error, OSError):
    """The operating system refused something, such as reading a file."""


class UnsupportedError(Error):
    """The request is sound, but this version, installation or CPU cannot do it."""


class ScriptError(Error):
    """A Lua script has raised an error, broken a rule of its sandbox or passed a limit."""


class InternalError(Error):
    """A bug in Throng. Restore a snapshot to go on."""


class SweepError(Error):
    """Some runs of a sweep failed. It is raised once all others have finished."""

    table: pd.DataFrame
    """The sweep's table, with a further column `error` that is empty for runs that finished."""
