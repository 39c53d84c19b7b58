"""CMake's compile commands, made to stand without its `CMakeFiles` folders, which are not among the outputs."""

from __future__ import annotations

import json
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from crossrig_tasks.build.cmake.programs.command_lines import script_text
from crossrig_tasks.program_api.compile_commands import COMMANDS

_SIGNS = (b"-DCMAKE_INTDIR=", b"/cmake_pch.", b"/Unity/unity_", b".rsp")
_PATH = r'(?:"([^"]*{0})"|([^\s"]*{0}))(?= |$)'
_PRECOMPILED = r" -Xclang -include-pch -Xclang " + _PATH.format(r"/cmake_pch\.[\w.]+")
_PREFIX_HEADER = r" (?:-Xclang -include -Xclang|-include) " + _PATH.format(r"/cmake_pch\.\w+")
_RESPONSE_FILE = r" (?:@|--options-file )" + _PATH.format(r"CMakeFiles/\S+\.rsp")


def exported_commands(tree: Path, config: str | None) -> bytes:
    """A project with no language has none. A generator with several configurations lists those of them all."""
    content = (tree / COMMANDS).read_bytes() if (tree / COMMANDS).exists() else b"[]"
    if not any(sign in content for sign in _SIGNS):
        return content
    entries = json.loads(os.fsdecode(content))
    entries = [one for one in entries if f'-DCMAKE_INTDIR=\\"{config}\\"' in one["command"]] or entries
    return json.dumps([one for entry in entries for one in _standing_alone(entry)], indent=2).encode()


def _standing_alone(entry: dict[str, str]) -> Iterator[dict[str, str]]:
    """A precompiled header gives way to the headers in it, and a unity build's file to its sources."""

    def text_of(found: re.Match[str]) -> str:
        return script_text(os.path.join(entry["directory"], found[1] or found[2]))

    def headers_of(found: re.Match[str]) -> str:
        return "".join(f" -include {shlex.quote(name)}" for name in _included(text_of(found)))

    command, file = re.sub(_PRECOMPILED, "", entry["command"]), entry["file"]
    command = re.sub(_PREFIX_HEADER, headers_of, command)
    command = re.sub(_RESPONSE_FILE, lambda found: f" {text_of(found).strip()}", command)
    if "/Unity/unity_" in file:
        for source in _included(script_text(file)):
            yield entry | {"file": source, "command": f"{command.rpartition(' -c ')[0]} -c {shlex.quote(source)}"}
    elif "/cmake_pch." not in file:
        yield entry | {"command": command}


def _included(text: str) -> list[str]:
    return re.findall(r'^#include ["<](.+)[">]$', text, re.MULTILINE)
