"""A source checkout compiles what has changed, and nothing else."""

import os
import subprocess
import sys

import pytest

from tests.samples import needs_compiler

pytestmark = needs_compiler

PROGRAM = """
import sys
from shannoncode.runtime.kernel import kernel
from step import step

@kernel
def twice(x: int) -> int:
    return step(step(x))

print(twice(1), "numba" in sys.modules)
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SHANNONCODE_BUILD_DIR", str(tmp_path / "built"))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    (tmp_path / "program.py").write_text(PROGRAM)
    (tmp_path / "step.py").write_text("def step(x):\n    return x + 1\n")
    return tmp_path


def start(folder):
    return subprocess.Popen([sys.executable, folder / "program.py"], stdout=subprocess.PIPE, text=True)


def result(process):
    return process.communicate(timeout=120)[0].strip()


def test_numba_is_imported_only_when_the_code_has_changed(folder):
    at_once = [start(folder), start(folder)]
    assert {result(process)[0] for process in at_once} == {"3"}
    (folder / "step.py").write_text("# A remark.\ndef step(x):\n    return x + 1\n")
    assert result(start(folder)) == "3 False"
    (folder / "step.py").write_text("def step(x):\n    return x + 2\n")
    assert result(start(folder)) == "5 True"


MODULE = '''
import functools, math, types
from typing import NamedTuple
from shannoncode.runtime.scalars import I64, U8
from shannoncode.runtime.spans import Out, Span, Table
from shannoncode.runtime.structs import Struct, field
from shannoncode.runtime.lanes import Lanes
from shannoncode.runtime.vectors import splat

SIZE, UNUSED, WEIGHTS, KIND = 10, 11, {"a": [12]}, Lanes(I64, 4)
other = types.ModuleType("other")
other.LIMIT = 13

class Pair(NamedTuple):
    low: int
    high: int

class Room(Struct):
    cells = field(U8, 16)

@functools.cache
def weight(scale=14):
    return WEIGHTS["a"][0] * scale

def values(count):
    return lambda: [weight() for _ in range(count)]

TABLE = Table(U8, values(15))

def helper(pair):
    """Its docstring."""
    return pair.low * SIZE + math.floor(0.5)

def root(data: Span[U8], room: Out[Room]) -> int:
    return helper(Pair(data[0], TABLE[1])) + other.LIMIT + splat(KIND, 1)[0]
'''


def fingerprint_of(text, name="sample"):
    from shannoncode.compiler.driver.fingerprint import fingerprint

    scope = {"__name__": name}
    exec(compile(text, f"{name}.py", "exec"), scope)
    return fingerprint(scope["root"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *((str(number), "99") for number in (10, 12, 13, 14, 15, 16)),
        ("Lanes(I64", "Lanes(U8"),
        ("Table(U8", "Table(I64"),
        ("Span[U8]", "Span[I64]"),
        ("Span[U8]", "Out[U8]"),
        ("-> int", "-> float"),
        ("floor", "ceil"),
        ("low * SIZE", "low + SIZE"),
        ("low: int\n    high: int", "high: int\n    low: int"),
        ("high: int", "high: float"),
        ("def root", "helper.outlined = True\ndef root"),
    ],
)
def test_the_fingerprint_follows_all_that_a_kernel_reaches(old, new):
    assert fingerprint_of(MODULE.replace(old, new)) != fingerprint_of(MODULE)


def test_the_fingerprint_ignores_the_rest():
    reworded = "# Moved.\n\n" + MODULE.replace("11", "99").replace("Its docstring", "Another").replace("pair", "both")
    assert fingerprint_of(reworded, "moved") == fingerprint_of(MODULE)


WHILE_COMPILING = """
import os, signal, threading, time
from shannoncode.compiler.driver import linker
from shannoncode.runtime.kernel import kernel

@kernel
def double(number: int) -> int:
    return 2 * number

def log_as_numba_does(*arguments, link=linker.link):
    import logging
    compiling.set()
    time.sleep(0.3)
    logging.getLogger("compiler")
    link(*arguments)

signal.alarm(100)
compiling, linker.link = threading.Event(), log_as_numba_does
threading.Thread(target=double, args=[1]).start()
compiling.wait()
if not (child := os.fork()):
    signal.alarm(100)
    os._exit(double(2))
print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_waits_for_the_compiler_without_a_deadlock(folder):
    (folder / "program.py").write_text(WHILE_COMPILING)
    assert result(start(folder)) == "4"
