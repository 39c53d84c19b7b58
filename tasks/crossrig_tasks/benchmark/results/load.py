"""Reading any file of results. It may come from anyone, so all of it is checked."""

import json
import re
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from statistics import median

import msgspec

from crossrig.api import UsageError, printable, read_at_most
from crossrig_tasks.benchmark.formats.documents import objects_with
from crossrig_tasks.benchmark.formats.result_format import Formats, recognize
from crossrig_tasks.benchmark.formats.rows import checked_metrics
from crossrig_tasks.benchmark.formats.sample import BadSample, Sample, in_nanoseconds, warnings_of
from crossrig_tasks.benchmark.results import iree_suite
from crossrig_tasks.benchmark.results.metrics import TIME
from crossrig_tasks.benchmark.results.records import SCHEMA, Benchmark, Results, Shard, series_of

MAX_BYTES = 200_000_000
_COMMIT = "[0-9a-f]{40}|[0-9a-f]{64}"
_NOT_JSON = "is not JSON, or is cut short"


class _CommitInfo(msgspec.Struct):
    """pytest-benchmark's. Outside a repository its id is a word."""

    id: str | None = None
    dirty: bool = False


def print_warning(text: str) -> None:
    print(f"warning: {text}", file=sys.stderr)


def read_results(path: Path, formats: Formats, warn: Callable[[str], None] = print_warning) -> Results:
    """`warn` is told of each row of another tool's file that gives no timing."""
    try:
        if (data := read_at_most(path, MAX_BYTES)) is None:
            raise BadSample(f"is larger than the limit of {MAX_BYTES // 1_000_000} MB")
        results = _convert(data, path.name, formats, lambda text: warn(printable(f"{path}: {text.removesuffix('.')}.")))
        _check(results)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}.") from None
    except BadSample as fault:
        problem = re.sub("^printed", "holds", re.sub("^did not print", "is not", str(fault)))
        raise UsageError(printable(f"{path} {problem}.")) from None
    except msgspec.ValidationError as error:
        raise UsageError(printable(f"{path} is damaged: {error}.")) from None
    except (ValueError, RecursionError) as error:
        raise UsageError(printable(f"{path} {_NOT_JSON}: {error}.")) from None
    return msgspec.structs.replace(results, benchmarks=[_with_median(one) for one in results.benchmarks])


def _with_median(benchmark: Benchmark) -> Benchmark:
    found = median(map(median, benchmark.runs_ns)) if benchmark.runs_ns else None
    return msgspec.structs.replace(benchmark, median_ns=found)


def _convert(data: bytes, name: str, formats: Formats, warn: Callable[[str], None]) -> Results:
    known = ", ".join(one.name for one in formats.values() if one.recognizes)
    refusal = f"is not a results file of crossrig or IREE's benchmark suite, nor in any of the formats {known}"
    try:
        content = json.loads(data)
    except ValueError as error:
        # With other text around it, a file of ours or of IREE's would pass for Google Benchmark's.
        if any(map(_is_results_file, objects_with(data, "benchmarks"))):
            raise
        content, refusal = {}, f"{_NOT_JSON}: {error}. No other format recognizes it"
    errors: list[str] = []
    content = content if isinstance(content, dict) else {}
    if "schema" in content and "benchmarks" in content:
        if isinstance(content["schema"], int) and content["schema"] != SCHEMA:
            raise BadSample(f"has schema {content['schema']!r}, and this crossrig reads {SCHEMA}. Upgrade crossrig")
        return msgspec.convert(content, Results)
    if "compilation_statistics" in content:
        found = msgspec.convert(msgspec.to_builtins(iree_suite.convert_statistics(content)), Results)  # For its ranges.
    elif "commit" in content and content.get("benchmarks"):
        found = iree_suite.convert_results(content, warn)
    elif recognized := recognize(data, formats, errors.append):
        sample, report = recognized.parse(data), next(objects_with(data, "commit_info"), {})
        for text in warnings_of(sample):
            warn(text)
        found = _from_sample(sample, msgspec.convert(report.get("commit_info", {}), _CommitInfo))
    else:
        raise BadSample(". The format ".join([refusal, *errors]))
    # IREE's suite said these only in a file's name.
    shard = re.search(r"-(\d\d)-of-(\d\d)\.json$", name)
    return msgspec.structs.replace(
        found,
        experimental=name.startswith("experimental-"),
        shard=Shard(int(shard[1]), int(shard[2])) if shard else None,
    )


def _is_results_file(content: dict[str, object]) -> bool:
    return "schema" in content or "commit" in content


def _from_sample(sample: Sample, noted: _CommitInfo) -> Results:
    entries = list(series_of(Benchmark(id="", name="", status="ran"), [sample]))
    commit = noted.id if re.fullmatch(_COMMIT, noted.id or "") else None
    return Results(commit=commit, dirty=noted.dirty, device="unknown", benchmarks=entries)


def _check(results: Results) -> None:
    if not results.benchmarks and not results.modules:
        raise BadSample("holds no results")
    if not re.fullmatch(r"\w[\w.-]*", results.device):
        raise BadSample(f'names the device "{results.device}", which is not a name')
    if results.commit is not None and not re.fullmatch(_COMMIT, results.commit):
        raise BadSample(f'names the commit "{results.commit}", which is not a whole id')
    if results.shard and not 0 <= results.shard.index < results.shard.count < 10_000:
        raise BadSample(f"is the shard {results.shard.index}/{results.shard.count}, which cannot be")
    for entries in (results.benchmarks, results.modules):
        for given, number in Counter(entry.id for entry in entries).items():
            if number > 1:
                raise BadSample(f'holds the id "{given}" {number} times')
    for benchmark in results.benchmarks:
        if TIME in checked_metrics(benchmark.metrics):
            raise BadSample(f'has "{TIME}" among the metrics of {benchmark.name}, and not in "runs_ns"')
        if (benchmark.status == "ran" and not benchmark.metrics) or benchmark.runs_ns:
            for times in benchmark.runs_ns or [[]]:
                in_nanoseconds(benchmark.name, times, 1)
