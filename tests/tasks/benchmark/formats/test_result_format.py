from xml.etree.ElementTree import fromstring

import pytest

from crossrig.api import UsageError
from crossrig_tasks.api import BadSample, ResultFormat, Sample, Series
from crossrig_tasks.benchmark.formats.google_benchmark import GOOGLE_BENCHMARK
from crossrig_tasks.benchmark.results.load import read_results


def read_lines(data):
    return Sample({name: Series([float(time)]) for name, time in map(str.split, data.decode().splitlines()[1:])})


LINES = ResultFormat("lines", read_lines, lambda data: data.startswith(b"times\n"))


@pytest.mark.parametrize(
    ("data", "expected"),
    [(b"times\n", "no timings"), (b"times\na -1", "the time -1"), (b"times\na soon", "lines"), (b"\xff", "lines")],
)
def test_what_a_plugins_reader_makes_of_bad_output_is_refused(data, expected):
    with pytest.raises(BadSample, match=expected):
        LINES.parse(data)


@pytest.mark.parametrize(
    "read", [lambda data: {"a": 1}, lambda data: Sample({"a": Series(1.0)}), lambda data: data[9], fromstring]
)
def test_a_mistake_in_a_reader_names_its_format(read):
    with pytest.raises(BadSample, match='the reader of the format "mine"'):
        ResultFormat("mine", read).parse(b"")


def test_an_odd_time_from_a_plugins_reader_costs_only_its_series():
    sample = LINES.parse(b"times\na nan\nb 2")
    assert (sample.series, sample.errors) == ({"b": Series([2])}, {"a": "reported the time nan for a"})


def test_a_file_that_is_not_json_is_read_by_the_format_that_recognizes_it(tmp_path):
    (path := tmp_path / "times.txt").write_text("times\nsort 12\n")
    (found,) = read_results(path, {"lines": LINES}).benchmarks
    assert (found.name, found.median_ns) == ("sort", 12)
    with pytest.raises(UsageError, match="is not JSON"):
        read_results(path, {})


def test_a_plugins_format_is_asked_before_google_benchmarks(tmp_path):
    (path := tmp_path / "ours.json").write_text('{"benchmarks": "ours"}')
    ours = ResultFormat("ours", lambda data: Sample({"a": Series([3])}), lambda data: b"ours" in data)
    assert read_results(path, {"google-benchmark": GOOGLE_BENCHMARK, "ours": ours}).benchmarks[0].median_ns == 3


def test_a_format_that_raises_is_asked_once_and_is_named_only_if_no_other_takes_the_file(tmp_path):
    asked = []
    xml = ResultFormat("xml", read_lines, lambda data: asked.append(data) or fromstring(data).tag == "times")
    (path := tmp_path / "times.txt").write_text("times\nsort 12\n")
    assert read_results(path, {"lines": LINES, "xml": xml}, pytest.fail).benchmarks[0].median_ns == 12
    assert len(asked) == 1
    with pytest.raises(UsageError, match=r'recognizes it\. The format "xml" raised ParseError: syntax error'):
        read_results(path, {"xml": xml})
