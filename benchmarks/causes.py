"""How often `crossrig ab --why` names the function in which a slowdown was planted, and what it says of ResNet50.

apt install libstb-dev linux-perf qemu-user g++-aarch64-linux-gnu
./bootstrap python benchmarks/causes.py causes.jsonl            # about half an hour
./bootstrap python benchmarks/causes.py causes.jsonl c python   # two of the cases

Each trial is added to the file, so the same command goes on where it was stopped. `--share 0` only prints the table.
"""

import argparse
import functools
import json
import math
import random
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import yaml
from planted.repeats import Mpmath, Stb
from planted.trials import Trials

ROOT = Path(__file__).resolve().parents[1]
COUNTED = ("--metric=instructions",)
TIMED = ("--threshold=2%", "--budget=40s")
PLANTED = {
    "c": (Stb, ":speed@x86", TIMED),
    "arm64": (Stb, ":speed@arm64", COUNTED),
    "riscv": (Stb, ":speed@riscv", COUNTED),
    "python": (Mpmath, ":speed", TIMED),
}
"""Each case's library, benchmark and options."""
MODELS = {"tuned": ("default", "tuned"), "im2col": ("default", "im2col"), "onnxruntime": ("onnxruntime", "tuned")}
IM2COL = "--iree-global-opt-use-im2col-for-convs=true"
"""Without AVX-512, the tuned module is faster than the default one only with this flag."""
CASES = dict.fromkeys((*PLANTED, "same"), 20) | {"python": 10} | dict.fromkeys(MODELS, 1)
"""Each one's number of trials."""
SLOWDOWNS, SHARES = (0.05, 0.1), (0.02, 0.2)
MOST_IN_CALLEES = 0.5
"""Of a function's own time. Repeating one that mostly calls others would slow those."""


def crossrig(root, *arguments):
    command = [sys.executable, "-m", "crossrig", *arguments, "--json", "--executor=host"]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    return json.loads(done.stdout or sys.exit(done.stderr))


def why(root, *arguments):
    (found,) = crossrig(root, "ab", "--why", *arguments)["benchmarks"]
    if found["verdict"] == "failed" or found["skipped"]:
        sys.exit(found["reason"])
    profile = found["profile"] or {}
    kept = {key: found[key] for key in ("verdict", "change", "causes")}
    return kept | {key: profile.get(key) for key in ("notes", "heaviest")} | {"seconds": profile.get("seconds", 0)}


class Planter:
    def __init__(self, library, label, options):
        self._library, self._arguments = library, ("--base=HEAD", label, *options)
        library.mend()
        counted, expected = options == COUNTED, library.output()  # That also compiles Python's bytecode.
        sampled = crossrig(library.root, "profile", ":speed@x86" if counted else label)
        costs = (crossrig(library.root, "profile", label, *options) if counted else sampled)["costs"]
        callees = _in_callees(library.root / sampled["speedscope"])
        self.costs = {
            (one["name"], one["file"]): one["share"]
            for one in costs
            if SHARES[0] <= one["share"] <= SHARES[1]
            and callees[one["name"]] < MOST_IN_CALLEES * one["share"]
            and library.plant(one["name"], one["file"], 1)
            and library.output() == expected
        }
        """What one more call of each function adds. Those whose work cannot be done twice are left out."""
        self._shares = dict(self.costs)
        print("Drawing from", *(name for name, _ in self.costs), file=sys.stderr)

    def trial(self, number):
        """One whose slowdown misses the range is put right and tried again, whatever it has named."""
        chance = random.Random(number)
        while True:
            function, slowdown = chance.choice(sorted(self.costs)), chance.uniform(*SLOWDOWNS)
            for _ in range(3):
                self._library.plant(*function, slowdown / self.costs[function])
                found = why(self._library.root, *self._arguments)
                if SLOWDOWNS[0] <= found["change"] <= SLOWDOWNS[1]:
                    is_right = [one["name"] for one in found["causes"][:1]] == [function[0]]
                    return found | {"planted": function[0], "share": self._shares[function], "right": is_right}
                self.costs[function] *= max(found["change"] / slowdown, 0.25)
                slowdown = statistics.fmean(SLOWDOWNS)
            del self.costs[function]


def _in_callees(speedscope):
    recorded, shares = json.loads(speedscope.read_bytes()), Counter()
    (profile,), frames = recorded["profiles"], recorded["shared"]["frames"]
    for (*callers, leaf), weight in zip(profile["samples"], profile["weights"], strict=True):
        shares.update({frames[at]["name"]: weight / profile["endValue"] for at in set(callers) - {leaf}})
    return shares


class Resnet:
    """A workspace with our ResNet50 and our compile configs, and one more."""

    def __init__(self, root):
        ours, self.root = yaml.safe_load((ROOT / "registry.yaml").read_bytes()), root
        configs = {name: config | {"ids": {}} for name, config in ours["compile_configs"].items()}
        configs["im2col"] = {"flags": [*configs["tuned"]["flags"], IM2COL]}
        models = {"resnet50": ours["models"]["resnet50"]}
        root.mkdir()
        (root / "registry.yaml").write_text(json.dumps({"version": 1, "models": models, "compile_configs": configs}))


def trial_of(case, library):
    """A function that runs one."""
    if case in MODELS:
        arguments = ("--variants", *MODELS[case], f"//models:resnet50-b1+{MODELS[case][1]}@x86", "--method=pairs")
        return lambda _: why(library(Resnet).root, *arguments)
    if case == "same":

        def trial(number):
            (one := library((Stb, Mpmath)[number % 4 == 3])).mend()
            found = why(one.root, "--base=HEAD", ":speed@x86" if isinstance(one, Stb) else ":speed", "--why-all")
            return found | {"right": not found["causes"]}

        return trial
    kind, label, options = PLANTED[case]
    return Planter(library(kind), label, options).trial


def print_table(trials):
    print("| Case | Trials | Right | Functions | Mean seconds of `--why` | Longest |\n|---|---|---|---|---|---|")
    for case in (*PLANTED, "same"):
        if done := trials.of(case):
            seconds, functions = [one["seconds"] for one in done], {one.get("planted") for one in done} - {None}
            cells = [case, len(done), sum(one["right"] for one in done), len(functions) or ""]
            print(f"| {' | '.join(map(str, cells))} | {statistics.fmean(seconds):.0f} | {max(seconds):.0f} |")
    for case in ("tuned", "im2col"):
        for found in trials.of(case):
            shares = [one["share"] or 0 for one in found["causes"]]
            print(f"\nResNet50, {case}: {found['change']:+.0%}. {len(shares)} causes make {sum(shares):.0%} of that.")
    for found in trials.of("onnxruntime"):
        print(f"\nResNet50, IREE against onnxruntime: {found['change']:+.0%}.")
        for side, costs in found["heaviest"].items():
            print(*(f"{side} {one['cost'] / 1e6:6.1f} ms  {one['detail']}" for one in costs[:5]), sep="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("cases", nargs="*", help=", ".join(CASES))
    parser.add_argument("--share", type=float, default=1.0, help="of each case's trials")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(CASES):
        parser.error(f"there is no case {min(unknown)}")
    trials = Trials(arguments.file)
    with tempfile.TemporaryDirectory() as temporary:
        library = functools.cache(lambda kind: kind(Path(temporary, kind.__name__)))
        for case in arguments.cases or CASES:
            if len(trials.of(case)) < (count := math.ceil(CASES[case] * arguments.share)):
                trials.fill({case: (count, trial_of(case, library))})
    print_table(trials)


if __name__ == "__main__":
    main()
