"""A digest of a function and all that it uses, which is equal from one process to the next.

A pickle will not do: it has only the name of an imported function, and differs with line numbers,
the order of sets and which texts are interned.
"""

import contextlib
import copyreg
import dis
import enum
import functools
import hashlib
import importlib
import site
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType

# Python's bookkeeping in a class, which says nothing of what it does.
_CLASS_NOTES = {
    "__dataclass_fields__",
    "__dataclass_params__",
    "__dict__",
    "__firstlineno__",
    "__module__",
    "__orig_bases__",
    "__slotnames__",
    "__weakref__",
    "_abc_impl",
}


class Fingerprint:
    """Follows the user's own code wherever it leads. A library counts by its name and version."""

    def __init__(self, value: object) -> None:
        self.modules: set[ModuleType] = set()
        """The user's own modules that were met."""
        self._open: list[int] = []
        self._numbers: dict[object, int] = {}
        """The index of each piece of code that was met, so that it is followed only once."""
        self.digest = self._of(value).hex()

    def _of(self, value: object) -> bytes:
        is_code = isinstance(value, FunctionType | ModuleType | type)
        if isinstance(value, bytes) and type(value) is bytes:
            content = b"bytes " + value
        elif value is None or type(value) in (bool, int, float, complex, str):
            content = ascii(value).encode()
        elif is_code and value in self._numbers:
            content = f"code {self._numbers[value]}".encode()
        elif id(value) in self._open:
            content = f"cycle {self._open[::-1].index(id(value))}".encode()
        else:
            if is_code:
                self._numbers[value] = len(self._numbers)
            self._open.append(id(value))
            content = type(value).__name__.encode() + b"".join(map(self._of, self._parts(value)))
            self._open.pop()
        return hashlib.sha256(content).digest()

    def _parts(self, value: object) -> Iterator[object]:
        if isinstance(value, list | tuple) and type(value) in (list, tuple):
            yield from value
        elif isinstance(value, set | frozenset) and type(value) in (set, frozenset):
            yield from sorted(map(self._of, value))
        elif isinstance(value, dict | MappingProxyType) and type(value) in (dict, MappingProxyType):
            yield from value.items()
        elif isinstance(value, CodeType):
            yield from (value.co_code, value.co_consts, value.co_names, value.co_varnames)
            yield value.co_exceptiontable
        elif isinstance(value, ModuleType):
            yield from self._module(value)
        elif isinstance(value, FunctionType):
            yield from self._function(value)
        elif isinstance(value, type):
            yield from self._class(value)
        elif isinstance(value, property):
            yield value.fget
        elif isinstance(value, functools.cached_property):
            yield value.func
        elif isinstance(value, staticmethod | classmethod):
            yield value.__func__
        else:
            yield from self._instance(value)

    def _is_own(self, name: str | None) -> bool:
        module = sys.modules.get(name or "")
        if module is None or name == "__main__":
            return True
        if is_own := _is_source_of_user(getattr(module, "__file__", None)):
            self.modules.add(module)
        return is_own

    def _module(self, module: ModuleType) -> Iterator[object]:
        if self._is_own(module.__name__):
            yield {name: item for name, item in vars(module).items() if not name.startswith("__")}
        else:
            yield _library(module.__name__)

    def _function(self, function: FunctionType) -> Iterator[object]:
        # A library's decorator may have given its wrapper the user's module, and the reverse.
        self._is_own(function.__module__)
        home = function.__globals__.get("__name__")
        if self._is_own(home):
            yield function.__code__
            yield from _globals_of(function.__code__, function.__globals__)
        else:
            yield _library(str(home)), function.__qualname__
            if "<locals>" not in function.__code__.co_qualname or not self._wraps_own(function):
                return
        yield function.__defaults__, function.__kwdefaults__, vars(function)
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):
                yield cell.cell_contents

    def _wraps_own(self, function: FunctionType) -> bool:
        """Whether a library made the function for the user, and not as part of its own API."""
        module = sys.modules.get(function.__module__)
        is_exported = getattr(module, function.__name__, None) is function
        return self._is_own(function.__module__) or not is_exported

    def _class(self, kind: type) -> Iterator[object]:
        yield kind.__qualname__
        if not self._is_own(kind.__module__):
            yield _library(kind.__module__)
            return
        yield kind.__bases__
        members = {name: item for name, item in vars(kind).items() if name not in _CLASS_NOTES}
        if issubclass(kind, enum.Enum):
            yield [(member.name, member.value) for member in kind]
            members = {name: item for name, item in members.items() if not name.startswith("_")}
        yield members

    def _instance(self, value: object) -> Iterator[object]:
        """Describes an instance by the parts that pickling would rebuild it from."""
        reduce = copyreg.dispatch_table.get(type(value))
        recipe = reduce(value) if reduce else value.__reduce_ex__(4)
        if not isinstance(recipe, str):
            yield from (list(part) if isinstance(part, Iterator) else part for part in recipe)
            return
        # It pickles by name, as a built-in function or a cached one does.
        home = getattr(value, "__module__", None) or type(value).__module__
        yield recipe, getattr(value, "__wrapped__", None) if self._is_own(home) else _library(home)


def _globals_of(code: CodeType, namespace: dict[str, object]) -> Iterator[object]:
    """The globals that `code` reads, and the modules that it imports."""
    module = ""
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in namespace:
            yield namespace[step.argval]
        elif step.opname in ("IMPORT_NAME", "IMPORT_FROM"):
            module = step.argval if step.opname == "IMPORT_NAME" else module
            name = module if step.opname == "IMPORT_NAME" else f"{module}.{step.argval}"
            package = namespace.get("__package__")
            for candidate in [name, *([f"{package}.{name}".replace("..", ".")] if package else [])]:
                # It may be no module, or one that only the cluster has.
                with contextlib.suppress(ImportError, ValueError, TypeError):
                    yield importlib.import_module(candidate)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals_of(constant, namespace)


def _library(module: str) -> str:
    package = sys.modules.get(module.partition(".")[0])
    return f"{module} {getattr(package, '__version__', '')}"


@functools.cache
def _is_source_of_user(file: str | None) -> bool:
    if file is None or not file.endswith(".py"):
        return False
    libraries = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    folders = [Path(__file__).parents[1], *map(Path, libraries)]
    path = Path(file).resolve()
    is_installed = "site-packages" in path.parts
    return not is_installed and not any(path.is_relative_to(home.resolve()) for home in folders)
