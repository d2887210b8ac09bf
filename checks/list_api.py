"""Prints every name that users can rely on, one to a line.

Usage: list_api.py COMMAND DOCS, with the built `throng` and the output of `cargo doc -p throng`.
"""

import ast
import html
import re
import subprocess
import sys
import xml.etree.ElementTree as ElementTree
from collections.abc import Iterable, Iterator
from pathlib import Path

ROOT = Path(__file__).parent.parent
# Which these hold for changes with the compiler, or is no part of the API.
UNPROMISED = r"\b(BitHash|Freeze|Unsafe|(Ref)?UnwindSafe|Structural|Serialize|Deserialize|Unpin)"
# Private members, and the constructor of `Batch`, which users get from functions.
INTERNAL = r"_[^_]|__init__\(self, options,"


def one_line(text: str) -> str:
    text = " ".join(text.replace("#[non_exhaustive]", "#[non_exhaustive] ").split())
    return re.sub(r",? (?=\))|(?<=\() ", "", text).rstrip(",")


def plain(markup: str) -> str:
    return html.unescape(re.sub(r"<[^>]*>", "", markup.replace("<div", " <div"))).replace("ⓘ", "")


def rust(docs: Path) -> Iterator[str]:
    for page in sorted(docs.glob("*.*.html"), key=lambda page: page.name.split(".")[1]):
        name, text = page.name.split(".")[1], page.read_text(encoding="utf-8")
        text = re.split('id="(?:blanket-implementations|aliased-type)"', text)[0]
        declaration = re.findall(r'item-decl"><code>(.*?)</code></pre>', text, re.S)[0]
        yield one_line(re.split(r"[{;]", plain(declaration))[0])
        variant = ""
        for section, header in re.findall(
            r'id="([^"]*)"(?:(?! id=").)*?(?:class="code-header">|§</a><code>)(.*?)</(?:h\d|code)>',
            text,
            re.S,
        ):
            line = one_line(plain(header))
            if section.startswith("impl-"):
                is_listed = " for " in line and not re.search(UNPROMISED, line)
                yield from [line] if is_listed else []
            elif section.startswith("variant.") and ".field." not in section:
                attribute, _, variant = line.rpartition("] ")
                yield f"{name}::{variant}" + (" { .. }" if attribute else "")
            elif section.startswith("variant."):
                yield f"{name}::{variant}.{line}"
            elif section.startswith("structfield."):
                yield f"{name}.{line}"
            elif line.startswith("pub ") or page.name.startswith("trait."):
                needed = " (required)" if section.startswith("tymethod.") else ""
                yield f"{name}::{line.removeprefix('pub ')}{needed}"


def c() -> Iterator[str]:
    header = (ROOT / "bindings/c/include/throng.h").read_text(encoding="utf-8")
    header = re.sub(r"//.*|^#.*", "", header, flags=re.M)
    yield from re.findall(r"THRONG_\w+ = \d+", header)
    for name, fields in re.findall(r"typedef struct (\w+) \{(.*?)\}", header, re.S):
        for place, field in enumerate(fields.split(";")[:-1]):
            if not field.endswith(" reserved"):
                yield f"{name}[{place}] {one_line(field)}"
    for statement in re.findall(r"[^;{}]*\([^;]*\);|typedef [^;{]*;", header):
        yield one_line(statement)


def signature(function: ast.FunctionDef) -> str:
    """Without annotations, which can be widened."""
    if any(ast.unparse(decorator) == "property" for decorator in function.decorator_list):
        return function.name
    for node in ast.walk(function.args):
        if isinstance(node, ast.arg):
            node.annotation = None
    return f"{function.name}({ast.unparse(function.args)})"


def member(statement: ast.stmt) -> str | None:
    if isinstance(statement, ast.FunctionDef):
        return signature(statement)
    if isinstance(statement, ast.AnnAssign):
        return ast.unparse(statement.target)
    return ast.unparse(statement) if isinstance(statement, ast.Assign) else None


def python(module: str) -> Iterator[str]:
    folder = ROOT / "bindings/python/python"
    definitions = {
        node.name: node
        for source in sorted([*folder.rglob("*.py"), *folder.rglob("*.pyi")])
        for node in ast.parse(source.read_text(encoding="utf-8")).body
        if isinstance(node, ast.ClassDef | ast.FunctionDef)
    }
    front = folder.joinpath(*module.split("."), "__init__.py").read_text(encoding="utf-8")
    for name in ast.literal_eval(re.findall(r"__all__ = (\[.*?\])", front, re.S)[0]):
        node = definitions.get(name)
        if isinstance(node, ast.FunctionDef):
            yield f"{module}.{signature(node)}"
            continue
        yield f"{module}.{name}"
        members = filter(None, map(member, node.body if node else []))
        yield from (f"{module}.{name}.{own}" for own in members if not re.match(INTERNAL, own))


def output(*arguments: str) -> str:
    return subprocess.run(arguments, check=True, capture_output=True, text=True).stdout


