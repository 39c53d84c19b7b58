"""How often `crossrig report` lays a planted step at the right result, in recorded noise, and how often it invents one.

./bootstrap python benchmarks/attribution.py RECORDING...

A recording is a list of runs of unchanged code, each a list of times, as `replay.py --record` writes. A history is a
stretch of it, forwards or backwards, with one run for each commit. A step is in deviations of the whole recording.
"""

import argparse
import json
from pathlib import Path

import numpy as np

from crossrig_tasks.benchmark.history.steps import noisy_steps

SMALLEST = 0.005
AGES = {2: (3, 10, 50), 3: (1, 3, 10, 50), 5: (1, 2, 3, 10, 50), 10: (1, 2, 3, 10, 50)}
"""By the size of a step. An age of 1 means that only the newest result has it."""


def report(logs, length, trials):
    chance = np.random.default_rng(0)

    def history():
        start = chance.integers(len(logs) - length + 1)
        return logs[start : start + length][:: chance.choice([-1, 1])].copy()

    unchanged = [noisy_steps(history(), SMALLEST).steps for _ in range(5 * trials)]
    confirmed = np.mean([any(step.is_certain for step in steps) for steps in unchanged])
    print(f"  With no step: {np.mean(list(map(bool, unchanged))):.1%} have a change, {confirmed:.1%} a confirmed one")
    for size, ages in AGES.items():
        cells = []
        for age in (age for age in ages if age <= length / 2):
            widths = []
            for _ in range(trials):
                (values := history())[-age:] += size * logs.std() * chance.choice([-1, 1])
                steps = noisy_steps(values, SMALLEST).steps
                widths += [one.last - one.first + 1 for one in steps if one.first <= length - age <= one.last][:1]
            exact = f"{widths.count(1) / trials:.0%} exactly, median width {np.median(widths or [0]):.0f}"
            cells.append(f"age {age}: {len(widths) / trials:.0%} ({exact})")
        print(f"  {size} deviations:", "; ".join(cells))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("recordings", nargs="+", type=Path)
    parser.add_argument("--length", type=int, default=100, help="the results in a history")
    parser.add_argument("--trials", type=int, default=200)
    arguments = parser.parse_args()
    for path in arguments.recordings:
        logs = np.log([np.median(run) for run in json.loads(path.read_bytes())])
        print(f"{path.name}: {len(logs)} runs, which deviate by {logs.std():.1%}")
        report(logs, arguments.length, arguments.trials)


if __name__ == "__main__":
    main()
