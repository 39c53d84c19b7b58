import math
import random

from crossrig_tasks.benchmark.bisect.search import Search
from crossrig_tasks.benchmark.verdicts.paired_statistics import Comparison, design
from crossrig_tasks.benchmark.verdicts.records import Verdict


def search(times, spread, seed):
    noise = random.Random(seed)

    def probe(earlier, later, rule):
        comparison = Comparison(design(80, 1), rule)
        while not comparison.done:
            comparison.add(*(times[at] * math.exp(noise.gauss(0, spread)) for at in (earlier, later)))
        return Verdict(name="", id="", verdict=comparison.verdict or "inconclusive").with_estimate(comparison.estimate)

    return Search(len(times) - 1, times[-1] / times[0] - 1, 0.05, probe).find()


def test_a_step_is_found_wherever_it_is():
    for at in range(1, 33):
        found = search([1] * at + [1.15] * (33 - at), 0.06, seed=at)
        assert (found.after, found.last, bool(found.own)) == (at - 1, at, True)


def test_too_much_noise_leaves_a_range_that_holds_the_culprit():
    findings = [search([1] * 11 + [1.15] * 22, 0.45, seed) for seed in range(20)]
    assert all(found.after < 11 <= found.last for found in findings)
    assert sum(found.own is None and found.last - found.after > 1 for found in findings) >= 15


def test_a_gradual_slowdown_is_not_blamed_on_one_commit():
    found = search([1.005**at for at in range(33)], 0.05, seed=0)
    assert found.own is None and found.last - found.after > 2
