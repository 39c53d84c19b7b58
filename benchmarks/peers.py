"""crossrig beside ninja, doit and Turborepo, on one generated monorepo. It needs ninja, nginx, npm and GNU time.

./bootstrap python benchmarks/peers.py                   # 1,000 packages; about four minutes
./bootstrap python benchmarks/peers.py 10000 --rounds 3
UV_PYTHON=/usr/bin/python3 ./bootstrap python benchmarks/peers.py   # crossrig and doit on another Python
"""

import argparse
import hashlib
import json
import os
import platform
import random
import shutil
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests/support"))

import services  # noqa: E402

TURBO = "2.11.17"
CASES = ("Nothing changed", "One leaf edited", "Outputs deleted", "Cold")
Graph = dict[str, list[str]]


def make_graph(size: int) -> Graph:
    chance, names = random.Random(0), [f"p{number:05}" for number in range(size)]
    return {name: sorted(chance.sample(names[:at], min(at, chance.randint(0, 3)))) for at, name in enumerate(names)}


def command_of(deps: list[str]) -> str:
    sums = f"; sha256sum {' '.join(f'../{dep}/out.txt' for dep in deps)} >> out.txt" if deps else ""
    return f"cat src/* > out.txt{sums}"


def write_sources(root: Path, graph: Graph) -> None:
    chance = random.Random(1)
    for name in graph:
        (root / "packages" / name / "src").mkdir(parents=True)
        for number in range(20):
            (root / "packages" / name / f"src/{number:02}.txt").write_text(chance.randbytes(512).hex())
    (root / ".gitignore").write_text("out.txt\n.turbo\n.crossrig\n.doit*\n.ninja*\n__pycache__\n")


@dataclass
class Runner:
    name: str
    root: Path
    command: list[str]
    state: list[str]
    """Patterns for what it remembers, relative to its root."""
    variables: dict[str, str] = field(default_factory=dict)

    def run(self) -> tuple[float, float, float]:
        """Wall seconds, CPU seconds with its tasks', and the peak resident megabytes of its largest process."""
        with tempfile.NamedTemporaryFile("r") as usage, tempfile.TemporaryFile("w+") as printed:
            # GNU time, since a child of this process would start with this process's peak.
            command = ["time", "-o", usage.name, "-f", "%U %S %M", *self.command]
            began = time.monotonic()
            done = subprocess.run(
                command, cwd=self.root, env=os.environ | self.variables, stdout=printed, stderr=printed
            )
            wall = time.monotonic() - began
            if done.returncode:
                printed.seek(0)
                sys.exit(printed.read()[-3000:])
            user, system, peak = map(float, usage.read().split())
        return wall, user + system, peak * 1024 / 1e6

    def prepare(self, case: str, leaf: str, number: int) -> None:
        if case == "One leaf edited":
            (self.root / "packages" / leaf / "src/00.txt").write_text(f"{number:01024}")
        if case in ("Outputs deleted", "Cold"):
            for path in self.root.glob("packages/*/out.txt"):
                path.unlink()
        for path in [path for pattern in self.state for path in self.root.glob(pattern)] if case == "Cold" else ():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        os.sync()

    def outputs(self) -> str:
        return hashlib.sha256(b"".join(map(Path.read_bytes, sorted(self.root.glob("packages/*/out.txt"))))).hexdigest()


def crossrig(root: Path, graph: Graph, tools: Path) -> Runner:
    """Installed from a wheel, with bytecode, as users have it."""
    subprocess.run(["uv", "venv", "--quiet", tools / "venv"], check=True)
    install = ["uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", tools / "venv"]
    subprocess.run([*install, "--no-cache", ROOT, "doit", "--constraints", ROOT / "requirements-dev.txt"], check=True)
    (root / "registry.yaml").write_text("version: 1\n")
    for name, deps in graph.items():
        labels = json.dumps([f"//packages/{dep}:build" for dep in deps])
        text = f"tasks:\n  build:\n    run: {command_of(deps)}\n    outputs: [out.txt]\n    deps: {labels}\n"
        (root / "packages" / name / "tasks.yaml").write_text(text)
    variables = {"CROSSRIG_CACHE_DIR": f"{root}-cache"}
    command = [f"{tools}/venv/bin/crossrig", "run", "//...", "-j", "2"]
    return Runner("crossrig", root, command, [".crossrig", f"../{root.name}-cache"], variables)


def ninja(root: Path, graph: Graph, tools: Path) -> Runner:
    lines = ["rule sh", "  command = $script"]
    for name, deps in graph.items():
        inputs = [*(f"{name}/src/{number:02}.txt" for number in range(20)), *(f"{dep}/out.txt" for dep in deps)]
        lines.append(f"build packages/{name}/out.txt: sh {' '.join(f'packages/{path}' for path in inputs)}")
        lines.append(f"  script = cd packages/{name} && {command_of(deps)}")
    (root / "build.ninja").write_text("\n".join(lines) + "\n")
    return Runner("ninja", root, ["ninja", "-j", "2"], [".ninja*"])


