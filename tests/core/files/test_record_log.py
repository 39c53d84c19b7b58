from contextlib import ExitStack, closing

import pytest

from crossrig.files.record_log import RecordLog


@pytest.fixture
def opened(tmp_path):
    with ExitStack() as stack:
        yield lambda: stack.enter_context(closing(RecordLog(tmp_path, "table")))


def test_each_run_sees_what_another_adds_also_after_it_is_compacted(opened, tmp_path):
    one, other = opened(), opened()
    other.put("kept", 1)
    other.put("removed", 2)
    one.put("removed", None)
    for number in range(30):
        one.put("large", (number, "x" * 200_000))
    other.put("late", 3)
    assert one.items() == other.items() == {"kept": 1, "large": (29, "x" * 200_000), "late": 3}
    assert next(tmp_path.iterdir()).stat().st_size < 2_000_000


@pytest.mark.parametrize("cut", [1, 15, 25])
def test_a_record_that_is_cut_short_costs_only_itself(opened, tmp_path, cut):
    opened().put("first", 1)
    opened().put("second", 2)
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:-cut])
    opened().put("third", 3)
    assert opened().items() == {"first": 1, "third": 3}
