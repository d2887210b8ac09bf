"""A scene as nested dicts and lists: checking one, changing it by dotted keys, writing its TOML."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from throng._errors import InvalidValueError

Table = dict[str, Any]

_MAX_DEPTH = 32
_ESCAPES = {code: f"\\u{code:04x}" for code in [*range(32), 127]} | {34: '\\"', 92: "\\\\"}


def plain(value: object, key: str = "", depth: int = 0) -> Any:
    """A copy of `value` made of TOML's types. Entries that are None are left out."""
    if depth > _MAX_DEPTH:
        raise InvalidValueError(f"{key}: the scene is nested too deeply, or holds itself")
    if hasattr(value, "__array__"):
        value = np.asarray(value).tolist()
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, Mapping):
        for name in value:
            if not isinstance(name, str):
                raise InvalidValueError(f"{key or 'the scene'}: the key {name!r} must be a text")
        return {
            name: plain(item, _child_key(key, name), depth + 1)
            for name, item in value.items()
            if item is not None
        }
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        return [plain(item, _child_key(key, index), depth + 1) for index, item in enumerate(value)]
    if isinstance(value, str):
        return str.__str__(value)
    for kind in (bool, int, float):
        if isinstance(value, kind):
            return kind(value)
    raise InvalidValueError(
        f"{key} is {value!r}, but a scene holds only numbers, texts, truths, lists and dicts"
    )


def _child_key(key: str, part: object) -> str:
    return f"{key}.{part}" if key else str(part)


def assign(table: Table, key: str, value: object) -> None:
    """Sets a dotted key such as `crowd.0.speed`, adding the tables on the way. None removes it."""
    *way, last = parts = key.split(".")
    if not all(parts):
        raise InvalidValueError(f"`{key}` must be names and numbers with one dot between each two")
    holder: Any = table
    for depth, part in enumerate(way):
        # The engine takes a lone [crowd] for a list of one.
        if part == "0" and depth > 0 and isinstance(holder, dict) and part not in holder:
            continue
        slot = _slot(holder, parts, depth)
        if isinstance(holder, dict) and slot not in holder:
            holder[slot] = [] if parts[depth + 1].isdecimal() else {}
        holder = holder[slot]
    slot = _slot(holder, [*way, last], len(way))
    if value is not None:
        holder[slot] = plain(value, key)
    elif isinstance(holder, list) or slot in holder:
        del holder[slot]


def _slot(holder: object, parts: list[str], depth: int) -> Any:
    """The index or key in `holder` that `parts[depth]` means."""
    part, key, above = parts[depth], ".".join(parts), ".".join(parts[:depth])
    if isinstance(holder, dict):
        alike = (name for name in holder if normalised_key(name) == normalised_key(part))
        return part if part in holder else next(alike, part)
    if not isinstance(holder, list):
        raise InvalidValueError(f"`{key}`: `{above}` is {holder!r}, which has no parts")
    if not part.isdecimal():
        example = ".".join([above, "0", *parts[depth:]])
        raise InvalidValueError(f"`{key}`: `{above}` is a list; pick an item, as in `{example}`")
    if int(part) >= len(holder):
        raise InvalidValueError(f"`{key}`: `{above}` has {len(holder)} items, which count from 0")
    return int(part)


def normalised_key(key: str) -> str:
    """The engine takes keys in any letter case, and with `-` or a space for `_`."""
    return key.strip().lower().replace("-", "_").replace(" ", "_")


def to_toml(table: Table) -> tuple[str, list[str]]:
    """The text, and the dotted key of each of its lines, by which errors can be placed."""
    lines = [
        line for name, value in table.items() for line in _lines(name, f"{_quote(name)} = ", value)
    ]
    return "\n".join(text for _, text in lines), [key for key, _ in lines]


def keywords_toml(keywords: Mapping[str, object]) -> tuple[str, list[str]]:
    """As `to_toml`, for the keywords of a call, where `from` has to be written `from_`."""
    table = {"from" if name == "from_" else name: value for name, value in keywords.items()}
    return to_toml(plain(table))


def _lines(key: str, start: str, value: object, end: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        yield key, start + "{"
        for name, item in value.items():
            yield from _lines(_child_key(key, name), f"{_quote(name)} = ", item, ",")
        yield key, "}" + end
    elif isinstance(value, list):
        yield key, start + "["
        for index, item in enumerate(value):
            yield from _lines(_child_key(key, index), "", item, ",")
        yield key, "]" + end
    elif isinstance(value, str) and "\n" in value:
        # Line by line, since the engine counts the lines within a map's outline.
        body = "\n".join(line.translate(_ESCAPES) for line in value.split("\n"))
        yield from ((key, line) for line in f'{start}"""\n{body}"""{end}'.split("\n"))
    else:
        yield key, start + (_quote(value) if isinstance(value, str) else repr(value).lower()) + end


def _quote(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'
