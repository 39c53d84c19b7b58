"""The fields of each `--json` output, and of each file that is written. A later release may add more."""

import json
import os
import tarfile
from pathlib import Path

import pytest

STORED = Path(__file__).with_name("stored")
CACHED = ("//lib:build", "//lib:unit", "//lib:fit")
SPEED = "//lib:speed"
RESULTS = "build/results/benchmark-results-local.json"
SLOWER = {
    "name": "lib:speed/sort/quick",
    "id": "//lib:speed/sort/quick",
    "label": SPEED,
    "metric": "time",
    "verdict": "regressed",
    "reason": "<anything>",
    "skipped": False,
    "gates": True,
    "base": 1000,
    "head": 2000,
    "change": 1.0,
    "interval": [1.0, 1.0],
    "threshold": 0.05,
    "pairs": "<number>",
    "base_commit": "<anything>",
    "command": "<anything>",
    "device": "local",
    "environment": "<text>",
    "emulated": False,
    "verified": True,
}
VERDICTS = {"schema": "<number>", "base": "<text>", "head": "<text>", "warnings": "<list>"}


def load(path):
    return json.loads(Path(path).read_bytes())


def member(archive, name):
    with tarfile.open(archive) as opened:
        return json.load(opened.extractfile(name))


def printed(rig, *arguments, **more):
    return json.loads(rig(*arguments, "--json", **more).stdout)


@pytest.fixture
def still_holds(holds, shape):
    """For a file that only crossrig reads: it has the fields that it had, unless its schema number was raised."""

    def check(found, stored):
        if found["schema"] == stored["schema"]:
            holds(found, shape(stored))
        else:
            assert found["schema"] > stored["schema"]

    return check


def test_list(rig, commits, holds):
    build = {"label": "//lib:build", "kind": "build", "target": "host", "image": None, "deps": [], "device": None}
    unit = {"label": "//lib:unit", "kind": "test", "deps": ["//lib:build"], "presets": ["nightly"]}
    model = {"label": "//models:product-b2+default@x86", "target": "x86", "image": "iree-runtime", "device": "local"}
    holds(printed(rig, "list"), [build | {"description": "make the table", "presets": []}, unit, model])
    (listed,) = printed(rig, "list", "//lib:build", "--commands")
    assert any("sh build.sh" in command for command in listed["commands"])


def test_explain(rig, commits, holds):
    rig("run", "//lib:unit")
    holds(printed(rig, "explain", "//lib:unit"), [{"label": "//lib:unit", "verdict": "cached", "reasons": "<list>"}])
    holds(printed(rig, "explain", "//lib:stamp"), [{"label": "//lib:stamp", "verdict": "skipped"}])
    rig.write({"lib/words.txt": "plum\n"})
    rows = {row["label"]: row for row in printed(rig, "explain", "//lib:unit")}
    holds(rows, {"//lib:unit": {"verdict": "may run"}, "//lib:build": {"verdict": "would run"}})
    assert any("lib/words.txt" in reason for reason in rows["//lib:build"]["reasons"])


def test_cache(rig, commits, holds):
    rig("run", *CACHED)
    shown = {"folder": str(rig.cache), "entries": 3, "size": "<number>", "limit": 20_000_000_000, "freed": 0}
    holds(printed(rig, "cache"), shown)
    holds(printed(rig, "cache", "export", "../bundle.tar", *CACHED), {"entries": 3, "size": "<number>"})
    holds(printed(rig, "cache", "prune", "--max-size", "1GB"), shown)
    holds(printed(rig, "cache", "clear"), shown | {"entries": 0, "freed": "<number>"})
    holds(printed(rig, "cache", "import", "../bundle.tar"), {"entries": 3, "size": "<number>"})


