"""Asking Ninja or make for what CMake's file API does not tell: each step's command, and what each compilation read."""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from crossrig_tasks.build.cmake.programs.command_lines import named_paths

OBJECTS = (".o", ".obj", ".gch", ".pch")
_MOST_NAMED = 200
_MAKES_OWN = re.compile(r"cmake_(depends|echo_color|link_script|symlink_\w+|clean\w*\.cmake)\b")
_CUSTOM_TARGET = re.compile(r"(.*/)?CMakeFiles/([^/.]+/)?[^/]+")
"""The output that stands for one. It runs in every build."""


class Steps(NamedTuple):
    """Files are given by absolute path."""

    commands: dict[str, str]
    """The command that makes each file, but for those in `generated`."""
    generated: dict[str, str]
    """The outputs of the custom commands that can be run by themselves, each with its name as a target."""
    before_generated: list[str]
    """What must be built for those, such as a code generator's objects."""
    untracked: list[str]
    """The outputs of the other commands that may read a file without depending on it."""


class Ninja:
    LOGS = (".ninja_log", ".ninja_deps")

    def __init__(self, tree: Path, program: str, config: str | None) -> None:
        """`config` is for a generator that has several."""
        self._tree = tree
        self._ninja = [program, *(["-f", f"build-{config}.ninja"] if config else [])]

    def steps(self, arguments: Sequence[str]) -> Steps:
        """Those that `cmake --build` reaches with these arguments, and those of the objects that are there."""
        parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
        parser.add_argument("--target", "-t", nargs="*", action="extend", default=[])
        reached = self._reached(parser.parse_known_args(arguments)[0].target)
        custom = reached.keys() & map(self._path, self._tool("targets", "rule", "CUSTOM_COMMAND").splitlines())
        edges = json.loads(self._tool("compdb", "-x") or "[]", strict=False)
        commands = {self._path(edge["output"]): edge["command"] for edge in edges if edge["command"]}
        wanted = reached.keys() - custom | {
            path for path in commands if path.endswith(OBJECTS) and os.path.exists(path)
        }
        commands = {path: commands[path] for path in commands.keys() & wanted}
        generated = {path: reached[path] for path in sorted(custom) if not _CUSTOM_TARGET.fullmatch(path)}
        before = commands.keys() & self._reached(generated.values()) if generated else ()
        return Steps(commands, generated, sorted(before), list(self._untracked(commands, generated)))

    def dependencies(self, objects: Collection[str] = ()) -> dict[str, list[str]]:
        """For each object, or at least for these, the files that the compiler has reported, by its names for them."""
        named = [os.path.relpath(path, self._tree) for path in objects] if len(objects) < _MOST_NAMED else []
        blocks = (block.split("\n    ") for block in self._tool("deps", *named).split("\n\n"))
        found = {self._path(first.rpartition(": #deps")[0]): names for first, *names in blocks if names}
        return {path: names for path, names in found.items() if path.endswith(OBJECTS)}

    def forget(self, matches: Callable[[str], bool]) -> None:
        """Ninja runs a command that is not in its log, even if its output is among the sources and looks new."""
        if (log := self._tree / self.LOGS[0]).exists():
            header, *lines = os.fsdecode(log.read_bytes()).splitlines(keepends=True) or [""]
            kept = (line for line in lines if line.count("\t") == 4 and not matches(self._path(line.split("\t")[3])))
            log.write_bytes(os.fsencode("".join([header, *kept])))

    def _untracked(self, commands: dict[str, str], generated: dict[str, str]) -> Iterator[str]:
        """Those that name a generated file, or whose POST_BUILD or PRE_LINK commands name another step's output."""
        for path, command in commands.items():
            events = "".join(command.partition(" cd ")[1:]) if not command.startswith("cd ") else command
            named = generated.keys() & named_paths(command, str(self._tree))
            if named or commands.keys() & named_paths(events, str(self._tree)) - {path}:
                yield path

    def _reached(self, targets: Iterable[str]) -> dict[str, str]:
        names = re.findall(r'^"\w+" \[label="(.*)"\]$', self._tool("graph", *targets), re.MULTILINE)
        return {self._path(name): name for name in names}

    def _tool(self, *arguments: str) -> str:
        """An unknown target gives nothing here, and its error comes from the build."""
        return os.fsdecode(subprocess.run([*self._ninja, "-t", *arguments], cwd=self._tree, capture_output=True).stdout)

    def _path(self, name: str) -> str:
        return os.path.normpath(os.path.join(self._tree, name))


class Make:
    """It has no interface for this, so its files are read. Any other generator has none, and then nothing is kept."""

    SETTINGS = ("flags.make", "compiler_depend.ts")
    """Every object of a target is compiled again if one of these is newer."""

    def __init__(self, tree: Path) -> None:
        self._tree = tree

    def steps(self, arguments: Sequence[str]) -> Steps:
        steps = Steps({}, {}, [], [])
        for makefile in self._tree.rglob("CMakeFiles/*.dir/build.make"):
            flags, link = makefile.with_name("flags.make"), makefile.with_name("link.txt")
            steps.commands[str(link)] = _text(link)
            for name, recipe in re.findall(r"^([^\s#].*?):.*\n((?:\t.*\n)+)", _text(makefile), re.MULTILINE):
                path = self._path(name.replace("\\ ", " "))
                command = "\n".join(line for line in recipe.splitlines() if not _MAKES_OWN.search(line))
                if name.endswith(OBJECTS):
                    steps.commands[path] = f"{command}\n{_text(flags)}"
                if command and not _CUSTOM_TARGET.fullmatch(name):
                    steps.untracked.append(path)
        return steps

    def dependencies(self, objects: Collection[str] = ()) -> dict[str, list[str]]:
        found = {}
        for listing in self._tree.rglob("CMakeFiles/*.dir/DependInfo.cmake"):
            for output, depfile in re.findall(r'"([^"]+)" "gcc" "([^"]+\.d)"', _text(listing)):
                if objects and self._path(output) not in objects:
                    continue
                words = re.findall(r"(?:\\.|[^\s\\])+", _text(self._tree / depfile).partition(": ")[2])
                if words and output.endswith(OBJECTS):
                    found[self._path(output)] = [re.sub(r"\\([ #])", r"\1", word).replace("$$", "$") for word in words]
        return found

    def forget(self, matches: Callable[[str], bool]) -> None:
        """It keeps no log."""

    def _path(self, name: str) -> str:
        return os.path.normpath(os.path.join(self._tree, name))


def _text(path: Path) -> str:
    return os.fsdecode(path.read_bytes()) if path.exists() else ""
