"""Sample the Python functions of a command and all that it starts with py-spy."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from crossrig_tasks.benchmark.profile.programs.symbols import from_root
from crossrig_tasks.program_api.profiles import Frame, StackSample, refuse_profile, report_profile
from crossrig_tasks.program_api.subprocesses import wrapped_command

_OPTIONS = ("--rate=1999", "--subprocesses", "--function", "--full-filenames", "--format=speedscope")
_INSTALLED = re.compile(r".*/(?:site-packages|dist-packages|lib/python3\.\d+t?)/")
_INLINED = ("<listcomp>", "<dictcomp>", "<setcomp>", "<genexpr>")
"""Their cost is the function's that holds them."""


def stacks_of(recorded: Any) -> Counter[tuple[Frame, ...]]:
    """`recorded` is in speedscope's format."""
    frames = [_frame(one["name"], one.get("file") or "") for one in recorded["shared"]["frames"]]
    stacks: Counter[tuple[Frame, ...]] = Counter()
    for thread in recorded["profiles"]:
        for places in thread["samples"]:
            stack = [frames[at] for at in places if frames[at].file]  # A process is a frame too, and has no file.
            while len(stack) > 1 and stack[-1].name.endswith(_INLINED) and stack[-1].file == stack[-2].file:
                stack.pop()
            stacks.update([tuple(stack)] if stack else ())
    return stacks


def _frame(name: str, path: str) -> Frame:
    file = path and from_root(_INSTALLED.sub("", path))
    return Frame(name, file, scope=file)


def main() -> None:
    _, command = wrapped_command()
    py_spy = shutil.which("py-spy", path=os.pathsep.join([os.environ["PATH"], os.path.dirname(sys.executable)]))
    if not py_spy:
        refuse_profile('py-spy is not where the task runs: pip install "crossrig[profile]", or add it to the image')
    recorded, said = (Path(os.environ["TMPDIR"], f"py-spy.{ending}") for ending in ("json", "txt"))
    # So that what py-spy prints is kept apart from what the command does.
    outer, inner = 'exec "$@" 3>&1 4>&2 >"$0" 2>&1', 'exec "$@" >&3 2>&4 3>&- 4>&-'
    recording = [py_spy, "record", *_OPTIONS, f"--output={recorded}", "--", "sh", "-c", inner, "sh", *command]
    subprocess.run(["sh", "-c", outer, said, *recording])
    if not recorded.exists():
        text = " ".join(said.read_text(errors="replace").split())
        if re.search(r"[Pp]ermission|not permitted|root", text):
            refuse_profile("py-spy may not read the process. Allow it with: sudo sysctl kernel.yama.ptrace_scope=1")
        refuse_profile(f"py-spy found no Python to sample, so try --profiler perf. It said: {text[:300]}")
    report_profile(StackSample(*one) for one in stacks_of(json.loads(recorded.read_bytes())).items())


if __name__ == "__main__":
    main()
