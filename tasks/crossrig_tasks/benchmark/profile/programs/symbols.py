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
PAGE = 4096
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
    place: int = 0
    """Where in its page it starts, which is the same wherever it is loaded. It tells static namesakes apart."""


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

    def function_at(self, offset: int) -> Symbol | None:
        """`offset` is from the start of the file."""
        for start, address, size in self._segments:
            if start <= offset < start + size and (at := bisect.bisect(self._starts, address + offset - start)):
                found = self._functions[at - 1]
                return found if address + offset - start < found.address + found.size else None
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


def source_files(path: str, addresses: Collection[int]) -> dict[int, str]:
    """For those of the functions at these addresses that have debug information."""
    listing = _output(["addr2line", "--addresses", "--inlines", "-e", path], map(hex, addresses)) if addresses else ""
    # A function may start with code that was inlined. Its own line comes last.
    places = [part.splitlines()[-1].rpartition(":") for part in re.split(r"^0x\w+\n", listing, flags=re.M)[1:]]
    return {at: from_root(file) for at, (file, _, line) in zip(addresses, places) if line[:1] not in "?0"}  # noqa: B905


def frames_of(costs: Mapping[Function, float]) -> dict[Function, Frame]:
    """`costs` has every function, with its own cost."""
    least, frames = _LEAST_SHARE * sum(costs.values()), dict[Function, Frame]()
    for library in {one.library for one in costs}:
        frames |= _frames_in(library, {one: cost >= least for one, cost in costs.items() if one.library == library})
    return frames


def _frames_in(library: str, is_costly: Mapping[Function, bool]) -> dict[Function, Frame]:
    objects, own_name = objects_in(library) if os.path.isfile(library) else [], os.path.basename(library)
    names, starts = demangled({one.symbol for one in is_costly if one.symbol}), dict[str, dict[int, int]]()
    for symbol in (symbol for elf in objects for symbol in elf.all_symbols if symbol.name in names):
        starts.setdefault(symbol.name, {})[symbol.address % PAGE] = symbol.address
    namesakes = {name for name, its in starts.items() if len(its) > 1}
    wanted = (one for one, costly in is_costly.items() if costly or one.symbol in namesakes)
    addresses = {one: at for one in wanted if (at := starts.get(one.symbol or "", {}).get(one.place))}
    sources = source_files(library, set(addresses.values()))
    is_stripped = not any(section.name == ".symtab" for elf in objects for section in elf.sections.values())
    unnamed = Frame(own_name, detail=STRIPPED if is_stripped else "code outside its functions, such as stubs for calls")

    def frame(one: Function) -> Frame:
        if not one.symbol:
            return unnamed if objects else Frame("(generated code)")
        file = sources.get(addresses.get(one, 0), own_name)
        return Frame(
            names.get(one.symbol, one.symbol), file, file if one.symbol in namesakes and file != own_name else ""
        )

    return {one: frame(one) for one in is_costly}


def from_root(path: str) -> str:
    return os.path.normpath(path).removeprefix(os.environ["CROSSRIG_ROOT"] + "/")


def _output(command: list[str], lines: Iterable[str] = ()) -> str:
    given, variables = "".join(f"{line}\n" for line in lines), os.environ | {"LC_ALL": "C"}
    return subprocess.run(command, input=given, env=variables, capture_output=True, errors="replace").stdout
