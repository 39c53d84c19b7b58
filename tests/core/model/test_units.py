import pytest

from crossrig.model.units import format_duration, format_size, parse_duration, parse_size


def test_durations():
    assert [parse_duration(text) for text in ("90", "500ms", "10m", "1h30m", "1.5s")] == [90, 0.5, 600, 5400, 1.5]
    assert [format_duration(seconds) for seconds in (1.26, 61, 3700)] == ["1.3s", "1m01s", "1h01m"]


def test_sizes():
    assert [parse_size(text) for text in ("12", "500MB", "2GiB", "1.5 kb")] == [12, 500_000_000, 2 << 30, 1500]
    assert [format_size(size) for size in (0, 999, 999_700, 102_000_000)] == ["0 B", "999 B", "1 MB", "102 MB"]


@pytest.mark.parametrize("text", ["", "0", "-1s", "1x", "m", "1e3", "nan"])
def test_what_is_not_a_duration_is_refused(text):
    with pytest.raises(ValueError, match="a duration"):
        parse_duration(text)
