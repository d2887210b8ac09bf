"""Scenes: built in, from files, from TOML text and from dicts."""

import contextlib
import copy
import os
import pathlib
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self, SupportsIndex

from throng._errors import Error, InvalidValueError, UnsupportedError
from throng._tables import Table, assign, normalised_key, plain, to_toml
from throng._throng import OpenedScene, Simulation

_SIZES = ("agents", "density")
# What errors call a scene that has no file.
_TEXT_NAME = "<scene>"


@dataclass(frozen=True)
class Definition:
    """All that a scene is made from, but for the files that it names."""

    built_in: str | None
    table: Table
    """The scene's TOML, or the size of a built-in scene."""
    folder: pathlib.Path
    """The absolute path that the names of its files are relative to."""


class Scene:
    """A description of a simulation, which can be started any number of times.

    `source` is the name of a built-in scene, which `agents` and `density` (per m²) size, or the
    path of a scene file. All files are read at once, and later changes to them have no effect.
    """

    _opened: OpenedScene
    _definition: Definition
    _keys_by_line: list[str] | None = None
    """The dotted key of each line of TOML, if the scene was made from a dict."""

    def __init__(
        self,
        source: str | os.PathLike[str],
        *,
        agents: int | None = None,
        density: float | None = None,
    ) -> None:
        here = pathlib.Path.cwd()
        self._opened = OpenedScene.named(source, agents, density)
        self._files = tuple(here / file for file in self._opened.files())
        table = self._opened.table()
        if table is None:
            size = plain({"agents": agents, "density": density})
            self._definition = Definition(os.fspath(source).lower(), size, here)
        else:
            self._definition = Definition(None, table, (here / source).parent)
        self._warn()

    @classmethod
    def from_toml(cls, text: str, *, folder: str | os.PathLike[str] = ".") -> Self:
        """The scene in `text`. The files that it names are relative to `folder`."""
        scene = cls.__new__(cls)
        scene._opened = OpenedScene.from_toml(text, pathlib.Path(folder, _TEXT_NAME))
        scene._files = tuple(file.absolute() for file in scene._opened.files())
        table = scene._opened.table() or {}
        scene._definition = Definition(None, table, pathlib.Path(folder).absolute())
        scene._warn()
        return scene

    @classmethod
    def from_dict(cls, table: Mapping[str, Any], *, folder: str | os.PathLike[str] = ".") -> Self:
        """The scene that has these keys of a scene file. Its files are relative to `folder`."""
        if not isinstance(table, Mapping):
            raise TypeError(f"a scene must be a dict, but is a {type(table).__name__}")
        scene = cls._from_definition(
            Definition(None, plain(table), pathlib.Path(folder).absolute())
        )
        scene._warn()
        return scene

    @classmethod
    def _from_definition(cls, definition: Definition) -> Self:
        scene = cls.__new__(cls)
        scene._open(definition)
        return scene

    def _open(self, definition: Definition) -> None:
        self._definition = definition
        if definition.built_in is None:
            text, self._keys_by_line = to_toml(definition.table)
            with self._naming_keys():
                self._opened = OpenedScene.from_toml(text, definition.folder / _TEXT_NAME)
        else:
            agents, density = map(definition.table.get, _SIZES)
            self._opened = OpenedScene.named(definition.built_in, agents, density)
        self._files = tuple(self._opened.files())

    def _warn(self) -> None:
        for warning in self._opened.warnings():
            warnings.warn(warning, stacklevel=3)

    @contextlib.contextmanager
    def _naming_keys(self) -> Iterator[None]:
        """Has errors name a dotted key, in place of a line of TOML that the user never saw."""
        try:
            yield
        except Error as error:
            keys, file, line = self._keys_by_line, error.file, error.line
            if keys is not None and file is not None and file.name == _TEXT_NAME:
                cause = str(error).removeprefix(f"{file}:{line}: " if line else f"{file}: ")
                error.args = (f"{keys[line - 1]}: {cause}" if line and keys else cause,)
                error.file = error.line = None
            raise

    @property
    def steps(self) -> int | None:
        """How many steps the scene suggests running."""
        return self._opened.steps()

    @property
    def _seed(self) -> int:
        """The seed that the scene starts with by default."""
        table = self._definition.table
        return int(next((table[key] for key in table if normalised_key(key) == "seed"), 1))

    @property
    def files(self) -> tuple[pathlib.Path, ...]:
        """The maps, tables of agents, trees and scripts that it has read."""
        return self._files

    def to_dict(self) -> dict[str, Any]:
        """The scene's keys, as `from_dict` takes them."""
        if name := self._definition.built_in:
            raise UnsupportedError(f"`{name}` is built by code, and has no keys to give")
        return copy.deepcopy(self._definition.table)

    def replace(self, changes: Mapping[str, object]) -> Self:
        """A scene that has other values for some dotted keys, such as `crowd.0.speed`.

        None removes a key. A built-in scene has only `agents` and `density`. Files are read anew.
        """
        own = self._definition
        table = copy.deepcopy(own.table)
        for key, value in changes.items():
            if not isinstance(key, str):
                raise InvalidValueError(f"the key {key!r} must be a text, such as `crowd.0.speed`")
            if own.built_in and key not in _SIZES:
                raise InvalidValueError(
                    f"the built-in scene `{own.built_in}` has no `{key}`, "
                    "but only `agents` and `density`"
                )
            assign(table, key, value)
        scene = self._from_definition(Definition(own.built_in, table, own.folder))
        scene._warn()
        return scene

    def start(
        self,
        *,
        seed: SupportsIndex | None = None,
        threads: int | None = None,
        simd: str = "auto",
        prepare: Callable[[Simulation], object] | None = None,
    ) -> Simulation:
        """A new simulation. By default it has the scene's own seed and a thread for each core.

        `prepare` gets it before the scene's contents do, to add the leaves and components that its
        trees name. A built-in scene is whole by then.
        """
        with self._naming_keys():
            return self._opened.start(seed, threads, simd, prepare)

    def __getstate__(self) -> tuple[str | None, Table, str]:
        own = self._definition
        return own.built_in, own.table, str(own.folder)

    def __setstate__(self, state: tuple[str | None, Table, str]) -> None:
        built_in, table, folder = state
        self._open(Definition(built_in, table, pathlib.Path(folder)))

    def __repr__(self) -> str:
        own = self._definition
        if own.built_in is None:
            return f"<throng.Scene with {', '.join(own.table)}>"
        size = "".join(f", {key}={value!r}" for key, value in own.table.items())
        return f"throng.Scene({own.built_in!r}{size})"
