"""Whatever has happened before, a run leaves exactly the outputs of a clean one."""

import json
import os
import random
import shutil
import subprocess
import sys
import time

import pytest

from crossrig.cli.main import main

# Each output names all that it was made from. The set of files, their modes and a link all depend on the sources.
SCRIPT = """
    mkdir out
    for source in src/*; do
      test -f "$source" || continue
      { tr -d '#' < "$source"; echo "$MODE"; } > "out/${source#src/}"
      if test -x "$source"; then chmod +x "out/${source#src/}"; ln -sf "${source#src/}" out/link; fi
    done
    for dep in "$@"; do
      if test -d "../$dep/out"; then ls "../$dep/out"; cat "../$dep/out"/*; else cat "../$dep"/src/*; fi
    done > out/deps 2>&1 || true
"""


class Monorepo:
    def __init__(self, rig, seed):
        self.rig, self.chance, self.mode = rig, random.Random(seed), "a"
        self.names = [f"p{number}" for number in range(7)]
        self.libraries = set(self.chance.sample(self.names, 1))
        rig.write({"make.sh": SCRIPT})
        for name in self.names:
            rig.write({f"{name}/src/keep": name})
            self.rewire(name)

    def rewire(self, name):
        earlier = self.names[: self.names.index(name)]
        deps = self.chance.sample(earlier, min(len(earlier), self.chance.randint(0, 2)))
        task = {"inputs": ["src", "//make.sh"], "deps": [f"//{dep}:t" for dep in deps]}
        if name not in self.libraries:
            outputs = self.chance.choice([["out"], ["out/**"]])
            task |= {"run": f"rm -rf out; sh ../make.sh {' '.join(deps)}", "outputs": outputs, "pass_env": ["MODE"]}
        self.rig.write({f"{name}/tasks.yaml": json.dumps({"tasks": {"t": task}})})

    def meddle(self):
        chance, root = self.chance, self.rig.root
        name = chance.choice(self.names)
        source = root / name / "src" / chance.choice("abc")
        outputs = sorted(path for path in root.glob("*/out/*") if not path.is_symlink())
        stored = sorted(path for path in self.rig.cache.glob("v1/*/*/*"))
        action = chance.choice(
            ["edit"] * 3 + ["backdate", "delete", "chmod", "rewire", "mode", "output", "cache", "state"]
        )
        if action in ("edit", "backdate"):
            before = source.stat() if source.exists() and action == "backdate" else None
            source.write_text(chance.choice(["1#", "#1", "22", "33"]))
            if before:
                os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
        elif action == "delete":
            source.unlink(missing_ok=True)
        elif action == "chmod" and source.exists():
            source.chmod(source.stat().st_mode ^ 0o100)
        elif action == "rewire":
            self.rewire(name)
        elif action == "mode":
            self.mode = chance.choice("ab")
        elif action == "output" and outputs:
            path = chance.choice(outputs)
            chance.choice([path.unlink, lambda: path.write_text("spoilt"), path.with_name("stray").touch])()
        elif action == "cache" and stored:
            path = chance.choice(stored)
            chance.choice([path.unlink, lambda: path.write_bytes(path.read_bytes()[:-1] + b"?")])()
        elif action == "state" and (memos := sorted(path for path in root.glob(".crossrig/[hip]*"))):
            path = chance.choice(memos)
            path.write_bytes(path.read_bytes()[:100])

    def run_and_kill(self):
        running = self.rig.start("run", "//...", "--force", "-j", "2", variables={"MODE": self.mode})
        for _ in range(self.chance.randint(1, 10)):
            running.process.stdout.readline()
        time.sleep(self.chance.random() / 200)
        running.process.kill()
        running.wait()

    def clean_outputs(self, folder):
        """Without crossrig."""
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(self.rig.root, folder, ignore=shutil.ignore_patterns("out", ".crossrig"))
        for name in self.names:
            run = json.loads((folder / name / "tasks.yaml").read_text())["tasks"]["t"].get("run", ":")
            subprocess.run(
                run, shell=True, cwd=folder / name, env={"PATH": os.environ["PATH"], "MODE": self.mode}, check=True
            )
        return outputs_in(folder)


