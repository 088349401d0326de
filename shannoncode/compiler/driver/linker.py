"""Objects to a library, with the linkers in Zig's package, which link for every platform from any.

No C runtime is built in, and no SDK is needed: stubs stand for the few functions that kernels take from the system.
"""

import importlib.util
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from shannoncode.compiler.driver import extension, store
from shannoncode.compiler.driver.fingerprint import digest
from shannoncode.compiler.driver.platforms import MACOS, Platform
from shannoncode.compiler.target import Target

_STRING = ["memcpy", "memmove", "memset"]
_MATH = "exp exp2 expm1 log log10 log1p log2 pow sqrt ceil floor rint trunc fmod".split()  # noqa: SIM905
_PYTHON = """
    PyBool_FromLong PyBuffer_Release PyErr_Occurred PyErr_SetString PyEval_RestoreThread PyEval_SaveThread
    PyFloat_AsDouble PyFloat_FromDouble PyList_Append PyLong_AsLongLong PyLong_FromLongLong PyModuleDef_Init
    PyObject_GetBuffer PyObject_IsTrue Py_IncRef
""".split()  # noqa: SIM905
_PYTHON_DATA = ["PyExc_IndexError", "PyExc_TypeError", "PyExc_ValueError", "_Py_NoneStruct"]


def _zig(folder: Path, *words: object) -> None:
    """Run Zig's own program: `python -m ziglang` takes longer to start than a link takes."""
    spec = importlib.util.find_spec("ziglang")
    if not spec or not spec.origin:
        raise ModuleNotFoundError("No module named 'ziglang'", name="ziglang")
    caches = dict.fromkeys(["ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"], str(folder / "zig"))
    command = [str(Path(spec.origin).with_name("zig")), *map(str, words)]
    done = subprocess.run(command, cwd=folder, env=os.environ | caches, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        raise RuntimeError(f"zig {words[0]} failed:\n{done.stderr.decode(errors='replace')}")


def _shared_stub(platform: Platform, soname: str, versions: dict[str, list[str]]) -> str:
    """versions: the functions under each symbol version, or under "" for none."""

    def make(draft: str) -> None:
        folder = Path(draft).parent
        names = [name for group in versions.values() for name in group]
        (folder / "stub.o").write_bytes(extension.stub_object(names, platform))
        script = (f"{version} {{ global: {'; '.join(group)}; }};" for version, group in versions.items())
        (folder / "versions").write_text("\n".join(script))
        _zig(folder, "ld.lld", "-shared", "-soname", soname, "--version-script=versions", "stub.o", "-o", draft)

    return store.made(f"stub_{digest(platform.triple, soname, versions)}.so", make)


def _link_elf(folder: Path, output: Path, platform: Platform) -> None:
    """The library names the C library and the versions of its symbols, as a C compiler's would."""
    if platform.system == "musllinux":
        stubs = {f"libc.musl-{platform.machine}.so.1": {"": _STRING + _MATH}}
    elif platform.machine == "x86_64":
        libc = {"GLIBC_2.2.5": ["memmove", "memset"], "GLIBC_2.14": ["memcpy"]}
        stubs = {"libc.so.6": libc, "libm.so.6": {"GLIBC_2.2.5": _MATH}}
    else:
        stubs = {"libc.so.6": {"GLIBC_2.17": _STRING}, "libm.so.6": {"GLIBC_2.17": _MATH}}
    system = [_shared_stub(platform, *stub) for stub in stubs.items()]
    options = ["-shared", "--hash-style=both", "--eh-frame-hdr", "-z", "now", "-z", "noexecstack"]
    _zig(folder, "ld.lld", *options, "@objects", *system, "-o", output)


def _link_windows(folder: Path, output: Path, platform: Platform) -> None:
    """A function with a large frame touches each page of it in turn, through the system's stack probe."""
    python = f"python3{sys.version_info.minor}t" if platform.free_threaded else "python3"
    imports = {
        python: [*_PYTHON, *(f"{name} DATA" for name in _PYTHON_DATA)],
        "ucrtbase": _STRING + _MATH,
        "ntdll": ["__chkstk"],
    }
    machine = "i386:x86-64" if platform.machine == "x86_64" else "arm64"
    for name, symbols in imports.items():
        (folder / f"{name}.def").write_text("\n".join([f"LIBRARY {name}.dll", "EXPORTS", *symbols, ""]))
        _zig(folder, "dlltool", "-m", machine, "-d", f"{name}.def", "-l", f"{name}.lib")
    options = ["-dll", "-noentry", "-nodefaultlib", "-Brepro", "-alternatename:___chkstk_ms=__chkstk"]
    libraries = [f"{name}.lib" for name in imports]
    _zig(folder, "lld-link", *options, f"-export:{extension.INIT}", "@objects", *libraries, f"-out:{output}")


def _link_macos(folder: Path, output: Path, platform: Platform) -> None:
    """Zig's own linker gives arm64 code the ad-hoc signature without which macOS will not run it."""
    options = ["-dynamic", "-fallow-shlib-undefined", "-fno-compiler-rt", "-fstrip", "--name", "kernels"]
    names = ["-install_name", f"@rpath/{output.name}", f"-femit-bin={output}"]
    _zig(folder, "build-lib", "-target", f"{platform.machine}-macos.{MACOS}", *options, "@objects", *names)


def link(kernels: dict[str, Callable[..., Any]], platform: Platform, tier: str, output: str) -> None:
    """Make a library with these kernels under these names, compiling any that are not in the store."""

    target = Target(platform.triple, tier)
    symbols = {name: store.symbol_of(function, target) for name, function in kernels.items()}
    objects = dict.fromkeys(store.object_of(function, target) for function in kernels.values())
    linker = {"windows": _link_windows, "macos": _link_macos}.get(platform.system, _link_elf)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "module.o").write_bytes(extension.module_object(symbols, platform))
        listed = (f'"{Path(path).as_posix()}"' for path in ["module.o", *objects])  # too many for a command line
        (folder / "objects").write_text("\n".join(listed), encoding="utf-8")
        linked = folder / Path(output).name
        linker(folder, linked, platform)
        Path(output).write_bytes(linked.read_bytes())
