"""Which method finds the smallest slowdown in the same seconds: crossrig's three, `asv continuous`, or hyperfine.

./bootstrap python benchmarks/race.py race.jsonl      # about ten hours; it needs hyperfine, qemu-user and libbz2-dev
./bootstrap python benchmarks/race.py race.jsonl --programs bzip2 --noise noisy --slowdowns 0 2 10 --trials 5

Every method has a threshold of 0.5% and a false-alarm rate of at most 1%, and may stop early. Each trial is added to
the file, so the same command goes on where it was stopped. `--trials 0` only prints the table.
"""

import argparse
import itertools
import json
import math
import os
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

from planted.neighbour import noisy_neighbour
from planted.programs import PROGRAMS, TUNED_ON, Programs, commit, crossrig_ab, seconds_of
from planted.trials import Trials, deviation_of_a_pair
from scipy import stats

ASV = "asv==0.6.5"
THRESHOLD, RISK = 0.005, 0.01
OURS = {"duet": "--method=duet", "pairs": "--method=pairs", "instructions": "--metric=instructions"}
METHODS = (*OURS, "asv", "hyperfine")
ASV_BENCHMARK = """
import json, os, subprocess

def time_command():
    subprocess.run(COMMAND, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

def setup():
    global COMMAND
    with open(os.path.join(os.environ["ASV_ENV_DIR"], "command.json")) as file:
        COMMAND = json.load(file)
"""
ASV_SECONDS_A_ROUND, ASV_SECONDS_TO_SWITCH = 4, 1
"""Switching commits is part of a round, so shorter rounds would leave asv fewer samples."""


def with_crossrig(option, folder, base, head, seconds):
    return crossrig_ab(
        folder / "crossrig", base, head, option, f"--threshold={THRESHOLD:%}", f"--budget={seconds - 1}s"
    )


def with_hyperfine(folder, base, head, seconds):
    """It runs one command and then the other. Welch's t-test judges its times."""
    runs, began = max(int(seconds / 2 / statistics.fmean(seconds_of(base) for _ in range(5))), 3), time.monotonic()
    report = folder / "hyperfine.json"
    options = ["--shell=none", "--style=none", f"--runs={runs}", f"--export-json={report}"]
    subprocess.run(["hyperfine", *options, shlex.join(base), shlex.join(head)], check=True, capture_output=True)
    before, after = (result["times"] for result in json.loads(report.read_bytes())["results"])
    change = statistics.fmean(after) / statistics.fmean(before) - 1
    differs = abs(change) > THRESHOLD and stats.ttest_ind(before, after, equal_var=False).pvalue < RISK
    verdict = ("regressed" if change > 0 else "improved") if differs else "inconclusive"
    return {"verdict": verdict, "change": change, "seconds": time.monotonic() - began}


def with_asv(folder, base, head, seconds):
    """Its own test decides, which is Mann and Whitney's. Making its environment is not part of its seconds."""
    root, asv = folder / "asv", folder / "asv-venv/bin/asv"
    variables = os.environ | {"HOME": str(root / "home")}

    def run(*arguments):
        return subprocess.run([asv, *arguments], cwd=root, env=variables, capture_output=True, text=True)

    if is_new := not root.exists():
        subprocess.run(["uv", "venv", "--quiet", asv.parents[1]], check=True)
        subprocess.run(["uv", "pip", "install", "--quiet", "--python", asv.parents[1], ASV], check=True)
        write_asv_project(root)
    for command in (base, head):
        (root / "command.json").write_text(json.dumps(command))
        commit(root)
    if is_new:
        run("machine", "--yes").check_returncode()
        subprocess.run([asv, "setup"], cwd=root, capture_output=True)  # Its status is 1 even when all is well.
    shutil.rmtree(root / ".asv/results", ignore_errors=True)
    rounds = max(round(seconds / ASV_SECONDS_A_ROUND), 2)
    a_side = (ASV_SECONDS_A_ROUND - ASV_SECONDS_TO_SWITCH) / 2
    repeat = max(round(a_side / statistics.fmean(seconds_of(base) for _ in range(5))), 2)
    settings = {"rounds": rounds, "repeat": repeat, "number": 1, "warmup_time": 0}
    options = [
        "--interleave-rounds",
        f"--factor={1 + THRESHOLD}",
        *(f"-a{key}={value}" for key, value in settings.items()),
    ]
    began = time.monotonic()
    done = run("continuous", *options, "HEAD~", "HEAD")
    said = done.stdout + done.stderr
    endings = {
        "PERFORMANCE DECREASED": "regressed",
        "PERFORMANCE INCREASED": "improved",
        "NOT SIGNIFICANTLY": "inconclusive",
    }
    if "failed" in said or not (verdicts := [verdict for text, verdict in endings.items() if text in said]):
        raise SystemExit(said)
    return {"verdict": verdicts[0], "seconds": time.monotonic() - began}