def test_a_matrix_and_its_plan(rig, commits, holds, shape):
    output = rig.outside / "output"
    matrix = printed(rig, "matrix", "//lib:build", "//lib:unit", variables={"GITHUB_OUTPUT": str(output)})
    entry = {"name": "<text>", "stage": "test", "device": "local", "runner": "<list>", "experimental": False}
    entry |= {"shard": {"index": 0, "count": 1}, "seconds": "<number>", "labels": ["//lib:unit"], "command": "<text>"}
    holds(matrix, {"include": [entry]})
    lines = (line.partition("=") for line in output.read_text().splitlines())
    outputs = {name: value for name, _, value in lines}
    holds(json.loads(outputs["matrix"]), matrix)
    holds(json.loads(outputs["plan"]), shape(load(STORED / "plan.json")) | {"writes": False})
    assert outputs["empty"] == "false"
    prepared = printed(rig, "matrix", "//lib:unit", "--prepare", "--hosted-only", "--shards", "default=1")
    holds(prepared["include"][0], {"labels": ["//lib:build"], "command": "<text>", "export": "<text>"})


def test_a_summary_and_a_trace(rig, commits, holds, shape):
    result = rig("run", "//lib:unit", "//lib:after", "--keep-going", "--trace", "../trace.json", status=1)
    stored = load(STORED / "summary.json")
    holds(result.summary, shape(stored) | {"commit": commits[-1], "dirty": False, "had_arguments": False})
    same = ("kind", "target", "status", "selected", "cause", "exit_code", "forwarded", "flaky", "tests")
    holds(result.tasks, {task["label"]: {key: task[key] for key in same} for task in stored["tasks"]})

    span = {"name": "//lib:unit", "cat": "ran", "ph": "X", "args": {"status": "ran", "critical": "<flag>"}}
    span |= dict.fromkeys(("pid", "tid", "ts", "dur"), "<number>")
    track = {"name": "thread_name", "ph": "M", "pid": "<number>", "tid": "<number>", "args": {"name": "<text>"}}
    trace = {"schema": "<number>", "critical_path": "<list>", "traceEvents": [span, track]}
    holds(load(rig.root / "../trace.json"), trace)


def test_the_results_of_shards(rig, commits, holds):
    rig.write({"more/tasks.yaml": "tasks: {t: {uses: benchmark, run: 'true', runs: 1, matrix: {side: [a, b]}}}"})
    names = [f"build/results/benchmark-results-local-0{index}-of-02.json" for index in range(2)]
    for index, name in enumerate(names):
        rig("run", "//more:t", "--shard", f"{index}/2")
        holds(load(rig.root / name), {"shard": {"index": index, "count": 2}})
    rig("results", "merge", *names, "--output", "../merged.json")
    merged = {"shard": None, "benchmarks": [{"label": "//more:t+a"}, {"label": "//more:t+b"}]}
    holds(load(rig.root / "../merged.json"), merged)


def test_results_statistics_a_history_and_an_archive(rig, commits, holds, shape, shared_cache, linux_x86):
    rig("run", "//models/...", SPEED, "--kind", "benchmark")
    rig("run", "//...", "--preset", "sizes")
    for path in STORED.glob("results/*.json"):
        now, then = load(rig.root / "build/results" / path.name), load(path)
        # A series keeps its id, or its history would end. Which tools and environments it takes may change.
        series = {
            part: [shape(one) | {"tools": "<mapping>"} | {key: one[key] for key in ("id", "name")} for one in listed]
            for part in ("benchmarks", "modules")
            if (listed := then[part])
        }
        holds(now, shape(then) | series | {"commit": commits[-1], "device": then["device"]})

    rig("publish", RESULTS, "--history", "../history")
    (published,) = (rig.root / "../history").glob(f"results/{commits[-1]}/local-*.json")
    (stored,) = STORED.glob(f"history/results/{commits[-1]}/*.json")
    holds(load(published), load(stored) | {"schema": "<number>", "results": load(rig.root / RESULTS)})

    rig("run", "//models:archive@x86")
    now, then = (
        member(path, "manifest.json") for path in (rig.root / "build/artifacts/x86.tar", STORED / "archive.tar")
    )
    holds(now, shape(then) | {"target": "x86", "models": then["models"], "files": "<mapping>", "modules": "<mapping>"})


