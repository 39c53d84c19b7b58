"""However a file is spoilt, its reader gives a result or a message, and never a traceback."""

import contextlib
import copy
import json
import random

import pytest
import yaml

from checkout import ROOT
from crossrig.cli.main import main

FORMATS = ROOT / "tests/data/formats"
ODD = [
    *(None, True, 0, -1, 0.5, 1e308, 10**30, float("nan"), float("inf"), [], [[]], [None], {}, {"": {}}, {"a": []}),
    *(
        "",
        " ",
        "x",
        "é",
        "\udcff",
        "a\nb",
        "..",
        "../..",
        "/",
        "//",
        ":",
        "//...",
        "*",
        "**",
        "[",
        "!",
        "'",
        "{target}",
    ),
    *("a b", "a+b", "a@b", "a,b", "0", "-1", "1e999", "x86", "all", "default", "x" * 300, ["x86", "x86"], ["["], ["'"]),
]
FOREIGN = {
    "google.json": {
        "context": {},
        "benchmarks": [{"name": "a", "run_type": "iteration", "real_time": 1, "time_unit": "us"}],
    },
    "hyperfine.json": {"results": [{"command": "a", "times": [1, 2], "exit_codes": [0, 0]}]},
    "pytest.json": {"machine_info": {}, "benchmarks": [{"fullname": "a", "stats": {"data": [1, 2], "median": 1}}]},
    "iree.json": {
        "commit": "a" * 40,
        "benchmarks": [
            {"info": {"name": "a @ box", "run_config_id": "a"}, "metrics": {"real_time": {"median": 1, "unit": "ms"}}}
        ],
    },
}
TASKS = """
tasks:
  gen: {run: [sh, -c, x], inputs: ["*.c", "!a"], outputs: ["out/{target}"], targets: [x86], env: {A: b}, timeout: 1m}
  lib: {uses: cmake, define: {A: b}, source: ., deps: [":gen@x86"], export: [":gen@x86"], tools: [cc], image: cpu}
  unit: {uses: pytest, args: [-x], shards: 2, data: [a], caches: {C: c}, secret_env: [T], cpus: all, memory: 1GB}
  speed: {uses: benchmark, run: "x {n}", verify: y, id: "s{n}", matrix: {n: {a: {runs: 2}, b: {}}}, targets: [riscv]}
"""


def places(tree):
    for key, value in list(tree.items() if isinstance(tree, dict) else enumerate(tree)):
        yield tree, key
        if isinstance(value, dict | list):
            yield from places(value)


def mutated(tree, dump, chance):
    """One value or key is replaced, moved or dropped; or the bytes are."""
    tree = json.loads(json.dumps(tree))
    (holder, key), (other, its) = chance.choices(list(places(tree)), k=2)
    way = chance.randrange(10)
    if way < 5:
        holder[key] = chance.choice(ODD)
    elif way < 7:
        holder[key] = copy.deepcopy(other[its])
    elif way < 9:
        value = holder.pop(key)
        if way == 8 and isinstance(holder, dict):
            holder[str(chance.choice(ODD))] = value
    data = dump(tree).encode(errors="surrogateescape")
    if way == 9:
        at = chance.randrange(len(data))
        data = data[:at] + chance.choice([b"", chance.randbytes(2) + data[at:], data[at + chance.randrange(30) :]])
    return data


def try_all(rig, name, tree, commands, seeds):
    """Gives the exit statuses."""
    dump, statuses = json.dumps if name.endswith(".json") else lambda tree: yaml.dump(tree, sort_keys=False), set()
    for seed in seeds:
        data = mutated(tree, dump, random.Random(f"{name} {seed}"))
        (rig.root / name).write_bytes(data)
        for command in commands:
            try:
                with contextlib.chdir(rig.root):
                    statuses.add(status := main(command))
            except Exception as error:
                error.add_note(f"with the seed {seed}, from: crossrig {' '.join(command)}")
                raise
            if status == 2:
                break
    return statuses


def test_mutated_tasks(rig, seeds=range(250)):
    rig.write({"p/CMakeLists.txt": "enable_testing()", "p/tasks.yaml": ""})
    assert try_all(rig, "p/tasks.yaml", yaml.safe_load(TASKS), [["list", "--commands"]], seeds) == {0, 2}


def test_a_mutated_registry(rig, seeds=range(60)):
    tree = yaml.safe_load((ROOT / "registry.yaml").read_bytes())
    assert try_all(rig, "registry.yaml", tree, [["matrix"]], seeds) == {0, 2}


@pytest.mark.parametrize("name", ["benchmark-results-local.json", *FOREIGN])
def test_mutated_results(rig, name, seeds=range(80)):
    tree = FOREIGN.get(name) or json.loads((FORMATS / name).read_bytes())
    rig.write({"clean.json": json.dumps(tree)})
    commands = [["results", "show", name], ["results", "merge", name], ["compare", "clean.json", name, "--markdown=c"]]
    assert try_all(rig, name, tree, commands, seeds) >= {0, 2}


def test_a_mutated_summary(rig, seeds=range(80)):
    rig.write({"tasks.yaml": (FORMATS / "tasks.yaml").read_bytes()})
    tree = json.loads((FORMATS / "summary.json").read_bytes())
    assert try_all(rig, "summary.json", tree, [["matrix", "--durations=summary.json"]], seeds) == {0, 2}
