"""What real harnesses wrote. The expected times are the figures that each tool itself gives in the file."""

import json
import re
from statistics import fmean, median

import pytest
from hypothesis import given
from hypothesis import strategies as st

from checkout import ROOT
from crossrig.plugins.loading import load_plugins
from crossrig_tasks.benchmark.formats.result_format import recognize, result_formats
from crossrig_tasks.benchmark.formats.sample import BadSample

FORMATS = result_formats(load_plugins())
FOLDER = ROOT / "tests/data/harnesses"
ONCE, GROUP, GO = "iterations:1/manual_time", "a group with a long name/nap", "example.com/naps"
GOOGLE = {
    f"twice/{ONCE}": 1e6,
    f"twice/{ONCE} #2": 2e6,
    "summary/iterations:1/repeats:2/manual_time": 3e6,
    f"noisy/{ONCE}": 4e6,
    f"endless/{ONCE}": f"failed: reported the time inf for endless/{ONCE}",
    "broken": "failed: no GPU",
}
CATCH2 = ("naps/short/a < b", "naps/long/a < b", "generated/nap", "generated/nap #2", "throws/nap", "wrong/nap")
CATCH2_FAILURES = ("failed: no GPU", "failed: its test failed")
FALSE = dict.fromkeys(["false a", "false b"], "failed: the command failed")
NANOBENCH = {
    "nap": 1350253,
    "nap #2": 2619236,
    "removed": "failed: it was too quick to time, so the compiler may have removed it",
    "copy/a | b/1": 1630.14,
    "copy/a | b/2": 5473.54,
}
EXPECTED = {
    "google-benchmark-1.7.txt": GOOGLE,
    "google-benchmark-1.9.txt": GOOGLE | {"absent": "skipped: no AVX"},
    "hyperfine-1.15-shell.json": {"echo 1": 1, "uname": 1},
    "hyperfine-1.15-names.json": {"sleep 0.01 (x = a)": 12669596, "sleep 0.01 (x = b)": 16256054} | FALSE,
    "hyperfine-1.15-twice.json": {"nap": 16141806, "nap #2": 53409343},
    "hyperfine-2.0-shell.json": {"echo 1": 1359139, "uname": 1},
    "hyperfine-2.0-names.json": {"sleep 0.01 (x = a)": 13544048, "sleep 0.01 (x = b)": 13616876} | FALSE,
    "hyperfine-2.0-twice.json": {"nap": 12851264, "nap #2": 55286859},
    "catch2-2.13.xml": dict(zip(CATCH2, (1.61826e6, 6.90166e6, 5.6217e6, 5.01725e6, *CATCH2_FAILURES), strict=True)),
    "catch2-3.16.xml": dict(zip(CATCH2, (1.08149e6, 2.11014e6, 1.08874e6, 2.08899e6, *CATCH2_FAILURES), strict=True))
    | {"absent": "skipped: no AVX"},
    "nanobench-4.txt": NANOBENCH,
    "criterion-0.3.txt": {"nap 1": 1.1288e6, f"{GROUP}/200": 285.98e3, f"{GROUP}/2000": 2.1101e6},
    "criterion-0.3-bencher.txt": {"nap 1": 1089844, f"{GROUP}/200": 276989, f"{GROUP}/2000": 2175169},
    "go-1.19.txt": {
        f"{GO}/BenchmarkNap/ms=1": (1102460 + 1099018) / 2,
        f"{GO}/BenchmarkNap/ms=1-2": (1102110 + 1107036) / 2,
        f"{GO}/BenchmarkNap/ms=2": (2153612 + 2142894) / 2,
        f"{GO}/BenchmarkNap/ms=2-2": (2156579 + 2157314) / 2,
        **{f"{GO}/BenchmarkNoisy{cpus}": 42 for cpus in ("", "-2")},
        **{f"{GO}/BenchmarkUntimed{cpus}": "skipped: it reports no ns/op" for cpus in ("", "-2")},
        **{f"{GO}/other/BenchmarkNoisy{cpus}": 0.25 for cpus in ("", "-2")},
        f"{GO}/BenchmarkBroken": "failed: no GPU",
        f"{GO}/other/BenchmarkPanics": "failed: it did not finish",
    },
    "go-1.19.jsonl": {
        f"{GO}/BenchmarkNap/ms=1-2": 1097082,
        f"{GO}/BenchmarkNap/ms=2-2": 2176896,
        f"{GO}/BenchmarkNoisy-2": 42,
        f"{GO}/BenchmarkUntimed-2": "skipped: it reports no ns/op",
        f"{GO}/BenchmarkAbsent": "skipped: no AVX",
        f"{GO}/BenchmarkBroken": "failed: no GPU",
        f"{GO}/other/BenchmarkNoisy-2": 0.25,
        f"{GO}/other/BenchmarkPanics-2": f"failed: reported the time nan for {GO}/other/BenchmarkPanics-2",
    },
}
FILES = [*EXPECTED, "criterion-0.3-saved.json", "jmh-1.37.json"]


def format_of(file):
    return FORMATS[re.match(r"(.+?)-\d", file)[1]]


def text(file):
    return (FOLDER / file).read_text("utf-8")


def near(expected):
    return {name: one if isinstance(one, str) else pytest.approx(one, rel=1e-5) for name, one in expected.items()}


def figures(sample):
    return (
        {name: median(one.times_ns) for name, one in sample.series.items()}
        | {name: f"failed: {why}" for name, why in sample.errors.items()}
        | {name: f"skipped: {why}" for name, why in sample.skipped.items()}
    )