def test_ab(rig, commits, holds):
    arguments = ("--base", commits[0], "--pairs", "10", "--budget", "1h", "--markdown", "../comment.md")
    holds(printed(rig, "ab", SPEED, *arguments, status=1), VERDICTS | {"benchmarks": [SLOWER]})
    assert "sort/quick" in rig.read("../comment.md")


def test_ab_of_two_variants_with_a_threshold(rig, holds):
    timing = """echo '{"benchmarks": [{"name": "main", "real_time": {time}}]}'"""
    task = {"uses": "benchmark", "run": timing, "format": "google-benchmark", "matrix": {"time": [100, 110]}}
    rig.write({"tasks.yaml": json.dumps({"tasks": {"t": task}})})
    found = printed(rig, "ab", ":t", "--variants", "100", "110", "--threshold", "20%")
    holds(found["benchmarks"], [{"verdict": "unchanged", "base": 100, "head": 110, "change": 0.1, "threshold": 0.2}])


def test_compare(rig, commits, holds):
    rig("run", SPEED)
    os.rename(rig.root / RESULTS, rig.outside / "base.json")
    rig("run", SPEED, variables={"NANOSECONDS": "200"})
    faster = {"verdict": "improved", "base": 2000, "head": 200, "change": -0.9, "interval": "<anything>", "pairs": None}
    holds(
        printed(rig, "compare", "../outside/base.json", "build/results"), VERDICTS | {"benchmarks": [SLOWER | faster]}
    )


def test_bisect(rig, commits, holds):
    found = printed(rig, "bisect", SPEED, "--good", commits[0], "--bad", commits[2], "--series", "quick")
    step = {"commit": commits[2], "against": commits[1], "verdict": "regressed", "change": "<number>"}
    step |= {"interval": ["<number>", "<number>"], "pairs": "<number>", "reason": "<anything>"}
    holds(found, {"schema": "<number>", "culprit": commits[2], "candidates": "<list>", "warnings": "<list>"})
    holds(found, {"benchmark": SLOWER | {"threshold": "<anything>"}, "steps": [step]})


def test_a_journal(rig, commits, still_holds):
    rig("run", SPEED)
    samples = list(rig.root.glob(".crossrig/journal/*/*.json"))
    assert samples
    still_holds(load(min(samples)), load(min(STORED.glob("journal/*/*.json"))))


def test_cache_entries_here_on_a_server_and_in_a_bundle(rig, commits, holds, shape, still_holds):
    def by_label(paths):
        return {entry["entry"]["label"]: entry for entry in map(load, paths)}

    def listed_entries(remote):
        for listing in map(load, remote.glob("ac/*")):
            holds(listing, shape(load(min(STORED.glob("remote/ac/*")))))
            yield from (
                remote / "cas" / one["digest"]["hash"] for one in listing["outputFiles"] if one["path"] == "entry"
            )

    (remote := rig.outside / "remote").mkdir()
    rig("run", *CACHED, "--remote-cache", f"file://{remote}")
    for now, then in (
        (by_label(rig.cache.glob("v*/entries/*/*")), by_label(STORED.glob("cache/v1/entries/*/*"))),
        (by_label(listed_entries(remote)), by_label(listed_entries(STORED / "remote"))),
    ):
        for label in CACHED:
            still_holds(now[label], then[label])

    rig("cache", "export", "../bundle.tar", *CACHED)
    stored = member(STORED / "bundle.tar", "manifest.json")
    stored["results"] = [result for result in stored["results"] if result["entry"]["label"] in CACHED]
    still_holds(member(rig.root / "../bundle.tar", "manifest.json"), stored)

    rig("cache", "import", "../bundle.tar")
    stored = load(STORED / "handover.json")
    stored["producers"] = {label: stored["producers"][label] for label in CACHED}
    still_holds(load(rig.root / ".crossrig/handover.json"), stored)


def test_a_file_of_a_far_later_schema_is_refused(rig):
    rig.write({"later.json": json.dumps(load(STORED / "results/benchmark-results-local.json") | {"schema": 9999})})
    assert "later.json" in rig("results", "show", "later.json", status=2).stderr