def write_asv_project(root):
    (root / "benchmarks").mkdir(parents=True)
    (root / "home").mkdir()
    (root / "benchmarks/__init__.py").touch()
    (root / "benchmarks/planted.py").write_text(ASV_BENCHMARK)
    (root / ".gitignore").write_text(".asv\nhome\n__pycache__\n")
    settings = {
        "version": 1,
        "project": "planted",
        "repo": ".",
        "branches": ["HEAD"],
        "environment_type": "virtualenv",
        "env_dir": ".asv/env",
        "results_dir": ".asv/results",
        "build_command": [],
        "uninstall_command": [],
        "install_command": [
            'python -c "import shutil, sys; shutil.copy(*sys.argv[1:])" {build_dir}/command.json {env_dir}'
        ],
    }
    (root / "asv.conf.json").write_text(json.dumps(settings))


def case_of(*parts):
    return " ".join(map(str, parts))


def print_table(trials, arguments):
    print(f"| Machine | Program | Method | {' | '.join(f'{size:g}%' for size in arguments.slowdowns)} | Mean seconds |")
    print("|---" * (len(arguments.slowdowns) + 4) + "|")
    for row in itertools.product(arguments.noise, arguments.programs, arguments.methods):
        cells, seconds = [], []
        for size in arguments.slowdowns:
            done = trials.of(case_of(*row, size, arguments.seconds))
            alarms = ("regressed",) if size else ("regressed", "improved")
            cells.append(f"{sum(one['verdict'] in alarms for one in done)}/{len(done)}" if done else "")
            seconds += [one["seconds"] for one in done]
        print(f"| {' | '.join([*row, *cells])} | {statistics.fmean(seconds or [math.nan]):.0f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("file", type=Path)
    add("--programs", nargs="+", choices=PROGRAMS, default=[name for name in PROGRAMS if name not in TUNED_ON])
    add("--methods", nargs="+", choices=METHODS, default=METHODS)
    add("--noise", nargs="+", choices=("noisy", "quiet"), default=("noisy", "quiet"))
    add("--slowdowns", nargs="+", type=float, default=(0.0, 1.0, 2.0, 5.0, 10.0, 25.0), metavar="PERCENT")
    add("--seconds", type=int, default=20)
    add("--trials", type=int, default=10)
    arguments = parser.parse_args()
    trials = Trials(arguments.file)
    with tempfile.TemporaryDirectory() as temporary:
        programs = Programs(folder := Path(temporary))
        methods = {name: partial(with_crossrig, option) for name, option in OURS.items()}
        methods |= {"asv": with_asv, "hyperfine": with_hyperfine}
        for noise in arguments.noise if arguments.trials else ():
            wanted = {}
            for name, method, size in itertools.product(arguments.programs, arguments.methods, arguments.slowdowns):
                sides = programs.command(name), programs.command(name, size / 100)
                trial = partial(methods[method], folder, *sides, arguments.seconds)
                wanted[case_of(noise, name, method, size, arguments.seconds)] = (
                    arguments.trials,
                    lambda _, trial=trial: trial(),
                )
            with noisy_neighbour(noise == "noisy"):
                trials.add(noise, {"deviation": deviation_of_a_pair(programs.command("bzip2"))})
                trials.fill(wanted)
    print_table(trials, arguments)


if __name__ == "__main__":
    main()
