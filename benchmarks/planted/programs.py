"""Commands that do a chosen amount of a real program's work, so that the slowdown is known."""

import json
import shlex
import statistics
import subprocess
import sys
import time
from pathlib import Path

from crossrig import machine

TUNED_ON = ("zlib",)
PROGRAMS = ("zlib", "bzip2", "difflib", "convnet")
HIDDEN = ("sleep", "threads", "lock", "cache", "memory")
"""Slowdowns of 20% that CPU time on one core may not show."""
HARNESSES = ("google-benchmark", "pytest-benchmark")
AMOUNT, AMOUNTS = 200, {"difflib": 400, "convnet": 2000}
DIFFLIB = """
import difflib, random, sys
chance = random.Random(0)
a, b = (chance.choices("abcdefghijkl", k=90) for _ in range(2))
for _ in range(int(sys.argv[1])):
    difflib.SequenceMatcher(None, a, b, autojunk=False).ratio()
"""
DIFFLIB_TEST = """
import difflib, os, random
def test_ratio(benchmark):
    chance = random.Random(0)
    a, b = (chance.choices("abcdefghijkl", k=40) for _ in range(2))
    benchmark(lambda: [difflib.SequenceMatcher(None, a, b).ratio() for _ in range(int(os.environ["AMOUNT"]))])
"""
MODEL = """
version: 1
models: {convnet: {format: convnet, batches: [1], dimensions: {size: 32}}}
measuring: {record: [instructions]}
"""


class Programs:
    def __init__(self, folder):
        self._folder = folder
        self._shares_of_work = {}
        self._work = str(folder / "work")
        source = Path(__file__).with_name("work.c")
        subprocess.run(["cc", "-O2", "-pthread", source, "-o", self._work, "-lz", "-lbz2"], check=True)

    def command(self, name, slowdown=0.0):
        """Call it on a quiet machine, since it times the start-up, to slow the whole command by that much."""
        amount = AMOUNTS.get(name, AMOUNT)
        if slowdown and name not in self._shares_of_work:
            once, tenfold = (
                min(seconds_of(self._doing(name, size)) for _ in range(9)) for size in (amount // 10, amount)
            )
            self._shares_of_work[name] = min((tenfold - once) / 0.9 / tenfold, 1)
        return self._doing(name, round(amount * (1 + slowdown / self._shares_of_work.get(name, 1))))

    def harness(self, name, slowdown=0.0):
        """The command of a benchmark in this format."""
        amount = f"AMOUNT={round(100 * (1 + slowdown))}"
        if name == "google-benchmark":
            program, source = self._folder / "harness", Path(__file__).with_name("harness.cc")
            subprocess.run(["c++", "-O2", source, "-o", program, "-lbenchmark", "-lbz2"], check=True)
            return f"{amount} {shlex.quote(str(program))} --benchmark_min_time=0.1 --benchmark_format=json"
        (test := self._folder / "test_difflib.py").write_text(DIFFLIB_TEST)
        pytest = shlex.join([sys.executable, "-m", "pytest", str(test), f"--rootdir={self._folder}"])
        options = "-p pytest_benchmark.plugin -p no:cacheprovider --benchmark-max-time=0.1"
        report = '--benchmark-json="$CROSSRIG_BENCHMARK_JSON"'
        return f"{amount} PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {pytest} {options} {report}"

    def hidden_slowdown(self, name):
        """The base and the head. Call it on a quiet machine, since some are found by timing."""
        kind, amount = "memory" if name == "cache" else name, str(AMOUNT)
        if name == "sleep":
            settings = 0, round(0.2e6 * min(seconds_of([self._work, kind, amount]) for _ in range(7)))
        elif kind == "memory":
            settings = self._working_sets(700 if name == "cache" else 8000)
        else:
            settings = 0, {"threads": 20, "lock": 60}[name]
        return [[self._work, kind, amount, str(setting)] for setting in settings]

    def _doing(self, name, amount):
        if name == "difflib":
            return [sys.executable, "-I", "-S", "-c", DIFFLIB, str(amount)]
        return self._model(amount) if name == "convnet" else [self._work, name, str(amount)]

    def _working_sets(self, smaller):
        larger = smaller
        while larger < 55_000:
            larger = round(larger * 1.15)
            base, head = ([self._work, "memory", str(AMOUNT), str(size)] for size in (smaller, larger))
            if statistics.median(seconds_of(head) / seconds_of(base) for _ in range(7)) >= 1.2:
                return smaller, larger
        sys.exit(f"No working set is 20% slower here than one of {smaller} kB.")

    def _model(self, amount):
        root = self._folder / "model"
        if not root.exists():
            root.mkdir()
            target = {"x86_64": "x86", "aarch64": "arm64"}[machine.architecture()]
            names = ("reference", f"module@{target}", f"verify@{target}")
            # Forced, so that IREE's runtime is installed even if the results are cached.
            command = ["-m", "crossrig", "run", *(f"//models:convnet-b1-{name}" for name in names), "--force"]
            command.append("--executor=host")
            (root / "registry.yaml").write_text(MODEL)
            subprocess.run([sys.executable, *command], cwd=root, check=True, stdout=sys.stderr)
        # The build that is made for qemu, so that every method measures one module.
        module = max(root.glob("build/models/convnet/b1/*/default/**/module.vmfb"), key=lambda path: len(path.parts))
        tools = machine.cache_folder().glob("venvs/iree-runtime-*/**/_runtime_libs/iree-benchmark-module")
        flags = ["--device=local-sync", f"--module={module}", "--function=main", f"--benchmark_min_time={amount}x"]
        return [str(next(tools)), *flags, f"--input=@{root}/build/models/convnet/b1/reference/input-0.npy"]


def seconds_of(command):
    began = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - began


def crossrig_ab(folder, base, head, *options, **keys):
    """The verdict of `crossrig ab` on two commits whose benchmarks are these commands."""

    def write(command):
        task = {"uses": "benchmark", "run": command} | keys
        (folder / "tasks.yaml").write_text(json.dumps({"tasks": {"speed": task}}))

    folder.mkdir(exist_ok=True)
    (folder / "registry.yaml").write_text("version: 1\n")
    write(base)
    commit(folder)
    write(head)
    return run_ab(folder, ":speed", *options)


def run_ab(folder, *arguments):
    """With the seconds of the whole command, which also checks out the base."""
    began = time.monotonic()
    command = [sys.executable, "-m", "crossrig", "ab", "--base=HEAD", "--json", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if not done.stdout:
        sys.exit(done.stderr)
    (found,) = json.loads(done.stdout)["benchmarks"]
    if found["verdict"] == "failed" or found["skipped"]:
        sys.exit(done.stderr + found["reason"])
    kept = ("verdict", "method", "change", "interval", "pairs", "reason")
    return {key: found[key] for key in kept} | {"seconds": time.monotonic() - began}


def commit(folder):
    identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
    for arguments in (["init"], ["add", "."], ["commit", "--allow-empty", "-m", "Plant"]):
        subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)
