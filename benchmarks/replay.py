"""Replay a recording of identical code through the code that gives verdicts, with slowdowns multiplied into one side.

    ./bootstrap python benchmarks/replay.py RECORDING

A recording is JSON: a list of consecutive process runs, each a list of its repetitions' times. `--record` first
makes one, of MiniLM. Each trial starts at a random run, and goes on through the runs that follow it.
"""

import argparse
import json
import math
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean, median

from crossrig.graph.checkouts import check_out
from crossrig_tasks.benchmark.compare.judge import MOST_POINTS, Judge
from crossrig_tasks.benchmark.results.records import Benchmark, Results
from crossrig_tasks.benchmark.results.series import data_points
from crossrig_tasks.benchmark.verdicts.paired_statistics import USUAL_PAIRS, Comparison, design
from crossrig_tasks.benchmark.verdicts.records import Verdict
from crossrig_tasks.benchmark.verdicts.thresholds import Thresholds

RULE = Thresholds(None).rule(Verdict(name="", id=""))
RUNS_IN_A_FILE = 5


def record(path, runs=300):
    with tempfile.TemporaryDirectory() as folder:
        root = check_out(Path(__file__).resolve().parents[1], "HEAD", Path(folder) / "checkout")
        with open(root / "registry.yaml", "a") as registry:
            print(f"measuring: {{runs: {runs}, repetitions: 10, min_time: 20ms}}", file=registry)
        command = [sys.executable, "-m", "crossrig", "run", "//models:minilm-b1+default@x86"]
        subprocess.run(command, cwd=root, check=True, stdout=sys.stderr)
        (entry,) = json.loads((root / "build/results/benchmark-results-local.json").read_text())["benchmarks"]
    path.write_text(json.dumps(entry["runs_ns"]))


def paired(times, factor, among=1):
    comparison, at = Comparison(design(USUAL_PAIRS, among), RULE), random.randrange(len(times))
    while not comparison.done:
        base, head = random.sample([times[at % len(times)], times[(at + 1) % len(times)]], 2)
        comparison.add(base, head * factor)
        at += 2
    return comparison


def stored(runs, factor, history, gap):
    """A file holds a few consecutive runs. The head comes `gap` files after the base."""

    def file(at, factor=1):
        own = [[time * factor for time in runs[(at + n) % len(runs)]] for n in range(RUNS_IN_A_FILE)]
        entry = Benchmark(id="", name="", status="ran", runs_ns=own, median_ns=median(map(median, own)))
        return next(data_points(Results(commit=None, device="here", benchmarks=[entry])))

    at = random.randrange(len(runs))
    base, head = file(at), file(at + gap * RUNS_IN_A_FILE, factor)
    past = [file(at - n * RUNS_IN_A_FILE) for n in range(history)]
    return Judge(Thresholds(None), {base.key: past}).verdicts({base.key: base}, {base.key: head})[0].verdict


def share(verdicts, *names):
    return f"{fmean(verdict in names for verdict in verdicts):.1%}"


def paired_rows(times, trials):
    same = [paired(times, 1).verdict for _ in range(trials)]
    yield "Identical code called `regressed` or `improved`", share(same, "regressed", "improved")
    suites = [any(paired(times, 1, 20).verdict == "regressed" for _ in range(20)) for _ in range(trials // 5)]
    yield "A suite of 20 identical benchmarks fails", share(suites, True)
    yield "Identical code called `unchanged`", share(same, "unchanged")
    for slowdown in (10, 20):
        found = [paired(times, 1 + slowdown / 100) for _ in range(trials)]
        pairs = fmean(len(one.pairs) for one in found)
        yield (
            f"A {slowdown}% slowdown is found",
            f"{share([one.verdict for one in found], 'regressed')}, in {pairs:.0f} pairs",
        )
    # The same recording, with its logarithms' deviation scaled to 1%.
    logs = [math.log(time / median(times)) for time in times]
    calm = [math.exp(log * 0.01 / math.sqrt(fmean(one * one for one in logs))) for log in logs]
    yield "Pairs on a benchmark with 1% spread", f"{fmean(len(paired(calm, 1).pairs) for _ in range(trials)):.1f}"
    usual = [abs(random.choice(times) / random.choice(times) - 1) > 0.05 for _ in range(trials)]
    yield "For contrast: two runs differ by over 5%", share(usual, True)


def stored_rows(runs, trials):
    for history in (0, 10, MOST_POINTS):
        kind = f"{history} results of history" if history else "two lone files"
        same, slower = (
            [stored(runs, factor, history, random.randint(1, 15)) for _ in range(trials // 2)] for factor in (1, 1.5)
        )
        yield f"`compare`, {kind}: identical code called changed", share(same, "regressed", "improved")
        yield f"`compare`, {kind}: a 50% slowdown is found", share(slower, "regressed")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("recording", type=Path)
    parser.add_argument("--record", action="store_true")
    parser.add_argument("--trials", type=int, default=4000)
    arguments = parser.parse_args()
    if arguments.record:
        record(arguments.recording)
    runs = json.loads(arguments.recording.read_bytes())
    if len(runs) < 2 * USUAL_PAIRS:
        sys.exit(f"A recording needs {2 * USUAL_PAIRS} runs, or a trial would use some twice.")
    random.seed(0)
    for rows in (paired_rows([median(run) for run in runs], arguments.trials), stored_rows(runs, arguments.trials)):
        for name, figure in rows:
            print(f"| {name} | {figure} |", flush=True)


if __name__ == "__main__":
    main()
