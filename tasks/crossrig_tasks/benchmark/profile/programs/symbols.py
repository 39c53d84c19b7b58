"""The sections, symbols and source files of an ELF file, from binutils. They read those of any architecture."""

from __future__ import annotations

import bisect
import functools
import os
import re
import shutil
import subprocess
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from crossrig_tasks.program_api.profiles import Frame, refuse_profile

STRIPPED = "it has no symbols here. For names, do not strip it, or install its debug package"
_TOOLS = ("readelf", "c++filt", "addr2line")
_SECTION = re.compile(r"^ +\[ *(\d+)\] (\S+) +(\S+) +[0-9a-f]+ [0-9a-f]+ ([0-9a-f]+)", re.M)
_SEGMENT = re.compile(r"^ +LOAD +(\w+) (\w+) \w+ (\w+)", re.M)
_SYMBOL = re.compile(
    r"^ *\d+: ([0-9a-f]+) +(\w+) (FUNC|IFUNC|OBJECT|TLS) +\w+ +\w+(?: \[.*?\])? +(\d+) ([^@\s]+)", re.M
)
_CLONE = re.compile(r"(\.(constprop|isra|part|cold|llvm|lto_priv|__uniq|localalias|\d+))+$")
"""What compilers add to the name of a copy or a part of a function. It changes from build to build."""
_LEAST_SHARE = 0.001
"""Source files are slow to find, so they are left out for what costs less than this."""


class Symbol(NamedTuple):
    address: int
    size: int
    name: str
    section: int
    is_function: bool


class Section(NamedTuple):
    name: str
    size: int
    """In the file."""


class Function(NamedTuple):
    """As a profiler names it."""

    library: str
    symbol: str | None


class ElfObject:
    def __init__(self, listing: str) -> None:
        """`listing` is readelf's."""
        self.sections = {
            int(number): Section(name, 0 if kind == "NOBITS" else int(size, 16))
            for number, name, kind, size in _SECTION.findall(listing)
        }
        self._segments = [[int(number, 16) for number in found] for found in _SEGMENT.findall(listing)]
        self.all_symbols = [
            Symbol(int(address, 16), int(size, 0), name, int(section), kind.endswith("FUNC"))
            for address, size, kind, section, name in _SYMBOL.findall(listing)
        ]
        by_preference = sorted(self.all_symbols, key=lambda one: (-len(one.name), one.name))
        self.symbols = sorted({(one.section, one.address): one for one in by_preference if one.size}.values())
        """By address, without aliases."""
        self._functions = [one for one in self.symbols if one.is_function]
        self._starts = [one.address for one in self._functions]

    def function_at(self, offset: int) -> str | None:
        """`offset` is from the start of the file."""
        for start, address, size in self._segments:
            if start <= offset < start + size and (at := bisect.bisect(self._starts, address + offset - start)):
                found = self._functions[at - 1]
                return found.name if address + offset - start < found.address + found.size else None
        return None


def require_binutils() -> None:
    if not all(map(shutil.which, _TOOLS)):
        refuse_profile("Names come from binutils, which is not where the task runs: sudo apt install binutils")


@functools.cache
def objects_in(path: str) -> list[ElfObject]:
    """One, or for an archive one for each member."""
    listing = _output(["readelf", "--wide", "--sections", "--segments", "--symbols", path])
    return [ElfObject(part) for part in re.split(r"^File: .*", listing, flags=re.M) if part.strip()]


def demangled(symbols: Collection[str]) -> dict[str, str]:
    """Without parameters and hashes, so that a function has one name in every build."""
    plain = (_CLONE.sub("", symbol) for symbol in symbols)
    return dict(zip(symbols, _output(["c++filt", "--no-params", "--no-verbose"], plain).splitlines()))  # noqa: B905


def source_files(path: str, symbols: Collection[str]) -> dict[str, str]:
    """For those of these functions that have debug information."""
    found = {one.name: one.address for elf in objects_in(path) for one in elf.all_symbols if one.name in symbols}
    listing = _output(["addr2line", "--addresses", "--inlines", "-e", path], map(hex, found.values())) if found else ""
    # A function may start with code that was inlined. Its own line comes last.
    places = [part.splitlines()[-1].rpartition(":") for part in re.split(r"^0x\w+\n", listing, flags=re.M)[1:]]
    return {name: from_root(file) for name, (file, _, line) in zip(found, places) if line[:1] not in "?0"}  # noqa: B905


def frames_of(costs: Mapping[Function, float]) -> dict[Function, Frame]:
    """`costs` has every function, with its own cost."""
    names = demangled({one.symbol for one in costs if one.symbol})
    least, wanted = _LEAST_SHARE * sum(costs.values()), dict[str, set[str]]()
    for one, cost in costs.items():
        if one.symbol and cost >= least and os.path.isfile(one.library):
            wanted.setdefault(one.library, set()).add(one.symbol)
    sources = {library: source_files(library, symbols) for library, symbols in wanted.items()}

    def frame(library: str, symbol: str | None) -> Frame:
        name = os.path.basename(library)
        if symbol:
            return Frame(names.get(symbol, symbol), sources.get(library, {}).get(symbol, name))
        return Frame(name, detail=STRIPPED) if os.path.isfile(library) else Frame("(generated code)")

    return {one: frame(*one) for one in costs}


def from_root(path: str) -> str:
    return os.path.normpath(path).removeprefix(os.environ["CROSSRIG_ROOT"] + "/")


def _output(command: list[str], lines: Iterable[str] = ()) -> str:
    given, variables = "".join(f"{line}\n" for line in lines), os.environ | {"LC_ALL": "C"}
    return subprocess.run(command, input=given, env=variables, capture_output=True, errors="replace").stdout
