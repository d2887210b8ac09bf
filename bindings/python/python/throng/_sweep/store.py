"""The results of finished runs, in a file each."""

import contextlib
import dataclasses
import json
import os
import uuid
from pathlib import Path

from throng._errors import FileError
from throng._sweep.files import digest_of
from throng._sweep.run import Result


class Store:
    """A folder that any number of sweeps may share. Without one, nothing is kept."""

    def __init__(self, folder: str | os.PathLike[str] | None) -> None:
        self._folder = None if folder is None else Path(folder).absolute()
        if self._folder is not None:
            try:
                self._folder.mkdir(parents=True, exist_ok=True)
            except OSError as cause:
                raise self._refusal(cause) from None

    def read(self, key: str) -> Result | None:
        """The result of the run with that key, unless it is missing or damaged."""
        if self._folder is not None:
            with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
                kept = json.loads((self._folder / f"{key}.json").read_bytes())
                if kept["check"] == _checksum(key, kept["result"]):
                    return Result(**kept["result"])
        return None

    def write(self, key: str, result: Result) -> None:
        if self._folder is None:
            return
        fields = dataclasses.asdict(result)
        draft = self._folder / f"{uuid.uuid4().hex}.part"
        try:
            # No fsync: a file that a power cut damages fails its checksum, and is run again.
            entry = {"result": fields, "check": _checksum(key, fields)}
            draft.write_text(json.dumps(entry), "ascii")
            draft.replace(self._folder / f"{key}.json")
        except OSError as cause:
            raise self._refusal(cause) from None
        finally:
            draft.unlink(missing_ok=True)

    def _refusal(self, cause: OSError) -> FileError:
        return FileError(f"{self._folder}: cannot keep results there: {cause.strerror}")


def _checksum(key: str, fields: object) -> str:
    return digest_of(json.dumps([key, fields]).encode())
