"""What the page's scripts are given. `scripts/types.d.ts` describes each field."""

import base64
import hashlib
import itertools
from typing import Any

import msgspec
import numpy as np

from crossrig_tasks.benchmark.history.analysis import Analysis
from crossrig_tasks.benchmark.history.events import SeriesChange
from crossrig_tasks.benchmark.history.timeline import SeriesHistory
from crossrig_tasks.benchmark.results.series import SeriesKey


def page_data(analysis: Analysis, commit_url: str | None, accept_options: str) -> dict[str, object]:
    """Commits go by their places in `commits`, and changes by theirs in `changes`."""
    commits = {commit: at for at, commit in enumerate(analysis.commits)}
    keys = sorted(analysis.timeline.series, key=lambda key: _order(analysis, key))
    judged = [(at, one) for at, key in enumerate(keys) for one in analysis.judged[key]]
    places = {id(one.told): at for at, (_, one) in enumerate(judged)}
    shared: dict[str, int] = {}

    def change(told: SeriesChange) -> dict[str, Any]:
        lists = {"commits": told.commits, "mendedBy": told.mended_by}
        fields = (
            "base",
            "head",
            "change",
            "direction",
            "status",
            "evidence",
            "measured",
            "gradual",
            "reason",
            "causes",
            "notes",
            "command",
        )
        return {name: getattr(told, name) for name in fields} | {
            name: [commits[one] for one in ids] for name, ids in lists.items()
        }

    return {
        "commits": list(analysis.commits.values()),
        "measured": len(analysis.timeline.commits),
        "commitUrl": commit_url,
        "acceptOptions": accept_options,
        "notes": analysis.notes,
        "series": [_series(analysis, key, shared) for key in keys],
        "places": list(shared),
        "settings": analysis.timeline.settings,
        "changes": [
            change(one.told)
            | {"series": at, "span": [one.found.gaps[0][0], one.found.gaps[-1][1]], "isAFix": one.is_a_fix}
            for at, one in judged
        ],
        "events": [
            {"commits": [commits[one] for one in event.commits], "changes": [places[id(one)] for one in event.changes]}
            for event in analysis.events
        ],
        "failures": [
            msgspec.structs.asdict(one) | {"commits": [commits[commit] for commit in one.commits]}
            for one in analysis.failures
        ],
    }


def _order(analysis: Analysis, key: SeriesKey) -> tuple[object, ...]:
    point = analysis.timeline.series[key].latest
    return point.entry.name, point.metric != "time", point.metric, point.device or ""


def _series(analysis: Analysis, key: SeriesKey, shared: dict[str, int]) -> dict[str, object]:
    """Most series were measured at the same commits, so those lists are `shared`."""
    series, fit = analysis.timeline.series[key], analysis.fits[key]
    point, reading = series.latest, series.latest.reading
    models = analysis.timeline.models
    moves = np.flatnonzero(np.append(True, (np.diff(series.machines) != 0) | (np.diff(series.environments) != 0)))
    machines = [None if point.is_of_a_module else int(one) for one in series.machines[moves]]
    return {
        "key": hashlib.sha256("\0".join(key).encode()).hexdigest()[:10],
        "id": key[0],
        "name": point.entry.name,
        "metric": point.metric,
        "unit": reading.unit,
        "better": reading.better,
        "device": point.device or "",
        "model": getattr(point.entry, "model", None) or models.get(key[0], ""),
        "batch": getattr(point.entry, "batch", None),
        "emulated": point.results.emulated and bool(point.device),
        "exact": fit.is_exact,
        "noise": round(fit.noise, 5),
        "removed": key in analysis.removed,
        "places": shared.setdefault(_packed(series.at, "<i4"), len(shared)),
        "values": _packed(series.values, "<f8" if fit.is_exact else "<f4"),
        "levels": [] if fit.is_exact else _levels(series, [one.likeliest[1] for one in fit.changes]),
        "settings": list(zip(moves.tolist(), machines, series.environments[moves].tolist(), strict=True)),
        "dirty": np.flatnonzero(series.dirty).tolist(),
        "failed": analysis.failed_at(key),
    }


def _levels(series: SeriesHistory, steps: list[int]) -> list[tuple[int, int, float]]:
    edges = sorted({0, *np.searchsorted(series.at, steps).tolist(), len(series.at)})
    return [(start, end, float(np.median(series.values[start:end]))) for start, end in itertools.pairwise(edges)]


def _packed(values: Any, dtype: str) -> str:
    """A browser reads this several times as fast as JSON's numbers, and only when it needs to."""
    return base64.b64encode(values.astype(dtype).tobytes()).decode()
