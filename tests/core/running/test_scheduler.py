import threading
import time

from hypothesis import given, settings
from hypothesis import strategies as st

from crossrig.cancel import Cancel
from crossrig.running.scheduler import Job, Scheduler


def test_the_longest_chain_starts_first():
    deps = {"short": [], "long": [], "chain": [], "rest": ["chain"]}
    started = []
    seconds = {"short": 1, "long": 5, "chain": 0.1, "rest": 10}
    Scheduler(deps, seconds, 1, Cancel()).run(lambda name: Job(lambda: started.append(name)), lambda: False)
    assert started == ["chain", "rest", "long", "short"]


def test_independent_jobs_run_at_the_same_time():
    meeting = threading.Barrier(3, timeout=30)

    def meet():
        meeting.wait()

    Scheduler(dict.fromkeys("abc", ()), dict.fromkeys("abc", 1), 3, Cancel()).run(lambda _: Job(meet), lambda: False)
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

    scheduler = Scheduler(deps, dict.fromkeys(deps, 1), cpus, Cancel())
    scheduler.run(lambda name: Job(lambda: work(name), *jobs[int(name)][1:]), lambda: False)
    assert sorted(done) == sorted(deps)
