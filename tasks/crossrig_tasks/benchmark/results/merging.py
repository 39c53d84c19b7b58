"""Joining the shards of one run on one device."""

from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec

from crossrig.api import UsageError, printable
from crossrig_tasks.benchmark.formats.result_format import Formats
from crossrig_tasks.benchmark.results.load import read_results
from crossrig_tasks.benchmark.results.records import Results

_MUST_AGREE = {
    "commit": "commits",
    "device": "devices",
    "experimental": 'values of "experimental"',
    "emulated": 'values of "emulated"',
}


def merge(files: Sequence[tuple[Path, Results]], warn: Callable[[str], None]) -> Results:
    # Modules are compiled on any machine, so a file that holds only those goes with any device's.
    first_path, first = next((file for file in files if file[1].benchmarks), files[0])
    for path, results in files:
        for key, plural in _MUST_AGREE.items():
            ours, theirs = getattr(first, key), getattr(results, key)
            if ours != theirs and (results.benchmarks or key == "commit"):
                raise UsageError(f"{first_path} and {path} have different {plural}: {ours} and {theirs}.")
        if results.benchmarks and results.device_fingerprint != first.device_fingerprint:
            warn(printable(f"{first_path} and {path} come from unlike machines that have one name."))
    for timed in (True, False):
        _check_shards([file for file in files if bool(file[1].benchmarks) == timed])
    _check_repeats(files)
    parts = [results for _, results in files]
    environments = {name for part in parts if part.benchmarks for name in part.environment.split(", ")}
    return msgspec.structs.replace(
        first,
        dirty=any(part.dirty for part in parts),
        date=max(filter(None, (part.date for part in parts)), default=None),
        environment=", ".join(sorted(environments)) or first.environment,
        environments=list(dict.fromkeys(one for part in parts for one in part.environments)),
        shard=None,
        benchmarks=sorted((one for part in parts for one in part.benchmarks), key=lambda one: one.name),
        # Benchmarks of several shards may share a module.
        modules=sorted({one.id: one for part in parts for one in part.modules}.values(), key=lambda one: one.name),
    )


def results_files(folder: Path) -> list[Path]:
    return sorted({*folder.rglob("*benchmark-results-*.json"), *folder.rglob("*compile-statistics-*.json")})


def files_in(folder: Path) -> list[Path]:
    if not (found := results_files(folder)):
        raise UsageError(f"{folder} holds no benchmark-results-*.json or compile-statistics-*.json.")
    return found


def load_merged(path: Path, formats: Formats, warn: Callable[[str], None]) -> list[Results]:
    """A file's results, or a folder's, with each device's shards merged."""
    if not path.is_dir():
        return [read_results(path, formats, warn)]
    by_device: dict[tuple[str, bool], list[tuple[Path, Results]]] = {}
    for file in files_in(path):
        results = read_results(file, formats, warn)
        by_device.setdefault((results.device, bool(results.benchmarks)), []).append((file, results))
    return [merge(files, warn) for files in by_device.values()]


def _check_shards(files: Sequence[tuple[Path, Results]]) -> None:
    runs: dict[str, dict[int, Path]] = {}
    counts: dict[str, int] = {}
    for path, results in files:
        if shard := results.shard:
            seen = runs.setdefault(results.device, {})
            if counts.setdefault(results.device, shard.count) != shard.count:
                raise UsageError(
                    f"{path} is one of {shard.count} shards, and another is one of {counts[results.device]}."
                )
            if shard.index in seen:
                raise UsageError(f"{seen[shard.index]} and {path} are both the shard {shard.index}/{shard.count}.")
            seen[shard.index] = path
    for device, count in counts.items():
        if missing := [f"{index}/{count}" for index in range(count) if index not in runs[device]]:
            raise UsageError(f"Of the shards of {device}, these are missing: {', '.join(missing[:20])}.")


def _check_repeats(files: Sequence[tuple[Path, Results]]) -> None:
    owners: dict[str, Path] = {}
    for path, results in files:
        for entry in results.benchmarks or results.modules:
            if entry.id in owners:
                raise UsageError(printable(f"{entry.name} is in both {owners[entry.id]} and {path}."))
            owners[entry.id] = path