def outputs_in(root):
    return {
        str(path.relative_to(root)): os.readlink(path)
        if path.is_symlink()
        else (path.read_text(), os.access(path, os.X_OK))
        for path in root.glob("*/out/*")
    }


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 8))))
def test_after_random_edits_deletions_and_kills_a_run_equals_a_clean_one(rig, seed, monkeypatch):
    repository = Monorepo(rig, seed)
    chance = repository.chance
    monkeypatch.chdir(rig.root)
    for name in ("CROSSRIG_CACHE_DIR", "CROSSRIG_LOCK_FILE"):
        monkeypatch.setenv(name, rig.variables[name])
    if large := seed % 2:  # Large enough for stamps to be checked ahead, which takes a process of its own.
        rig.write(
            {f"filler/{number}/file": "" for number in range(110)} | {"filler/tasks.yaml": "tasks: {t: {run: ':'}}"}
        )
    for _ in range(10):
        for _ in range(chance.randint(1, 4)):
            repository.meddle()
        if chance.random() < 0.2:
            repository.run_and_kill()
        monkeypatch.setenv("MODE", repository.mode)
        chosen = chance.choice([repository.names, chance.sample(repository.names, 2)])
        command = ["run", *(f"//{name}:t" for name in chosen), "-j", "2"]
        for _ in range(chance.randint(1, 2) if large else 0):
            time.sleep(0.06)  # So that what it sees is remembered.
            rig(*command, "//filler:t", variables={"MODE": repository.mode})
        assert large or main(command) == 0
        found, clean = (
            {path: state for path, state in outputs.items() if path.partition("/")[0] in chosen}
            for outputs in (outputs_in(rig.root), repository.clean_outputs(rig.outside / "clean"))
        )
        assert found == clean


def test_a_chain_of_5000_dependencies_works(rig):
    links = (f"  t{number}: {{inputs: [], deps: [':t{number - 1}']}}\n" for number in range(1, 5000))
    ends = "  t0: {inputs: [a]}\n  end: {run: cp a o, inputs: [], outputs: [o], deps: [':t4999']}\n"
    rig.write({"tasks.yaml": "tasks:\n" + ends + "".join(links)})
    for content in "12":
        rig.write({"a": content})
        assert "5001 tasks" in rig("run", ":end", "--trace", str(rig.outside / "trace")).stdout
        assert rig.read("o") == content
    rig.write({"a": "3"})
    assert "the input a has changed" in rig("explain", ":end").stdout


@pytest.mark.parametrize("full", ["cache", "workspace"])
def test_a_full_disk_leaves_a_cache_that_the_next_run_can_use(rig, need, full):
    need("bwrap")
    rig.write({"tasks.yaml": "tasks: {t: {run: 'head -c 300000 /dev/zero > o', outputs: [o]}}"})
    rig.cache.mkdir()
    folder = {"cache": rig.cache, "workspace": rig.root}[full]
    script = """
        cp -r "$2"/. "$1"
        "$0" -m crossrig run :t
        rm o; "$0" -m crossrig cache "$3"
        cat /dev/zero > "$1/filler"
        "$0" -m crossrig run :t; echo "full: $?"
        rm -f "$1/filler" o; "$0" -m crossrig run :t && wc -c o
        rm o; "$0" -m crossrig run :t && wc -c o
    """
    shutil.copytree(folder, rig.outside / "copy")
    command = [
        "bwrap",
        "--dev-bind",
        "/",
        "/",
        "--size",
        "2000000",
        "--tmpfs",
        folder,
        "--chdir",
        rig.root,
        "sh",
        "-c",
        script,
    ]
    command += [sys.executable, folder, rig.outside / "copy", "clear" if full == "cache" else "info"]
    done = subprocess.run(command, env=rig.variables, capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    _, during, after = done.stdout.partition(f"full: {0 if full == 'cache' else 1}")
    assert during, done.stdout + done.stderr
    assert "No space left on device" in done.stdout
    assert after.count("300000 o") == 2
    assert "1 cached" in after.splitlines()[-2]
