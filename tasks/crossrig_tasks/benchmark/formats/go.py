"""Reading what `go test -bench` prints, with or without -v or -json."""

import re
from collections import defaultdict

from crossrig_tasks.benchmark.formats.documents import lines_of, objects_with
from crossrig_tasks.benchmark.formats.result_format import ResultFormat
from crossrig_tasks.benchmark.formats.rows import Row, Unreadable, row_of_text, sample_of
from crossrig_tasks.benchmark.formats.sample import BadSample, Sample

_NAME = r"(Benchmark(?![a-z])\S{0,1000}+)"
_BEGUN = re.compile(rf"(?:\S.*?)??{_NAME}(?: *\t| +(?=\d+\s+\S+ \S+/))")
"""The name is printed before the benchmark runs, so what it prints itself may come between that and the figures."""
_FIGURES = re.compile(r"(?<!\d)\d+(?:\t *| +)((?:[-+]?[\d.]+(?:e[-+]?\d+)?|NaN|[-+]Inf) \S+(?:\s+\S+ \S+)*)$")
_ENDED = re.compile(rf"\s*--- (FAIL|SKIP): {_NAME}")
_LOGGED = re.compile(r"\s+\S+\.go:\d+: (.*)")
_PACKAGE_FAILED = re.compile(r"FAIL\t(\S+)")
_UNFINISHED = "it did not finish"


def read_go(data: bytes) -> Sample:
    rows, warnings = _scan(_lines(data))
    if not rows:
        raise BadSample(f"did not print Go's benchmark results ({[*warnings, 'pass -bench to `go test`'][0]})")
    return sample_of(rows, warnings)


def _lines(data: bytes) -> list[str]:
    """With -json, a line may be split over events, and the events of packages may be mixed."""
    printed = defaultdict(list)
    for event in objects_with(data, "Action"):
        printed[str(event.get("Package"))].append(str(event.get("Output", "")))
    return [line for parts in printed.values() for line in "".join(parts).splitlines()] or lines_of(data)


def _scan(lines: list[str]) -> tuple[list[Row | Unreadable], list[str]]:
    times: dict[str, list[str]] = {}
    untimed: dict[str, Row] = {}
    warnings = []
    package = running = ""
    for at, line in enumerate(lines):
        if line.startswith("pkg: "):
            package = f"{line.removeprefix('pkg: ').strip()}/"
        elif failed := _PACKAGE_FAILED.match(line):
            running = ""
            warnings.append(f"the package {failed[1]} failed, so some of its benchmarks may be missing")
        if begun := _BEGUN.match(line):
            running, line = package + begun[1], line[begun.end() :]
            untimed.setdefault(running, Row(running, error=_UNFINISHED))
        if ended := _ENDED.match(line):
            # The reason follows, or with -v comes before.
            logs = map(_LOGGED.match, [*lines[at + 1 : at + 2], *lines[at - 1 : at]])
            name, why, running = running or package + ended[2], next((log[1] for log in logs if log), ""), ""
            untimed[name] = Row(name, error=why) if ended[1] == "FAIL" else Row(name, skipped=why)
        elif running and (figures := _figures(line, own_line=bool(begun))):
            if "ns/op" in figures:
                times.setdefault(running, []).append(figures["ns/op"])
                if untimed[running].error == _UNFINISHED:
                    del untimed[running]
            else:
                untimed[running] = Row(running, skipped="it reports no ns/op")
            running = ""
    rows = {name: row_of_text(name, found) for name, found in times.items()}
    return [*(rows | untimed).values()], warnings


def _figures(line: str, *, own_line: bool) -> dict[str, str]:
    """Each value by its unit. Away from its name, only Go's own layout tells a result from other output."""
    found = _FIGURES.search(line.rstrip())
    if not found or ("\t" not in found[0] and not (own_line and "/" in found[0])):
        return {}
    fields = found[1].split()
    return dict(zip(fields[1::2], fields[::2], strict=True))


def _recognizes(data: bytes) -> bool:
    lines = _lines(data)
    return any(line.startswith("goos: ") for line in lines) or any(
        isinstance(row, Row) and row.times for row in _scan(lines)[0]
    )


GO = ResultFormat("go", read_go, _recognizes)
