import pytest

from crossrig_tasks.artifact.programs.operations import operation_frames
from crossrig_tasks.benchmark.profile.differences import Change
from crossrig_tasks.benchmark.profile.explanation import ProfiledSide, explain
from crossrig_tasks.benchmark.profile.recording import Profile
from crossrig_tasks.benchmark.profile.waiting import waits
from crossrig_tasks.program_api.measuring.usage import Usage
from crossrig_tasks.program_api.profiles import Frame

BUSY = Usage(cpu_ns=100, blocked_ns=0)


def side(costs, profiler="any"):
    shares = {tuple(stack): cost / sum(cost for _, cost in costs) for stack, cost in costs}
    return ProfiledSide(profiler, [Profile(shares, None, exact=True)])


def causes(base, head):
    totals = (sum(cost for _, cost in costs) for costs in (base, head))
    found = explain(side(base), side(head), Change(*totals), "ns")
    return [(one.name, one.detail, round(one.base), round(one.head)) for one in found.causes]


def test_dispatches_are_matched_by_what_they_compute_and_shown_as_split_or_fused():
    same = (operation_frames("pool", "MaxPool 8"), 40)
    base = [same, (operation_frames("conv", "Conv 4"), 30), (operation_frames("mul", "Gemm 2"), 10)]
    base += [(operation_frames("add", "Add 2"), 10)]
    head = [same, (operation_frames("pack", "Conv 4"), 10), (operation_frames("mmt4d", "Conv 4"), 50)]
    head += [(operation_frames("mul_add", "Gemm 2", ["Gemm 2", "Add 2"]), 12)]
    assert causes(base, head) == [
        ("mmt4d", "Conv 4; split from conv into mmt4d, pack", 30, 60),
        ("mul_add", "Gemm 2 and Add 2; fused from mul, add", 20, 12),
    ]


def test_a_function_that_has_moved_is_matched_and_namesakes_in_two_modules_are_not():
    base = [([Frame("f", "old.c")], 50), ([Frame("g", "a.py", "a.py")], 25), ([Frame("g", "b.py", "b.py")], 25)]
    head = [([Frame("f", "new.c")], 50), ([Frame("g", "a.py", "a.py")], 25), ([Frame("g", "b.py", "b.py")], 45)]
    assert causes(base, head) == [("g", "", 25, 45)]


@pytest.mark.parametrize(
    ("base", "head", "expected"),
    [
        (BUSY, BUSY._replace(blocked_ns=100), ("(waiting)", 0, 100)),
        (BUSY._replace(parallelism=2), BUSY, ("(idle cores)", 0, 100)),
        (BUSY, BUSY, ("work", 100, 200)),
    ],
)
def test_time_that_is_spent_waiting_is_not_put_down_to_a_function(base, head, expected):
    costs = [([Frame("work")], 1)]
    change = Change(100, 200)
    (cause,) = explain(side(costs), side(costs), change, "ns", [*waits([(base, head)] * 3, change)]).causes
    assert (cause.name, cause.base, cause.head) == expected


def test_two_profilers_give_each_sides_heaviest_and_no_cause():
    base, head = [(operation_frames("conv", "Conv 4"), 3), ([Frame("b")], 1)], [([Frame("c")], 1)]
    found = explain(side(base, "iree"), side(head, "onnxruntime"), Change(400, 100), "ns")
    assert not found.causes
    assert [[(one.name, one.cost) for one in costs] for costs in found.heaviest] == [
        [("conv", 300), ("b", 100)],
        [("c", 100)],
    ]


def test_sizes_that_grow_in_proportion_or_from_nothing_are_listed():
    both = [([Frame("a")], 500), ([Frame("b")], 500)]
    for base, change in ((side(both), Change(1000, 1200)), (side([]), Change(0, 1000))):
        assert [one.name for one in explain(base, side(both), change, "bytes").causes] == ["a", "b"]


def test_a_profile_with_set_up_is_not_compared_with_one_without():
    base, head = side([([Frame("set-up")], 9), ([Frame("loop")], 1)]), side([([Frame("loop")], 1)])
    found = explain(base._replace(profiles=[base.profiles[0]._replace(has_setup=True)]), head, Change(10, 12), "ns")
    assert not found.causes and found.heaviest