def command(program: str) -> Iterator[str]:
    commands = output(program, "--help").split("Commands:")[1].split("\n\n")[0]
    for name in re.findall(r"^  (?!help)(\w+)", commands, re.M):
        yield name
        flags = re.findall(r"^ +(?:-\w, )?(--[\w-]+)", output(program, name, "--help"), re.M)
        yield from (f"{name} {flag}" for flag in flags if flag != "--help")
    yield from (f"run {line.split()[0]}" for line in output(program, "scenes").splitlines()[1:])


def nodes(program: str) -> Iterator[str]:
    for node in ElementTree.fromstring(output(program, "palette")).iterfind(".//*[@ID]"):
        yield node.attrib["ID"]
        yield from (f"{node.attrib['ID']}.{port.get('name')}" for port in node if port.get("name"))


def source(files: str) -> str:
    return "".join(file.read_text(encoding="utf-8") for file in sorted(ROOT.glob(files)))


def found(pattern: str, files: str) -> list[str]:
    return sorted(set(re.findall(pattern, source(files), re.S)))


def words_in(files: str, lead: str) -> list[str]:
    """The words of the string literals that follow `lead`."""
    literals = found(lead + r'\s*"([^"]*)"', files)
    return sorted(set(re.findall(r"(?<![{\w])[a-z_][a-z_\d]*", " ".join(literals))))


def strings_of(array: str, file: str) -> list[str]:
    return re.findall(r'"(\w+)"', found(rf"const {array}:[^=]*=([^;]*);", file)[0])


def json_keys() -> Iterator[str]:
    """From the source, since a run prints only those that its scene gives cause for."""
    for file in ("summary", "measures", "path", "bake"):
        keys = found(r'"(\w+)"(?=:|\] =)', f"bench-scenes/src/bin/throng/{file}.rs")
        yield from (f"{file}.{key}" for key in keys)
    keys = strings_of("KEYS", "engine/src/formats/message_json.rs")
    yield from (f"message.{key}" for key in keys)


def scene_keys() -> Iterator[str]:
    yield from words_in(
        "engine/src/formats/scene/*.rs", r"(?:with_keys\((?:&format!\()?|KEYS: &str =)"
    )
    yield from found(r'\n    \("(\w+)", \|crowd', "engine/src/formats/scene/crowd.rs")
    # The rows of the tables of a crowd's keys and of the models' parameters.
    yield from found(r"///[^\n]*\n +(\w+): [A-Z][^\n]*;", "engine/src/crowds/keys.rs")
    yield from found(r"///[^\n]*\n +(\w+): [A-Z_]+;", "engine/src/motion/model.rs")


def viewer_flags() -> Iterator[str]:
    flag = r'#\[arg\(long(?: = "(\w+)")?[^\n]*\n +(\w+):'
    for name, field in sorted(re.findall(flag, source("viewer/src/main.rs"))):
        yield "--" + (name or field).replace("_", "-")


def lua_fields() -> list[str]:
    files = (
        "api/functions",
        "api/handlers",
        "api/methods",
        "definitions",
        "leaf",
        "queries",
        "script_value",
    )
    pattern = r'(?<!serial)\("(\w+)", '
    return sorted({name for file in files for name in found(pattern, f"engine/src/lua/{file}.rs")})


def graph_nodes() -> Iterator[str]:
    for file in sorted(ROOT.glob("engine/graphs/src/catalogue/*.nodes")):
        yield from re.findall(r"^[\w,]+ (\w+) \|", file.read_text(encoding="utf-8"), re.M)


def main() -> None:
    program, docs = sys.argv[1:]
    controls = "engine/src/behaviour/controls.rs"
    parts: dict[str, Iterable[str]] = {
        "rust": rust(Path(docs)),
        "c": c(),
        "python": [*python("throng"), *python("throng.envs")],
        "python event detail": found(
            r"(?<=, )(?!description)(\w+) = ", "bindings/python/src/events.rs"
        ),
        "command": command(program),
        "viewer": viewer_flags(),
        "json": json_keys(),
        "scene key": scene_keys(),
        "table column": strings_of("COLUMNS", "engine/src/formats/agents_csv/mod.rs"),
        "node": nodes(program),
        "standard node": found(r'(?:standard|switch|retry)\(\s*"(\w+)"', controls),
        "lua function": words_in("engine/src/lua/call.rs", "FUNCTIONS: &str ="),
        "lua method": words_in("engine/src/lua/call.rs", "METHODS: &str ="),
        "lua occasion": words_in("engine/src/lua/definitions.rs", "OCCASIONS: &str ="),
        "lua field": lua_fields(),
        "graph node": graph_nodes(),
    }
    for part, lines in parts.items():
        listed = sorted(set(lines))
        if not listed:
            sys.exit(f"found no {part}; has its layout changed?")
        print("\n".join(f"{part}: {line}" for line in listed))


if __name__ == "__main__":
    main()
