"""A file with a line for each trial that has been run, so that a command can be stopped and resumed."""

import json
import math
import statistics
import sys

from planted.programs import seconds_of


class Trials:
    def __init__(self, path):
        self._path = path
        path.touch()
        self._done = [json.loads(line) for line in path.read_text().splitlines()]

    def of(self, case):
        return [trial for trial in self._done if trial["case"] == case]

    def add(self, case, trial):
        self._done.append(trial := {"case": case, **trial})
        with open(self._path, "a") as log:
            print(json.dumps(trial), file=log)
        print(case, trial.get("verdict", ""), f"{trial.get('seconds', 0):.0f} s", file=sys.stderr, flush=True)

    def fill(self, wanted):
        """`wanted` gives each case's number of trials, and a function that runs one. The cases advance together."""
        while short := [case for case, (count, _) in wanted.items() if len(self.of(case)) < count]:
            case = min(short, key=lambda case: len(self.of(case)) / wanted[case][0])
            self.add(case, wanted[case][1](len(self.of(case))))


def deviation_of_a_pair(command, pairs=40):
    return statistics.stdev(math.log(seconds_of(command) / seconds_of(command)) for _ in range(pairs))
