"""Looking for signs that a build with `portable: true` has depended on this machine's CPU."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from crossrig.api import Task, printable, write_atomically
from crossrig_tasks.program_api.portability import CHECKED, NATIVE_FLAG, NOT_PORTABLE, cpu_query, native_flag

_SEE_ALL_COMMANDS = ("cmake", "meson")
"""Their programs report the flags that are really used, so an option that is turned off does not count."""
_NOT_BUILT_FROM = (".md", ".rst", ".adoc", ".html", ".1", ".info", "/tasks.yaml", "/registry.yaml")
_BUILD_SCRIPT = re.compile(
    r"/((GNU)?[Mm]akefile[^/]*|configure|build\.rs|setup\.py|[^/]+\.(sh|bash|mk|mak|bzl|m4|ac))$"
)
"""Any other source may well ask about the CPU, but only when the program that is built from it runs."""
_OWN_PROGRAMS = f"{Path(__file__).parents[1]}/"
"""They name the flags in order to look for them."""
_LARGEST_SCRIPT = 4 << 20
_REMEMBERED = ".not-portable"


def cpu_uses(
    task: Task,
    root: Path,
    inputs: Collection[str],
    tools: Collection[str],
    variables: Mapping[str, str],
    log: str | None,
    scratch: str | None,
) -> Iterator[str]:
    checked, printed = _in_log(root / log) if log else ([], [])
    # The step that printed it does not run again while its results are kept.
    remembered = root / scratch / _REMEMBERED if scratch else None
    if remembered and printed:
        write_atomically(remembered, printed[0].encode())
    settings = {f"${name}": value for name, value in variables.items()}
    for subject, text in (settings | {"its command": "\n".join([task.prelude, *task.argv])}).items():
        if sign := native_flag(os.fsencode(text)) or cpu_query(os.fsencode(text)):
            yield f"{sign} is in {subject}"
    yield from checked[:1] or printed[:1]
    # A compiler may be a script that adds flags, which no build's commands show.
    programs = [path for path in tools if not path.startswith(_OWN_PROGRAMS)]
    for path in programs if task.uses in _SEE_ALL_COMMANDS else [*programs, *inputs]:
        if not f"/{path}".endswith(_NOT_BUILT_FROM):
            content = _script(root / path)
            if sign := native_flag(content) or (_BUILD_SCRIPT.search(f"/{path}") and cpu_query(content)):
                yield f"{sign} is in {printable(path)}"
    if remembered and remembered.is_file():
        earlier = printable(remembered.read_text(errors="replace"))
        yield f"{earlier}, in an earlier build. If that has changed, delete {scratch}"


def _in_log(path: Path) -> tuple[list[str], list[str]]:
    """The findings of the task type's own checks, and the signs that the build has printed."""
    checked: list[str] = []
    printed: list[str] = []
    own, marker = CHECKED.encode(), NOT_PORTABLE.encode()
    with open(path, "rb") as log:
        for line in log:
            if line.startswith((own, marker)):
                reason = line.partition(b": ")[2].decode(errors="replace").strip().rstrip(".")
                (checked if line.startswith(own) else printed).append(printable(reason))
            elif not printed and (found := NATIVE_FLAG.search(line)):
                printed.append(f"{found[0].decode()} is in its log")
    return checked, printed


def _script(path: Path) -> bytes:
    """Nothing for a folder or a binary file."""
    if not path.is_file():
        return b""
    with open(path, "rb") as stream:
        start = stream.read(512)
        return b"" if b"\0" in start else start + stream.read(_LARGEST_SCRIPT)
