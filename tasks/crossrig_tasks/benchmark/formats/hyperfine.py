"""Reading the JSON that hyperfine 1 and 2 export."""

import msgspec

from crossrig_tasks.benchmark.formats.documents import has_keys, reports_in, rows_in
from crossrig_tasks.benchmark.formats.result_format import ResultFormat
from crossrig_tasks.benchmark.formats.rows import Row, Unreadable, sample_of
from crossrig_tasks.benchmark.formats.sample import Sample

_SHORTEST_NS = 1.0
"""What a time of 0 counts as. hyperfine subtracts the shell's start-up, and reports 0 if that leaves less.

Times are compared as ratios, so none can be 0, and to leave these out would raise the median.
"""
_TOO_QUICK = "is too quick to time through a shell. Give hyperfine --shell=none"


class _Quantity(msgspec.Struct):
    value: float | None
    unit: str = "second"


class _Measurement(msgspec.Struct):
    time_wall_clock: _Quantity
    time_cpu: _Quantity | None = None
    exit_code: int | None = 0


class _Parameter(msgspec.Struct):
    value: str | float


class _Command(msgspec.Struct):
    command: str
    name: str | None = None
    """Version 1 puts it in place of the command."""
    parameters: dict[str, str | float | _Parameter] = {}
    measurements: list[_Measurement] = []
    times: list[float | None] = []
    user: float | None = None
    """Version 1 gives only the means of the CPU times."""
    system: float | None = None
    exit_codes: list[int | None] = []


def read_hyperfine(data: bytes) -> Sample:
    reports, broken = reports_in(data, "results", "hyperfine", 'pass --export-json "$CROSSRIG_BENCHMARK_JSON"')
    commands = rows_in(reports, "results", _Command, "command")
    return sample_of([*broken, *(_row(one) if isinstance(one, _Command) else one for one in commands)])


def _row(command: _Command) -> Row | Unreadable:
    name, runs = command.name or command.command, command.measurements
    if units := {run.time_wall_clock.unit for run in runs} - {"second"}:
        return Unreadable(name, f'its unit is "{min(units)}"')
    seconds = [run.time_wall_clock.value for run in runs] or command.times
    failed = {*command.exit_codes, *(run.exit_code for run in runs)} - {0}
    return Row(
        name,
        [_SHORTEST_NS / 1e9 if time == 0 else time for time in seconds],
        "s",
        error="the command failed" if failed else None,
        qualifier=", ".join(f"{key} = {getattr(one, 'value', one)}" for key, one in command.parameters.items()),
        warning=_TOO_QUICK if 2 * seconds.count(0) >= len(seconds) else "",
        cpu_times=[run.time_cpu.value if run.time_cpu else None for run in runs]
        or [(command.user or 0) + (command.system or 0)],
    )


HYPERFINE = ResultFormat("hyperfine", read_hyperfine, has_keys("results"))
