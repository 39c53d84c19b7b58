import pytest

from checkout import DATA
from crossrig.engine.junit_cases import count_cases, read_cases, write_cases
from crossrig.model.events import Counts

AS_THE_TOOL_SAID = {
    "catch2": Counts(passed=1, failed=2, skipped=3),  # Two of the skipped "failed as expected".
    "ctest": Counts(passed=2, failed=4, skipped=3),  # Three of the failed were "Not Run".
    "gtest": Counts(passed=1, failed=2, skipped=2),
    "lit": Counts(passed=2, failed=3, skipped=1),
    "nextest": Counts(passed=2, failed=1),  # Its report leaves out ignored tests.
    "node": Counts(passed=2, failed=1, skipped=2),  # One of the skipped is a "todo" that throws.
}


@pytest.mark.parametrize("tool", AS_THE_TOOL_SAID)
def test_a_report_is_counted_as_its_tool_counts_it_and_stays_so_when_rewritten(tmp_path, tool):
    cases = read_cases(DATA / f"junit/{tool}.xml")
    write_cases(tmp_path / "junit.xml", cases)
    assert count_cases(cases) == count_cases(read_cases(tmp_path / "junit.xml")) == AS_THE_TOOL_SAID[tool]