def doit(root: Path, graph: Graph, tools: Path) -> Runner:
    tasks = [
        {
            "name": name,
            "actions": [f"cd packages/{name} && {command_of(deps)}"],
            "file_dep": [f"packages/{name}/src/{number:02}.txt" for number in range(20)]
            + [f"packages/{dep}/out.txt" for dep in deps],
            "targets": [f"packages/{name}/out.txt"],
        }
        for name, deps in graph.items()
    ]
    (root / "tasks.json").write_text(json.dumps(tasks))
    (root / "dodo.py").write_text("import json\ndef task_build():\n    yield from json.load(open('tasks.json'))\n")
    return Runner("doit", root, [f"{tools}/venv/bin/doit", "-n", "2", "-P", "thread"], [".doit*"])


def turborepo(root: Path, graph: Graph, tools: Path) -> Runner:
    """Its native binary, with a stand-in for `npm run` so that no Node starts."""
    package = f"@turbo/linux-{'64' if platform.machine() == 'x86_64' else 'arm64'}@{TURBO}"
    archive = subprocess.check_output(["npm", "pack", "--silent", package], cwd=tools, text=True).strip()
    with tarfile.open(tools / archive) as packed:
        packed.extractall(tools / "turbo", filter="data")
    (binary,) = tools.glob("turbo/*/bin/turbo")
    binary.chmod(0o755)
    (tools / "bin").mkdir()
    (tools / "bin/npm").write_text("#!/bin/sh\n. ./build.sh\n")
    (tools / "bin/npm").chmod(0o755)
    top = {"name": "root", "private": True, "packageManager": "npm@10.8.2", "workspaces": ["packages/*"]}
    locked: dict[str, object] = {"": top}
    for name, deps in graph.items():
        manifest = {"name": name, "version": "1.0.0", "dependencies": dict.fromkeys(deps, "*")}
        locked |= {f"packages/{name}": manifest, f"node_modules/{name}": {"resolved": f"packages/{name}", "link": True}}
        (root / "packages" / name / "package.json").write_text(
            json.dumps(manifest | {"scripts": {"build": "sh build.sh"}})
        )
        (root / "packages" / name / "build.sh").write_text(command_of(deps) + "\n")
    (root / "package.json").write_text(json.dumps(top))
    (root / "package-lock.json").write_text(json.dumps({"name": "root", "lockfileVersion": 3, "packages": locked}))
    (root / "turbo.json").write_text(
        json.dumps({"tasks": {"build": {"dependsOn": ["^build"], "outputs": ["out.txt"]}}})
    )
    variables = {"PATH": f"{tools}/bin:{os.environ['PATH']}", "TURBO_TELEMETRY_DISABLED": "1", "DO_NOT_TRACK": "1"}
    command = [str(binary), "run", "build", "--concurrency=2", "--no-daemon", "--no-update-notifier", "--ui=stream"]
    return Runner(
        "Turborepo", root, [*command, "--output-logs=errors-only"], [".turbo", "packages/*/.turbo"], variables
    )


def set_up(folder: Path, graph: Graph, names: list[str]) -> list[Runner]:
    runners = []
    for make in (make for make in (crossrig, ninja, doit, turborepo) if make.__name__ in names or make is crossrig):
        root = folder / make.__name__
        write_sources(root, graph)
        (folder / "tools").mkdir(exist_ok=True)
        runners.append(make(root, graph, folder / "tools"))
        identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid", "-c", "gc.auto=0"]
        for arguments in (["init"], ["add", "."], ["commit", "-m", "Generate"]):
            subprocess.run(["git", *identity, *arguments], cwd=root, check=True, capture_output=True)
    return runners


def from_remote_cache(ours: Runner, remote: str) -> Runner:
    """With no state and no local cache, it is a new checkout. A cold run fills the remote cache first."""
    variables = ours.variables | {"CROSSRIG_REMOTE_CACHE": remote, "no_proxy": "127.0.0.1"}
    restoring = replace(ours, name="crossrig, from a remote cache", variables=variables)
    restoring.prepare("Cold", "", 0)
    restoring.run()
    return restoring


def compare(runners: list[Runner], leaves: list[str], rounds: int, remote: str) -> None:
    """Each round edits another leaf. `remote` is the address of an empty remote cache."""
    print("| Case | Runner | Wall | CPU | Peak memory | crossrig's wall time over its |\n|---|---|---|---|---|---|")
    for runner in runners * 2:
        runner.run()
    for case in CASES:
        if case == "Cold":
            runners = [*runners, from_remote_cache(runners[0], remote)]
        taken: dict[str, list[tuple[float, float, float]]] = {runner.name: [] for runner in runners}
        for number, leaf in enumerate(random.Random(2).sample(leaves, rounds)):
            for runner in runners:
                runner.prepare(case, leaf, number)
                taken[runner.name].append(runner.run())
        if len({runner.outputs() for runner in runners}) != 1:
            sys.exit(f"{case}: the runners' outputs differ.")
        medians = {name: list(map(statistics.median, zip(*runs, strict=True))) for name, runs in taken.items()}
        for name, (wall, cpu, peak) in medians.items():
            ratio = medians["crossrig"][0] / wall
            print(f"| {case} | {name} | {wall:.2f} s | {cpu:.2f} s | {peak:.0f} MB | {ratio:.2f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="?", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--peers", nargs="*", default=["ninja", "doit", "turborepo"])
    arguments = parser.parse_args()
    generated = make_graph(arguments.packages)
    needed = {dep for deps in generated.values() for dep in deps}
    with tempfile.TemporaryDirectory() as temporary, services.webdav(Path(temporary)) as address:
        made = set_up(Path(temporary), generated, arguments.peers)
        compare(made, sorted(generated.keys() - needed), arguments.rounds, address)
