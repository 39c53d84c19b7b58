"""The warnings of each step of a build, which last until that step runs again without them."""

from __future__ import annotations

import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from crossrig_tasks.build.cmake.programs.tree_files import stamp_of

_STATUS = re.compile(r"\[(?:\d+/\d+|[ \d]{3}%)\] (.*)")
_OBJECT = re.compile(r'^Building \w+ object (.+)| -o (?:"([^"]+)"|(\S+)) -c ')
_WARNING = re.compile(r"(?!ninja:|g?make[:\[])\S.*?: [Ww]arning(?: [\w#-]+)?: ")
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_MOST_SHOWN = 3


class BuildWarnings:
    """Each is added to a journal as it arrives, so that an interrupted build loses none."""

    def __init__(self, tree: Path) -> None:
        self._tree, self._journal = tree, tree.with_name("warnings.jsonl")
        self._steps: dict[str, tuple[int | None, list[str]]] = {}
        """By an object's path, with its date; or by another step's description, with None."""
        self._printed: set[str] = set()
        self._step, self._is_object = "", False
        for line in self._journal.read_bytes().split(b"\n")[:-1] if self._journal.exists() else ():
            self._apply(*json.loads(line))
        self._rewrite()

    def run(self, command: Sequence[str], variables: Mapping[str, str], unsaid: Sequence[str] = ()) -> int:
        """Log a build tool's command and run it, without `unsaid` in the log. Returns its exit status."""
        print("$", shlex.join(command), flush=True)
        # As Ninja does, GNU make then prints all that a step says in one piece.
        variables = {"GNUMAKEFLAGS": "--output-sync=target", **variables}
        with subprocess.Popen(
            [*command, *unsaid], env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        ) as tool:
            for line in tool.stdout or ():
                self._read(_COLOUR.sub("", line.decode(errors="replace")).rstrip())
                sys.stdout.buffer.write(line)
                sys.stdout.buffer.flush()
        return tool.returncode if tool.returncode >= 0 else 128 - tool.returncode

    def keep_only_those_of_objects(self) -> None:
        """For when every other step will run again, or is gone."""
        self._steps = {step: found for step, found in self._steps.items() if found[0] is not None}
        self._rewrite()

    def show(self) -> None:
        """The log gets them all. crossrig shows the first few whenever it uses this result."""
        self._rewrite()
        root = os.path.join(os.environ["CROSSRIG_ROOT"], "")
        # A dependency that FetchContent has downloaded is not the user's to mend.
        own = (lines for step, (_, lines) in sorted(self._steps.items()) if "_deps/" not in step.removeprefix(root))
        warnings = list(dict.fromkeys(line for lines in own for line in lines))
        if earlier := [line for line in warnings[_MOST_SHOWN:] if line not in self._printed]:
            print("From earlier builds:", *earlier, sep="\n")
        for line in warnings[:_MOST_SHOWN]:
            print("crossrig warning:", line.replace(root, "").replace(": warning: ", ": ", 1))
        if more := len(warnings[_MOST_SHOWN:]):
            print(f"crossrig warning: and {more} more, in its log.")

    def _read(self, line: str) -> None:
        if status := _STATUS.match(line):
            found = _OBJECT.search(status[1])
            self._step = os.path.normpath(self._tree / found[found.lastindex or 0]) if found else status[1]
            self._is_object = bool(found)
            if self._step in self._steps:
                self._note(None, None)
        elif _WARNING.match(line):
            self._printed.add(line)
            self._note(_date(self._step) if self._is_object else None, line)

    def _note(self, date: int | None, line: str | None) -> None:
        self._apply(self._step, date, line)
        with open(self._journal, "a") as journal:
            journal.write(json.dumps([self._step, date, line]) + "\n")

    def _apply(self, step: str, date: int | None, line: str | None) -> None:
        """No line means that the step has run again."""
        if line is None:
            self._steps.pop(step, None)
        else:
            self._steps.setdefault(step, (date, []))[1].append(line)

    def _rewrite(self) -> None:
        """Without those of objects that have gone, or that something else has compiled since."""
        self._steps = {step: found for step, found in self._steps.items() if found[0] in (None, _date(step) or -1)}
        records = ([step, date, line] for step, (date, lines) in self._steps.items() for line in lines)
        self._journal.write_text("".join(json.dumps(record) + "\n" for record in records))


def _date(path: str) -> int:
    return stamp.modified if (stamp := stamp_of(path)) else 0
