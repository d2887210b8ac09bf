"""A measure's digest changes with all that it computes by, and with nothing else."""

import importlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

import throng
from throng._sweep.measures import pack_measures

HELPERS = """
import functools
FACTOR = 11

@functools.cache
def cached():
    return 12

def even(n):
    return n == 0 or odd(n - 1)

def odd(n):
    return n != 0 and even(n - 1) and 13
"""
LATE = "def term():\n    return 14\n"
STUDY = """
import collections, contextlib, dataclasses, enum, functools, re
import numpy as np
import helpers
from helpers import cached

WORDS = {"north", "south", "east", "west"}
WEIGHTS = np.array([21.0, 1.0])
PATTERN = re.compile("a22")
Pair = collections.namedtuple("Pair", "a b")

class Kind(enum.Enum):
    FIRST = 23

@dataclasses.dataclass
class Scale:
    by: int = 24

    @property
    def twice(self):
        return self.by * 25

    def __call__(self):
        return self.twice

@contextlib.contextmanager
def offset():
    yield 26

def adding(term):
    return lambda number: number + term

add, scale = adding(27), Scale()

def total(simulation, extra, default=28):
    import late
    with offset() as start:
        own = start + sum(29 for word in WORDS if word in {"east", "aloft"}) + WEIGHTS.sum()
    own += len(PATTERN.pattern) + Kind.FIRST.value + scale() + Pair(1, 2).a + extra + default
    return add(own + helpers.FACTOR + cached() + helpers.even(2) + late.term())

measure = functools.partial(total, extra=30)
"""
FILES = {"helpers": HELPERS, "late": LATE, "study": STUDY}


@pytest.fixture
def load(monkeypatch):
    """Writes the modules with one text replaced, and imports their measure anew."""
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def load(old="", new=""):
        for name, text in FILES.items():
            Path(f"{name}.py").write_text(text.replace(old, new))
            sys.modules.pop(name, None)
        importlib.invalidate_caches()
        return {"total": importlib.import_module("study").measure}

    yield load
    for name in FILES:
        sys.modules.pop(name, None)


@pytest.mark.parametrize("old", [*map(str, [11, 12, 13, 14, *range(21, 31)]), "north", "aloft"])
def test_any_constant_that_it_reaches_changes_the_digest(load, old):
    before = pack_measures(load()).digest
    assert pack_measures(load(old, "99")).digest != before


def test_comments_and_lines_do_not(load):
    before = pack_measures(load()).digest
    assert pack_measures(load("\ndef ", "\n# A comment.\n\ndef ")).digest == before


@pytest.mark.parametrize("hash_seed", ["1", "2"])
def test_another_process_gets_the_same_digest(load, hash_seed):
    here = pack_measures(load()).digest
    program = """import study, throng._sweep.measures as measures
print(measures.pack_measures({"total": study.measure}).digest)"""
    environment = os.environ | {"PYTHONHASHSEED": hash_seed}
    there = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert there.strip() == here


def test_workers_run_the_code_that_was_imported_and_not_what_the_file_has_become(load):
    measures = load()
    Path("study.py").write_text(STUDY.replace("27", "1000"))
    Path("helpers.py").write_text(HELPERS.replace("11", "1000"))
    table = throng.sweep("open", {"agents": [1]}, steps=0, measures=measures)
    assert table.total.tolist() == [measures["total"](None)]
