"""Fails if imports between the folders of `engine` or of `systems` form a circle.

Each folder or file directly under `src` is one node. A name that `lib.rs` exports counts as its
folder's. A feature's `api` holds its methods of `Simulation`, so it alone may reach up to the
nodes in `ABOVE_FEATURES`; its other imports count like any.

    python3 checks/imports.py [--list] [SRC ...]
"""

import argparse
import graphlib
import re
import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ABOVE_FEATURES = {"command", "simulation", "state"}
COMMENT_OR_TEXT = re.compile(
    r"""//[^\n]*|/\*.*?\*/|\br(\#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'""", re.DOTALL
)
TOKEN = re.compile(r"\w+|::|\S")

# By node, the nodes that it imports, each with a file that does so.
Graph = dict[str, dict[str, Path]]


def tokens_of(file: Path) -> list[str]:
    return [*TOKEN.findall(COMMENT_OR_TEXT.sub(" ", file.read_text(encoding="utf-8"))), ""]


def read_tree(tokens: list[str], at: int) -> tuple[list[list[str]], int]:
    """The paths of the `use` tree or plain path that begins `at`, and where it ends."""
    if tokens[at] == "{":
        paths: list[list[str]] = []
        while tokens[at] != "}":
            at += 1
            if tokens[at] != "}":
                inner, at = read_tree(tokens, at)
                paths += inner
        return paths, at + 1
    if tokens[at + 1] == "::":
        rest, end = read_tree(tokens, at + 2)
        return [[tokens[at], *path] for path in rest], end
    return [[tokens[at]]], at + (3 if tokens[at + 1] == "as" else 1)


def paths_from_root(file: Path, module: list[str]) -> Iterator[list[str]]:
    """Every path in a file that begins with `crate` or `super`, from the crate's root."""
    tokens, at, depth = tokens_of(file), 0, 0
    # The depth of braces at which each enclosing inline module ends.
    inline: list[int] = []
    while tokens[at]:
        if tokens[at] in ("crate", "super") and tokens[at + 1] == "::":
            paths, at = read_tree(tokens, at)
            for path in paths:
                here = [] if path[0] == "crate" else module + ["inline"] * len(inline)
                ups = path.count("super")
                yield here[: len(here) - ups] + path[max(ups, 1) :]
            continue
        if tokens[at] == "{":
            inline += [depth] if tokens[at - 2] == "mod" else []
            depth += 1
        elif tokens[at] == "}":
            depth -= 1
            inline = [start for start in inline if start < depth]
        at += 1


def exports(lib: Path) -> dict[str, str]:
    """The node of each name that `lib.rs` exports."""
    tokens = tokens_of(lib)
    trees = (read_tree(tokens, at + 1)[0] for at, token in enumerate(tokens) if token == "use")
    nodes: dict[str, str] = {}
    for path in (path[path[0] == "crate" :] for tree in trees for path in tree):
        names = [path[-1]]
        if path[-1] == "*":
            text = lib.parent.joinpath(*path[:-1]).with_suffix(".rs").read_text(encoding="utf-8")
            names = re.findall(r"^pub \w+ (\w+)", text, re.MULTILINE)
        nodes |= dict.fromkeys(names, path[0])
    return nodes


def read_graph(source: Path) -> Graph:
    exported = exports(source / "lib.rs")
    graph: Graph = {entry.stem: {} for entry in source.iterdir() if entry.name != "lib.rs"}
    for file in sorted(set(source.rglob("*.rs")) - {source / "lib.rs"}):
        module = [part for part in file.relative_to(source).with_suffix("").parts if part != "mod"]
        for path in paths_from_root(file, module):
            # `crate::*` imports everything.
            names = list(exported.values()) if path[0] == "*" else [exported.get(path[0], path[0])]
            for target in names:
                is_api_call = module[1:2] == ["api"] and target in ABOVE_FEATURES
                if target in graph and target != module[0] and not is_api_call:
                    graph[module[0]].setdefault(target, file)
    return graph


def find_circle(graph: Graph) -> list[str]:
    """A line for each step of some circle; none if there is no circle."""
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        nodes = error.args[1][::-1]
        return [f"{a} imports {b}, in {graph[a][b]}" for a, b in pairwise(nodes)]
    return []


def main() -> int:
    parser = argparse.ArgumentParser(description="Looks for circles of imports between folders.")
    parser.add_argument("--list", action="store_true", help="print what each folder imports")
    parser.add_argument("sources", nargs="*", type=Path, help="the `src` folders of crates")
    options = parser.parse_args()
    for source in options.sources or [ROOT / "engine/src", ROOT / "systems/src"]:
        graph = read_graph(source)
        if circle := find_circle(graph):
            print("These imports form a circle:", *circle, sep="\n  ", file=sys.stderr)
            return 1
        for node in graphlib.TopologicalSorter(graph).static_order() if options.list else []:
            print(f"{node}: {' '.join(sorted(graph[node]))}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
