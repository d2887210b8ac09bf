"""A scene with the content of its files, so that it runs alike on any machine and at any time."""

import dataclasses
import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from throng._errors import FileError, UnsupportedError
from throng._scene import Definition, Scene


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class Contents:
    """The files of a sweep. Each is read once, so that an edit cannot come between its runs."""

    def __init__(self) -> None:
        self.by_digest: dict[str, bytes] = {}
        self._digests: dict[Path, str] = {}

    def add(self, file: Path) -> str:
        if file not in self._digests:
            try:
                content = file.read_bytes()
            except OSError as cause:
                raise FileError(f"{file}: cannot read the file: {cause.strerror}") from None
            self._digests[file] = digest_of(content)
            self.by_digest[self._digests[file]] = content
        return self._digests[file]


@dataclasses.dataclass(frozen=True)
class PackedScene:
    definition: Definition
    files: tuple[Path, ...]
    digests: tuple[str, ...]
    """The digest of each file."""

    def unpack(self, contents: Mapping[str, bytes], root: Path) -> Scene:
        """Writes the files below `root`, each by its whole path, and reads the scene from there."""
        for file, digest in zip(self.files, self.digests, strict=True):
            copy = _under_root(root, file)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(contents[digest])
        folder = _under_root(root, self.definition.folder)
        folder.mkdir(parents=True, exist_ok=True)
        table = self._redirected(self.definition.table, root)
        scene = Scene._from_definition(Definition(self.definition.built_in, table, folder))
        # A tree that includes another by an absolute path has read this machine's own.
        if tuple(digest_of(file.read_bytes()) for file in scene.files) != self.digests:
            raise FileError(
                "the scene's files are not those that the sweep began with; "
                "have trees include others by relative paths"
            )
        return scene

    def _redirected(self, value: Any, root: Path) -> Any:
        """`value`, with the absolute paths of files pointing to their copies."""
        if isinstance(value, dict):
            return {key: self._redirected(item, root) for key, item in value.items()}
        if isinstance(value, list):
            return [self._redirected(item, root) for item in value]
        if isinstance(value, str) and Path(value) in self.files:
            return str(_under_root(root, Path(value)))
        return value


def pack(scene: Scene, contents: Contents) -> PackedScene:
    return PackedScene(scene._definition, scene.files, tuple(map(contents.add, scene.files)))


def _under_root(root: Path, path: Path) -> Path:
    copy = root.joinpath(*path.parts[1:])
    for folder in (copy, *copy.parents[: len(path.parts) - 1]):
        if not Path(os.path.normpath(folder)).is_relative_to(root):
            raise UnsupportedError(f"{path} has more `..` than folders; give a direct path")
    return copy
