"""Fails if a binding lacks a public method of the engine, and parity.toml gives no reason.

C and Python have a method if their source calls it. Lua has one if its tables hold the name. A
method also counts as present if its batched form is. A reason that no longer applies fails too.

    python3 checks/parity.py [--docs FOLDER] [c] [python] [lua]

The methods are those of api.txt, or with --docs those in the output of `cargo doc -p throng`.
"""

import argparse
import fnmatch
import re
import sys
import tomllib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import list_api
from imports import COMMENT_OR_TEXT

ROOT = Path(__file__).resolve().parent.parent
# The types to reach, each with what the bindings call a variable of it.
VARIABLES = {
    "Actor": "actor",
    "FixedStep": "clock",
    "Map": "map",
    "PathFinder": "finder",
    "Recording": "recording",
    "Remote": "remote",
    "Simulation": "simulation|engine",
}
# The training tasks use the engine for themselves, which gives a user nothing.
PYTHON_TASKS = ("navigate", "picture", "pursuit", "task", "worlds")

# Tells whether a binding has a method, given the names of the type and of the method.
Has = Callable[[str, str], bool]


@dataclass(frozen=True)
class Excuse:
    bindings: list[str]
    methods: list[str]
    """As `Type::method`, where `*` stands for any letters."""
    reason: str


def public_methods(api: Iterable[str]) -> list[str]:
    pattern = re.compile(rf"(?:rust: )?({'|'.join(VARIABLES)})::(?:const )?fn (\w+)")
    return sorted({"::".join(found.groups()) for found in map(pattern.match, api) if found})


def called_in(sources: Iterable[str]) -> Has:
    without_tests = (source.split("#[cfg(test)]\nmod ")[0] for source in sources)
    code = COMMENT_OR_TEXT.sub(" ", "\n".join(without_tests))
    return lambda owner, name: bool(
        re.search(
            rf"\b{owner}::{name}\b"
            rf"|\b(?:{VARIABLES[owner]})(?:\.clone\(\))?\s*\.{name}(?:::<\w+>)?\(",
            code,
        )
    )


def named_in(tables: Iterable[str]) -> Has:
    """Lua has no types, and returns lists where Rust fills them with `read_`."""
    names = set(tables)
    return lambda _, name: name in names or name.removeprefix("read_") in names


def sources_in(folder: str, but: Iterable[str] = ()) -> Iterator[str]:
    files = sorted(ROOT.glob(f"{folder}/**/*.rs"))
    return (file.read_text(encoding="utf-8") for file in files if file.stem not in but)


BINDINGS: dict[str, Callable[[], Has]] = {
    "c": lambda: called_in(sources_in("bindings/c/src")),
    "python": lambda: called_in(sources_in("bindings/python/src", but=PYTHON_TASKS)),
    "lua": lambda: named_in(
        list_api.words_in("engine/src/lua/**/*.rs", "(?:FUNCTIONS|METHODS): &str =")
    ),
}


def read_excuses(text: str) -> list[Excuse]:
    excuses = [Excuse(**table) for table in tomllib.loads(text).get("exception", [])]
    for excuse in excuses:
        if not excuse.reason.strip() or not set(excuse.bindings) <= BINDINGS.keys():
            raise ValueError(f"{excuse.methods} needs a reason, and bindings of {[*BINDINGS]}")
    return excuses


def faults(binding: str, has: Has, methods: list[str], excuses: list[Excuse]) -> list[str]:
    def is_reached(method: str) -> bool:
        owner, name = method.split("::")
        forms = [name, f"{name}_batch"]
        # A script loops where a host would use a batch.
        forms += [name.removesuffix("_batch")] if binding == "lua" else []
        return any(has(owner, form) for form in forms)

    missing = [method for method in methods if not is_reached(method)]
    patterns = [own for excuse in excuses if binding in excuse.bindings for own in excuse.methods]
    excused = {pattern: fnmatch.filter(missing, pattern) for pattern in patterns}
    return [
        f"{binding} lacks {method}"
        for method in missing
        if all(method not in own for own in excused.values())
    ] + [
        f"{binding} needs no exception for {pattern}; remove it"
        for pattern, own in excused.items()
        if not own
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description="Looks for calls that a binding lacks.")
    parser.add_argument("--docs", type=Path, help="such as target/doc/throng")
    parser.add_argument("bindings", nargs="*", help=f"of {', '.join(BINDINGS)}; by default all")
    options = parser.parse_args()
    if unknown := set(options.bindings) - BINDINGS.keys():
        parser.error(f"there is no binding `{unknown.pop()}`")
    listed = (ROOT / "checks/api.txt").read_text(encoding="utf-8").splitlines()
    methods = public_methods(list_api.rust(options.docs) if options.docs else listed)
    if absent := VARIABLES.keys() - {method.split("::")[0] for method in methods}:
        sys.exit(f"found no method of {', '.join(sorted(absent))}; has the listing changed?")
    excuses = read_excuses((ROOT / "checks/parity.toml").read_text(encoding="utf-8"))
    found = [
        fault
        for binding in options.bindings or BINDINGS
        for fault in faults(binding, BINDINGS[binding](), methods, excuses)
    ]
    if found:
        print(*found, "Wrap each, or give a reason in checks/parity.toml.", sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
