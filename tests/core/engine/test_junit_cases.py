import pytest

from checkout import DATA
from crossrig.engine.junit_cases import count_cases, read_cases, write_cases
from crossrig.model.events import Counts

AS_THE_TOOL_SAID = {
    "catch2": Counts(passed=1, failed=2, skipped=3),  # Two of the skipped "failed as expected".
    "ctest": Counts(passed=2, failed=4, skipped=3),  # Three of the failed were "Not Run".
    "gotestsum": Counts(passed=2, failed=4, skipped=1),  # One of the failed is a package that panicked at its start.
    "gtest": Counts(passed=1, failed=2, skipped=2),
    "lit": Counts(passed=2, failed=3, skipped=1),
    "nextest": Counts(passed=2, failed=1),  # Its report leaves out ignored tests.
    "node": Counts(passed=2, failed=1, skipped=2),  # One of the skipped is a "todo" that throws.
    "surefire": Counts(passed=2, failed=3, skipped=2),  # Its own `tests` and `failures` count each rerun.
}


@pytest.mark.parametrize("tool", AS_THE_TOOL_SAID)
def test_a_report_is_counted_as_its_tool_counts_it_and_stays_so_when_rewritten(tmp_path, tool):
    cases = read_cases(DATA / f"junit/{tool}.xml")
    write_cases(tmp_path / "junit.xml", cases)
    assert count_cases(cases) == count_cases(read_cases(tmp_path / "junit.xml")) == AS_THE_TOOL_SAID[tool]


def test_a_case_with_an_empty_class_gets_its_suites_name():
    (case,) = (one for one in read_cases(DATA / "junit/gotestsum.xml") if one.get("name") == "TestMain")
    assert case.get("classname") == "ends/panics"


def test_output_that_xml_forbids_costs_only_itself_and_hides_no_secret(tmp_path):
    (path := tmp_path / "junit.xml").write_bytes(
        b'<?xml version="1.0" encoding="UTF-8"?>\n<testsuites><testsuite name="s"><testcase name="a"/>'
        b'<testcase name="b"><failure><![CDATA[\x1b[31mto\x1b[0mken\0 \xff]]></failure></testcase>'
        b"</testsuite></testsuites>"
    )
    cases = read_cases(path, lambda text: text.replace("token", "***"))
    assert (count_cases(cases), cases[1].findtext("failure")) == (Counts(passed=1, failed=1), "*** \ufffd")


@pytest.mark.parametrize("text", ["", "all passed", "<testsuite/><html/>", "<testsuite/><testsuite><testcase/>"])
def test_what_is_cut_short_or_is_no_report_is_refused(tmp_path, text):
    (path := tmp_path / "junit.xml").write_text(text)
    with pytest.raises(ValueError, match="line 1"):
        read_cases(path)
