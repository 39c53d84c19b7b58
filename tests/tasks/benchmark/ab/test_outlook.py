import pytest

from crossrig_tasks.benchmark.ab.outlook import with_outlook
from crossrig_tasks.benchmark.verdicts.records import Verdict


@pytest.mark.parametrize(
    ("fields", "shown", "seconds"),
    [
        ({"change": 0.01, "interval": (-0.0699, 0.0901)}, "no more than 9.1% slower", 120),
        ({"change": -0.04, "interval": (-0.09, -0.01), "method": "duet"}, "no slower in CPU time", 369.6),
        ({"change": 0, "interval": (-0.07, 0.13), "metric": "rate", "better": "higher"}, "no more than 7.", 120),
    ],
)
def test_it_says_what_was_shown_and_how_long_a_decision_would_take(fields, shown, seconds):
    found = with_outlook(Verdict(name="", id="", threshold=0.05, pairs=20, **fields), "stopped", 2, "Go on")
    assert f"stopped. It is {shown}" in found.reason and found.seconds_to_decide == pytest.approx(seconds)