@pytest.mark.parametrize("file", EXPECTED)
def test_a_file_gives_the_figures_that_its_tool_states(file):
    assert figures(format_of(file).parse(text(file).encode())) == near(EXPECTED[file])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("file", FILES)
def test_a_file_is_recognized_and_read_alike_in_any_encoding_among_other_output(file, encoding):
    data = f'Benchmark\t[1/2] {{"level": "info"}} <é>\n{text(file)}\n{{ bye }}\n'.replace("\n", "\r\n").encode(encoding)
    assert recognize(data, FORMATS) is format_of(file)
    assert format_of(file).parse(data).series == format_of(file).parse(text(file).encode()).series


@pytest.mark.parametrize("file", FILES)
def test_no_other_format_takes_a_file(file):
    for other in (one for one in FORMATS.values() if one.read is not format_of(file).read):
        with pytest.raises(BadSample):
            other.parse(text(file).encode())


@given(st.sampled_from(FILES), st.data())
def test_a_damaged_file_never_breaks_a_reader(file, data):
    words = re.split(r"([\w.]+)", text(file))
    for at in data.draw(st.lists(st.integers(0, len(words) - 1), max_size=30)):
        words[at] = data.draw(st.sampled_from(["", "null", "0", "-1", "NaN", "[]", "{}", "1e999", "x"]))
    try:
        sample = format_of(file).read("".join(words).encode())
    except BadSample:
        return
    assert all(0 < time < 1e18 for one in sample.series.values() for time in one.times_ns)


def test_hyperfine_is_warned_of_only_where_the_shell_hides_the_median():
    sample = FORMATS["hyperfine"].parse(text("hyperfine-2.0-shell.json").encode())
    assert sample.warnings == ["uname is too quick to time through a shell. Give hyperfine --shell=none"]


def test_a_report_that_is_written_again_after_each_row_counts_once():
    rows = json.loads(text("hyperfine-1.15-twice.json"))["results"]
    printed = "\n".join(json.dumps({"results": rows[:count]}) for count in (1, 2))
    assert [*FORMATS["hyperfine"].parse(printed.encode()).series] == ["nap", "nap #2"]


@pytest.mark.parametrize("file", ["catch2-2.13-console.txt", "catch2-3.16-console.txt"])
def test_catch2s_console_output_gets_the_remedy(file):
    with pytest.raises(BadSample, match="--reporter xml"):
        recognize(data := text(file).encode(), FORMATS).parse(data)


@pytest.mark.parametrize("table", [True, False])
def test_nanobenchs_table_and_json_agree(table):
    lines = [line for line in text("nanobench-4.txt").splitlines() if line.startswith("|") == table]
    assert figures(FORMATS["nanobench"].parse("\n".join(lines).encode())) == near(NANOBENCH)


def test_results_that_nanobench_forgot_before_it_rendered_are_warned_of():
    printed = re.sub(r"(?ms)^\{.*?^\}", "", text("nanobench-4.txt"), count=1)
    assert "the JSON lacks" in FORMATS["nanobench"].parse(printed.encode()).warnings[0]


def test_criterions_samples_give_the_medians_that_it_estimated():
    saved = text("criterion-0.3-saved.json")
    estimates = FORMATS["criterion"].parse(re.sub(r'\{"sampling_mode".*?\}', "", saved).encode())
    samples = FORMATS["criterion"].parse(saved.encode())
    assert figures(samples) == pytest.approx(figures(estimates))
    assert figures(estimates)[f"{GROUP}/200"] == pytest.approx(292335.87)
    assert [(len(one.times_ns), one.items) for one in samples.series.values()] == [(10, 10), (10, 10), (10, None)]


def test_cargo_criterions_messages_are_read():
    """These are written after its source, and not by the tool."""
    times = {"reason": "benchmark-complete", "iteration_count": [2, 4], "measured_values": [10.0, 24.0], "unit": "ns"}
    messages = [
        times | {"id": "a", "throughput": [{"per_iteration": 8, "unit": "elements"}]},
        times | {"id": "b", "unit": "cycles"},
        {"reason": "group-complete", "benchmarks": ["a", "b"]},
    ]
    sample = recognize(data := "\n".join(map(json.dumps, messages)).encode(), FORMATS).parse(data)
    assert (sample.series["a"].times_ns, sample.series["a"].items) == ([5, 6], 8)
    assert '"cycles"' in sample.errors["b"]


def test_each_of_jmhs_modes_gives_the_time_of_one_operation():
    series = FORMATS["jmh"].parse(text("jmh-1.37.json").encode()).series
    times = {name.removeprefix("acme.Naps."): one.times_ns for name, one in series.items()}
    assert [len(one) for one in times.values()] == [2] * 10
    assert fmean(1e6 / time for time in times["nap/ms=1 (thrpt)"]) == pytest.approx(0.7559614)
    assert fmean(1e9 / time for time in times["often/ms=2"]) == pytest.approx(435.88406)
    assert fmean(times["nap/ms=2 (avgt)"]) == pytest.approx(3.540537e6)
    assert fmean(times["nap/ms=1 (ss)"]) == pytest.approx(1.4033465e6)
    assert min(times["nap/ms=2 (sample)"]) < 4.067328e6 < max(times["nap/ms=2 (sample)"])


def test_a_score_of_jmhs_that_is_no_number_costs_its_row():
    rows = json.loads(text("jmh-1.37.json"))
    rows[2]["primaryMetric"] |= {"score": "NaN", "rawData": []}
    sample = FORMATS["jmh"].parse(json.dumps(rows).encode())
    assert (len(sample.series), [*sample.errors]) == (9, ["acme.Naps.often/ms=1"])
