"""Sample a command and all that it starts with Linux's perf.

Unwinding a stack is costly, and a verdict's cause needs many samples. So most samples record only their function.
Each of those is given the callers of the nearest of the few that have the same function and a whole stack.
"""

from __future__ import annotations

import bisect
import os
import re
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from crossrig_tasks.benchmark.profile.programs.symbols import PAGE, Function, frames_of, require_binutils
from crossrig_tasks.program_api.measuring.usage import end_as
from crossrig_tasks.program_api.profiles import Frame, StackSample, refuse_profile, report_profile
from crossrig_tasks.program_api.subprocesses import wrapped_command

KERNEL = Frame("(kernel)", detail="system calls and page faults")
# The periods are primes, in nanoseconds, so that they keep no step with the program's loops.
_EVENTS = ("cpu-clock/name=leaf,period=100003,call-graph=no/u", "cpu-clock/name=stack,period=3000017/u")
_OPTIONS = ("--quiet", "--no-bpf-event", "--no-buildid", "--no-buildid-cache")
_STACKS = ("--call-graph=dwarf,16384", "--user-callchains")
"""Some kernels refuse a user who so much as asks for their part of a stack."""
_ONCE = 'touch "$0/began"; "$@" || exit; times > "$0/times"'
_REPEATED = """touch "$0/began"; (sleep 0.5; : > "$0/stop") &
while "$@" || exit; [ ! -e "$0/stop" ]; do :; done; times > "$0/times"
"""
_HEADER = re.compile(r" *(\d+\.\d+): +(leaf|stack): *(.*)")
_PLACE = re.compile(r"\s*([0-9a-f]+) (?:\[unknown\]|(.*?)\+0x([0-9a-f]+)) \((.*)\)")
_START_UP = ("_start", "__libc_start_main", "__libc_start_main_impl", "__libc_start_call_main")
"""Unwinding reaches these in some processes and not in others, which would split a flame graph in two."""
_NANOSECONDS_A_SLICE = 5_000_000


def record(command: list[str], folder: Path, *, repeat: bool) -> str:
    """Returns the samples, as text."""
    if not shutil.which("perf"):
        refuse_profile("perf is not where the task runs: sudo apt install linux-perf, or linux-tools-generic on Ubuntu")
    data, events = folder / "perf.data", [f"--event={event}" for event in _EVENTS]
    shell = ["sh", "-c", "exec 2>&1 >&3 3>&-; " + (_REPEATED if repeat else _ONCE), str(folder), *command]
    perf = ["perf", "record", *_OPTIONS, *_STACKS, *events, f"--output={data}", "--"]
    # So that perf's own complaints are kept apart from what the command prints.
    apart = ["sh", "-c", 'exec "$@" 3>&1 1>&2 2>"$0"', str(folder / "said")]
    status = subprocess.run([*apart, *perf, *shell]).returncode
    if not (folder / "began").exists():
        refuse_profile(_why_not((folder / "said").read_text(errors="replace")))
    if status:
        end_as(status)
    script = [
        "perf",
        "script",
        f"--input={data}",
        "--no-inline",
        "--no-demangle",
        "--fields=time,event,ip,sym,symoff,dso",
    ]
    return subprocess.run(script, stdout=subprocess.PIPE, errors="replace", check=True).stdout


def parse(text: str) -> Iterator[tuple[str, float, list[Function]]]:
    """Each sample's event, its time in seconds, and its functions, the innermost first."""
    sample: tuple[str, float, list[Function]] | None = None
    for line in text.splitlines():
        if header := _HEADER.fullmatch(line):
            yield from [sample] if sample else ()
            sample, line = (header[2], float(header[1]), []), header[3]
        if sample and (place := _PLACE.fullmatch(line)):
            address, symbol, offset, library = place.groups()
            start = (int(address, 16) - int(offset, 16)) % PAGE if symbol else 0
            sample[2].append(Function(library, symbol and symbol.partition("@@")[0], start))
    yield from [sample] if sample else ()


def with_callers(text: str) -> Counter[tuple[tuple[Function, ...], int]]:
    """How many samples each stack has, in each slice of time."""
    samples = [one for one in parse(text) if one[2]]
    stacks: dict[Function, list[tuple[float, tuple[Function, ...]]]] = {}
    for event, seconds, (leaf, *callers) in samples:
        if event == "stack":
            known = (one for one in reversed(callers) if one.library != "[unknown]" and one.symbol not in _START_UP)
            stacks.setdefault(leaf, []).append((seconds, (*known, leaf)))

    def nearest(leaf: Function, seconds: float) -> tuple[Function, ...]:
        its = stacks.get(leaf, [(0.0, (leaf,))])
        at = bisect.bisect(its, (seconds,))
        return min(its[max(at - 1, 0) : at + 1], key=lambda one: abs(one[0] - seconds))[1]

    return Counter(
        (nearest(leaf, seconds), int(seconds * 1e9) // _NANOSECONDS_A_SLICE)
        for event, seconds, (leaf, *_) in samples
        if event == "leaf"
    )


def kernel_over_user(times: str) -> float:
    """Most users may not sample the kernel. Its time is what the shell's `times` has counted."""
    user, kernel = (
        60 * int(minutes) + float(f"{whole}.{part}")
        for minutes, whole, part in re.findall(r"(\d+)m(\d+)[.,](\d+)s", times)[-2:]
    )
    return kernel / max(user, 0.01)


def _why_not(said: str) -> str:
    if re.search(r"paranoid|[Pp]ermission|not permitted", said):
        return (
            "perf is forbidden here. Allow it with: sudo sysctl kernel.perf_event_paranoid=2. "
            "If crossrig itself runs in a container, that must allow perf_event_open. Or use --metric instructions"
        )
    return f"perf could not start: {' '.join(said.split())[:300]}"


def main() -> None:
    options, command = wrapped_command()
    folder = Path(os.environ["TMPDIR"], "perf")
    folder.mkdir()
    require_binutils()
    counts = with_callers(record(command, folder, repeat="--repeat" in options))
    costs: Counter[Function] = Counter()
    for (stack, _), count in counts.items():
        costs.update(dict.fromkeys(stack, 0) | {stack[-1]: count})
    frames, kernel = frames_of(costs), kernel_over_user((folder / "times").read_text())
    samples = []
    for (stack, at), count in counts.items():
        samples.append(StackSample([frames[one] for one in stack], count, at * _NANOSECONDS_A_SLICE))
        samples += [StackSample([KERNEL], count * kernel, at * _NANOSECONDS_A_SLICE)] if kernel else []
    report_profile(samples)


if __name__ == "__main__":
    main()
