"""Reading the JSON that hyperfine exports."""

import msgspec

from crossrig_tasks.benchmark.formats.result_format import ResultFormat, has_keys
from crossrig_tasks.benchmark.formats.sample import Sample, parse_report, series_in_seconds


class _Command(msgspec.Struct):
    command: str
    times: list[float | None]
    exit_codes: list[int | None] = []


class _HyperfineReport(msgspec.Struct):
    results: list[_Command]


def read_hyperfine(data: bytes) -> Sample:
    results = parse_report(data, _HyperfineReport, "hyperfine").results
    series = series_in_seconds((result.command, result.times) for result in results)
    errors = {result.command: "the command failed" for result in results if set(result.exit_codes) - {0}}
    return Sample({name: found for name, found in series.items() if name not in errors}, None, {}, errors=errors)


HYPERFINE = ResultFormat("hyperfine", read_hyperfine, has_keys("results"))
