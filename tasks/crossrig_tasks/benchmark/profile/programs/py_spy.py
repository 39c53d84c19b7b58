"""Sample the Python functions of a command and all that it starts with py-spy."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from crossrig_tasks.benchmark.profile.programs.symbols import from_root
from crossrig_tasks.program_api.elf import is_elf
from crossrig_tasks.program_api.measuring.thread_states import can_sample, thread_states
from crossrig_tasks.program_api.profiles import Frame, StackSample, refuse_profile, report_profile
from crossrig_tasks.program_api.subprocesses import wrapped_command

_OPTIONS = ("--rate=1999", "--subprocesses", "--function", "--full-filenames", "--format=speedscope")
_INSTALLED = re.compile(r".*/(?:site-packages|dist-packages|lib/python3\.\d+t?)/")
_INLINED = ("<listcomp>", "<dictcomp>", "<setcomp>", "<genexpr>")
"""Their cost is the function's that holds them."""
_PLAIN_COMMAND = re.compile(r"[\w./+-]+( [\w./=:,@+-]+)*")
_PYTHON = "python"
_NOT_PYTHON = "a program that is not Python. --profiler perf looks inside it"
_PAUSE_SECONDS = 0.004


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


def programs_at_work(py_spy: subprocess.Popen[bytes]) -> Counter[str]:
    """Until it ends, how often each program beneath it is seen at work. py-spy sees only those that are Python."""
    seen: Counter[str] = Counter()
    while can_sample() and py_spy.poll() is None:
        for process, state in thread_states(str(py_spy.pid)):
            if state in b"Rt" and process != str(py_spy.pid):  # One that py-spy has stopped was running.
                with suppress(OSError):
                    name = os.path.basename(os.readlink(f"/proc/{process}/exe"))
                    seen[_PYTHON if name.startswith(_PYTHON) else name] += 1
        time.sleep(_PAUSE_SECONDS)
    py_spy.wait()
    return seen


def started_at_once(command: list[str]) -> tuple[list[str], str]:
    """The command and its PATH, without what delays Python's start. py-spy gives up on a process after 0.1 s."""
    path = os.environ["PATH"]
    if (python := shutil.which("python3")) and not is_elf(python) and sys.platform == "linux":  # As pyenv's is not.
        real = subprocess.check_output([python, "-c", "import sys; print(sys.executable, end='')"], text=True)
        path = os.pathsep.join([os.path.dirname(real), path])
    is_plain = command[:2] == ["sh", "-c"] and len(command) == 3 and _PLAIN_COMMAND.fullmatch(command[2])
    return command[2].split() if is_plain else command, path


def main() -> None:
    command, path = started_at_once(wrapped_command()[1])
    py_spy = shutil.which("py-spy", path=os.pathsep.join([path, os.path.dirname(sys.executable)]))
    if not py_spy:
        refuse_profile('py-spy is not where the task runs: pip install "crossrig[profile]", or add it to the image')
    recorded, said = (Path(os.environ["TMPDIR"], f"py-spy.{ending}") for ending in ("json", "txt"))
    # So that what py-spy prints is kept apart from what the command does.
    outer, inner = 'exec "$@" 3>&1 4>&2 >"$0" 2>&1', 'exec "$@" >&3 2>&4 3>&- 4>&-'
    recording = [py_spy, "record", *_OPTIONS, f"--output={recorded}", "--", "sh", "-c", inner, "sh", *command]
    seen = programs_at_work(
        subprocess.Popen(["sh", "-c", outer, str(said), *recording], env=os.environ | {"PATH": path})
    )
    text = " ".join(said.read_text(errors="replace").split())
    if not recorded.exists() and re.search(r"[Pp]ermission|not permitted|root", text):
        refuse_profile("py-spy may not read the process. Allow it with: sudo sysctl kernel.yama.ptrace_scope=1")
    if not (recorded.exists() or seen[_PYTHON]):
        refuse_profile(f"py-spy found no Python to sample, so try --profiler perf. It said: {text[:300]}")
    stacks = stacks_of(json.loads(recorded.read_bytes())) if recorded.exists() else {}
    samples = [StackSample(*one) for one in stacks.items()]
    if in_python := seen.pop(_PYTHON, 0):
        scale = sum(stacks.values()) / in_python
        samples += [StackSample([Frame(name, detail=_NOT_PYTHON)], count * scale) for name, count in seen.items()]
    report_profile(samples)


if __name__ == "__main__":
    main()
