import json

import pytest

from crossrig import UsageError
from crossrig.plugins.loading import load_plugins
from crossrig_tasks.benchmark.formats.result_format import result_formats
from crossrig_tasks.benchmark.results.load import read_results
from crossrig_tasks.benchmark.results.merging import merge
from crossrig_tasks.benchmark.results.table import tables

FORMATS = result_formats(load_plugins())
COMMIT = "a" * 40


@pytest.fixture
def save(tmp_path):
    def write(content, name="results.json"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return tmp_path / name

    return write


def read(path):
    return read_results(path, FORMATS)


def ours(*ids, shard=None, **changes):
    entries = [{"id": one, "name": one, "status": "ran", "runs_ns": [[5]]} for one in ids]
    shard = shard and {"index": shard[0], "count": shard[1]}
    return {"schema": 1, "commit": COMMIT, "device": "box", "shard": shard, "benchmarks": entries} | changes


def irees(run, **metrics):
    info = {"name": f"Net(linalg) {run} @ c2-standard-60[cpu]", "run_config_id": run, "model_tags": ["batch-4"]}
    return {"info": info, "metrics": {"real_time": {"mean": 9, "median": 8, "unit": "ms"}, **metrics}}


def test_irees_results_keep_their_ids_and_what_their_file_name_says(save):
    rows = [{"name": "BM_main", "real_time": time, "time_unit": "us"} for time in (1, 2, 9)]
    content = {"commit": COMMIT, "benchmarks": [irees("raw", raw_data={"benchmarks": rows}), irees("summary")]}
    found = read(save(content, "experimental-benchmark-results-c2-standard-60-01-of-02.json"))
    assert (found.commit, found.device, found.experimental, found.shard.index) == (COMMIT, "c2-standard-60", True, 1)
    assert [(one.id, one.runs_ns, one.median_ns, one.items_per_second, one.verified) for one in found.benchmarks] == [
        ("raw", [[1e3, 2e3, 9e3]], 2e3, 2e6, False),
        ("summary", [[8e6]], 8e6, 500, False),
    ]


def test_an_odd_run_of_irees_costs_only_itself(save):
    odd = irees("odd", real_time={"median": None, "unit": "ms"})
    warnings = []
    found = read_results(save({"commit": COMMIT, "benchmarks": [odd, irees("good")]}), FORMATS, warnings.append)
    assert [(one.id, one.status) for one in found.benchmarks] == [("odd", "failed"), ("good", "ran")]
    assert ["odd @" in text and "the time None" in text for text in warnings] == [True]
    with pytest.raises(UsageError, match=r"holds no timings: .*the time None"):
        read(save({"commit": COMMIT, "benchmarks": [odd]}))


def test_irees_compile_statistics_are_read(save):
    sizes = {"file_bytes": 9, "vm_component_bytes": 1, "const_component_bytes": 2, "total_dispatch_component_bytes": 3}
    modules = [
        {
            "compilation_info": {"name": name, "gen_config_id": name},
            "module_component_sizes": sizes,
            "compilation_time_ms": 1500,
            "ir_stats": {"stream_dispatch_count": count},
        }
        for name, count in (("a", 7), ("b", -1))
    ]
    a, b = read(save({"commit": COMMIT, "compilation_statistics": modules})).modules
    assert (a.compile_seconds, a.file_bytes, a.vm_bytes, a.constant_bytes, a.dispatch_bytes) == (1.5, 9, 1, 2, 3)
    assert (a.dispatch_count, b.dispatch_count) == (7, None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_plain_google_benchmark_file_is_read_with_its_errors(save, encoding):
    rows = [{"name": "é", "real_time": 0.4, "time_unit": "s"}, {"name": "b", "error_occurred": True}]
    found = read(save(json.dumps({"benchmarks": rows}, ensure_ascii=False).encode(encoding)))
    assert [(one.id, one.status, one.median_ns) for one in found.benchmarks] == [
        ("é", "ran", 4e8),
        ("b", "failed", None),
    ]


def test_a_harnesss_own_file_is_headed_with_its_name_and_ours_with_its_device(save):
    files = [save({"benchmarks": [{"name": "a", "real_time": 1}]}, "theirs.json"), save(ours("a"))]
    assert [tables(read(path), path.name)[0].title for path in files] == ["theirs.json", "box"]


def test_the_median_comes_from_the_runs(save):
    entry = {"id": "a", "name": "a", "status": "ran", "runs_ns": [[1, 2, 9], [4], [5]], "median_ns": 99}
    assert read(save(ours(benchmarks=[entry]))).benchmarks[0].median_ns == 4


def test_renaming_one_of_our_files_changes_nothing(save):
    assert read(save(ours("a", experimental=True), "benchmark-results-box.json")).experimental
    assert not read(save(ours("a"), "experimental-benchmark-results-box.json")).experimental


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"", "is not JSON"),
        (json.dumps(ours("a")).encode()[:-9], "cut short"),
        (b"warning: late\n" + json.dumps(ours("a")).encode(), "is not JSON.*line 1 column 1"),
        ([], "is not a results file"),
        (ours(), "holds no results"),
        (ours("a", schema=2), "Upgrade crossrig"),
        (ours("a", "a"), 'the id "a" 2 times'),
        (ours("a", device="../up"), "not a name"),
        (ours("a", commit="--output=x"), "not a whole id"),
        (ours("a", shard=(2, 2)), "cannot be"),
        (ours(benchmarks=[{"id": "a", "name": "a", "status": "ran"}]), "the time None"),
        (ours(benchmarks=[{"id": 1}]), "is damaged"),
    ],
)
def test_a_damaged_file_is_named_with_the_cause(save, content, expected):
    with pytest.raises(UsageError, match=f"results.json .*{expected}"):
        read(save(content))


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        (ours("a", shard=(1, 2)), "a is in both"),
        (ours("b", shard=(0, 2)), "are both the shard 0/2"),
        (ours("b", shard=(1, 3)), "one of 3 shards"),
        (ours("b"), "these are missing: 1/2"),
        (ours("b", shard=(1, 2), commit="b" * 40), "different commits"),
        (ours("b", shard=(1, 2), device="other"), "different devices"),
        (ours("b", shard=(1, 2), experimental=True), "experimental"),
    ],
)
def test_shards_that_are_not_of_one_whole_run_do_not_merge(save, second, expected):
    paths = [save(ours("a", shard=(0, 2)), "0.json"), save(second, "1.json")]
    with pytest.raises(UsageError, match=expected):
        merge([(path, read(path)) for path in paths], print)
