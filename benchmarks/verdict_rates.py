"""How often `crossrig ab` is right, live and beside a noisy neighbour. It needs compilers and some libraries.

apt install g++ zlib1g-dev libbz2-dev libbenchmark-dev
./bootstrap python benchmarks/verdict_rates.py trials.jsonl                   # about two hours
./bootstrap python benchmarks/verdict_rates.py trials.jsonl same --share 0.1  # a tenth of one case's trials

Each trial is added to the file, so the same command goes on where it was stopped. `--share 0` only prints the table.
"""

import argparse
import math
import statistics
import tempfile
from collections import Counter
from pathlib import Path

from planted.neighbour import noisy_neighbour
from planted.programs import HARNESSES, HIDDEN, PROGRAMS, TUNED_ON, Programs, crossrig_ab, run_ab
from planted.trials import Trials, deviation_of_a_pair

from crossrig.graph.checkouts import check_out

ROOT = Path(__file__).resolve().parents[1]
SLOWDOWNS = {"same": (0, "5%", 300), "10%": (0.1, "5%", 300), "2%": (0.02, "1%", 40)}
"""Each case's slowdown, threshold and number of trials."""
IN_HARNESSES = {"harness-same": 0, "harness-10%": 0.1}
MODELS = ("minilm", "resnet50")
HIDDEN_BUDGET = "--budget=20s"
"""Enough for every guard to have its finding. After that, only runs in turns are left."""
CASES = (*SLOWDOWNS, *IN_HARNESSES, *HIDDEN, *MODELS)


def trials_of(case, programs, names, folder):
    """How many, and a function that runs one. The programs take turns."""
    duet = ("--method=duet", "--budget=55s")
    if case in MODELS:
        root = folder / "models" if (folder / "models").exists() else check_out(ROOT, "HEAD", folder / "models")
        run_ab(root, label := f"//models:{case}-b1+default@x86", "--budget=1ms")  # It compiles the model.
        return 10, lambda _: run_ab(root, label, "--budget=160s")
    if case in HIDDEN:
        base, head = programs.hidden_slowdown(case)
        return 20, lambda _: crossrig_ab(folder / "planted", base, head, "--method=duet", HIDDEN_BUDGET)
    if case in IN_HARNESSES:
        both = [(name, programs.harness(name), programs.harness(name, IN_HARNESSES[case])) for name in HARNESSES]

        def in_harness(number):
            name, base, head = both[number % len(both)]
            return crossrig_ab(folder / "planted", base, head, *duet, format=name) | {"program": name}

        return 20, in_harness
    slowdown, threshold, count = SLOWDOWNS[case]
    sides = [(name, programs.command(name), programs.command(name, slowdown)) for name in names]

    def trial(number):
        name, base, head = sides[number % len(sides)]
        return crossrig_ab(folder / "planted", base, head, *duet, f"--threshold={threshold}") | {"program": name}

    return count, trial


def print_table(trials):
    print("| Case | Trials | Verdicts | By a duet | Mean seconds | Longest |\n|---|---|---|---|---|---|")
    for case in CASES:
        if done := trials.of(case):
            verdicts = Counter(one["verdict"] for one in done).most_common()
            seconds, duets = [one["seconds"] for one in done], sum(one["method"] == "duet" for one in done)
            cells = [case, len(done), ", ".join(f"{count} `{name}`" for name, count in verdicts), duets]
            cells += [f"{statistics.fmean(seconds):.0f}", f"{max(seconds):.0f}"]
            print(f"| {' | '.join(map(str, cells))} |")
    if noise := [one["deviation"] for one in trials.of("noise")]:
        print(f"\nA pair taken in turns deviated by {min(noise):.0%} to {max(noise):.0%}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("cases", nargs="*", help=", ".join(CASES).replace("%", "%%"))
    parser.add_argument("--share", type=float, default=1.0, help="of each case's trials")
    held_out = [name for name in PROGRAMS if name not in TUNED_ON]
    parser.add_argument("--programs", nargs="+", choices=PROGRAMS, default=held_out)
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(CASES):
        parser.error(f"there is no case {min(unknown)}")
    trials = Trials(arguments.file)
    if arguments.share:
        with tempfile.TemporaryDirectory() as temporary:
            programs, wanted = Programs(folder := Path(temporary)), {}
            for case in arguments.cases or CASES:
                count, trial = trials_of(case, programs, arguments.programs, folder)
                wanted[case] = math.ceil(count * arguments.share), trial
            with noisy_neighbour():
                trials.add("noise", {"deviation": deviation_of_a_pair(programs.command("bzip2"))})
                trials.fill(wanted)
    print_table(trials)


if __name__ == "__main__":
    main()
