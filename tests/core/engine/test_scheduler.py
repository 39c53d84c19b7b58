import threading
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossrig.engine.job_queue import Job, JobQueue
from crossrig.engine.scheduler import Scheduler
from crossrig.model.cancel import Cancel


def test_the_longest_chain_starts_first():
    deps = {"short": [], "long": [], "chain": [], "rest": ["chain"]}
    started = []
    seconds = {"short": 1, "long": 5, "chain": 0.1, "rest": 10}
    Scheduler(deps, seconds.get, 1, Cancel()).run(lambda name: Job(lambda: started.append(name)), lambda: False)
    assert started == ["chain", "rest", "long", "short"]


def test_independent_jobs_run_at_the_same_time():
    meeting = threading.Barrier(3, timeout=30)

    def meet():
        meeting.wait()

    Scheduler(dict.fromkeys("abc", ()), dict.fromkeys("abc", 1).get, 3, Cancel()).run(
        lambda _: Job(meet), lambda: False
    )
    assert not meeting.broken


@settings(max_examples=60)
@given(
    jobs=st.lists(
        st.tuples(st.sets(st.integers(0, 11)), st.integers(1, 5), st.frozensets(st.sampled_from("gp"))), max_size=12
    ),
    cpus=st.integers(1, 4),
)
def test_order_shares_and_resources_hold_on_any_graph(jobs, cpus):
    deps = {str(at): [str(dep) for dep in needs if dep < at] for at, (needs, _, _) in enumerate(jobs)}
    running, done, mutex = set(), [], threading.Lock()

    def work(name):
        with mutex:
            running.add(int(name))
            assert set(deps[name]) <= set(done)
            assert sum(min(jobs[at][1], cpus) for at in running) <= cpus
            held = [resource for at in running for resource in jobs[at][2]]
            assert len(held) == len(set(held))
        time.sleep(0.001)
        with mutex:
            running.remove(int(name))
            done.append(name)

    scheduler = Scheduler(deps, dict.fromkeys(deps, 1).get, cpus, Cancel())
    scheduler.run(lambda name: Job(lambda: work(name), *jobs[int(name)][1:]), lambda: False)
    assert sorted(done) == sorted(deps)


def test_a_slow_check_holds_up_neither_other_checks_nor_jobs():
    job_ran = threading.Event()

    def check(name):
        if name == "slow":
            assert job_ran.wait(30)
            return None
        return Job(job_ran.set)

    Scheduler({"slow": [], "quick": []}, {"slow": 1, "quick": 1}.get, 1, Cancel()).run(check, lambda: False)
    assert job_ran.is_set()


def test_a_dependent_waits_for_the_job_that_a_job_returns():
    order = []

    def check(name):
        order.append(f"check {name}")
        return Job(lambda: Job(lambda: order.append(f"second job of {name}")), cpus=0) if name == "a" else None

    Scheduler({"a": [], "b": ["a"]}, {"a": 1, "b": 1}.get, 1, Cancel(), slots=1).run(check, lambda: False)
    assert order == ["check a", "second job of a", "check b"]


def test_once_halted_nothing_more_starts():
    ran = []
    scheduler = Scheduler(dict.fromkeys("abc", ()), dict.fromkeys("abc", 1).get, 1, Cancel())
    scheduler.run(lambda name: Job(lambda: ran.append(name)), lambda: bool(ran))
    assert len(ran) == 1


def test_an_exception_in_a_job_cancels_the_run_and_is_raised():
    cancel = Cancel()
    with pytest.raises(ZeroDivisionError):
        Scheduler({"a": []}, {"a": 1}.get, 1, cancel).run(lambda _: Job(lambda: 1 / 0), lambda: False)
    assert cancel.requested


def test_a_small_job_does_not_overtake_a_large_one_that_is_waiting_for_cpus():
    queue, small = JobQueue(cpus=2, slots=0), Job(print)
    queue.add(3, "running", small)
    queue.take()
    queue.add(2, "large", Job(print, cpus=2))
    queue.add(1, "small", small)
    assert queue.take() is None
    queue.release(small)
    assert queue.take()[0] == "large"
