"""Each command, with its flags and the words that it offers. A later release may add to all three."""

import json
import re
from xml.etree import ElementTree

import pytest

SELECTING = "--kind --target --device --preset --filter --shard --affected --exact --as-shard"
REMOTE = "--remote-cache --remote-read-only"
RUNNING = f"-j --jobs --executor --require-pinned --sandbox {REMOTE}"
FLAGS = {
    "run": f"""
        {SELECTING} {RUNNING} -k --keep-going --force --resume --no-skip --logs --summary --junit --trace
        -n --dry-run -w --watch -i --interactive
    """,
    "list": f"{SELECTING} --json --commands",
    "explain": f"{REMOTE} --executor --sandbox --json",
    "graph": f"{SELECTING} --format",
    "shell": "--executor --require-pinned",
    "repro": "--executor --shell",
    "images": "--registry --force --no-build",
    "doctor": "",
    "cache": f"{SELECTING} {REMOTE} --max-size --json --executor",
    "matrix": f"{SELECTING} --event --shards --durations --prepare --hosted-only --json",
    "schema": "",
    "completion": "",
    "ci": "--event",
    "init": "--with",
    "benchmark": "--into",
    "results": "-o --output",
    "ab": f"""
        {SELECTING} {RUNNING} --base --variants --toolchains --threshold --json --markdown --pairs --budget --no-skip
    """,
    "compare": "--history --threshold --json --markdown",
    "publish": "--history --allow-dirty --commit --device",
    "report": "--history --branch -o --output",
    "bisect": f"{SELECTING} {RUNNING} --good --bad --series --threshold --json --pairs --budget",
    "embed": f"{RUNNING} --target",
}
CHOICES = {
    "run": "selected failed all",
    "graph": "text dot mermaid",
    "images": "build lock push verify",
    "cache": "info prune clear export import",
    "schema": "tasks registry",
    "completion": "bash zsh fish",
    "ci": "gate comment",
    "init": "models ci",
    "results": "show merge",
}
TASKS = """
    tasks:
      build: {run: echo built > built, inputs: [source], outputs: [built]}
      unit: {kind: test, run: [echo, tested], inputs: [], deps: [":build"]}
      cross: {run: "true", inputs: [], targets: [riscv], matrix: {mode: [a, b]}}
      broken: {run: exit 1, inputs: [], manual: true}
      absent: {run: "true", inputs: [], tools: [acme-absent], manual: true}
"""
BUILD, UNIT, A, B = "//lib:build", "//lib:unit", "//lib:cross+a@riscv", "//lib:cross+b@riscv"


@pytest.fixture
def lib(rig):
    registry = "version: 1\ntargets: [riscv]\npresets: {nightly: {tasks: ['//lib:absent']}}\n"
    rig.write({"registry.yaml": registry, "lib/tasks.yaml": TASKS, "lib/source": "seed"})


def help_of(rig, *command):
    return rig(*command, "--help", variables={"COLUMNS": "1000", "NO_COLOR": "1"}).stdout


def flags_in(text):
    """Those that a line starts by listing. One that only an example or a description names does not count."""
    starts = (re.split(r"\s{2,}", line.strip())[0] for line in text.splitlines() if line.lstrip().startswith("-"))
    return {flag for start in starts for flag in re.findall(r"(?<![\w-])--?[a-z][\w-]*", start)}


def test_the_overview_names_each_command(rig):
    text = help_of(rig)
    assert flags_in(text) >= {"-h", "--help", "--version"} and set(re.findall(r"[\w-]+", text)) >= FLAGS.keys()
    assert re.search(r"\d+\.\d+", rig("--version").stdout)


@pytest.mark.parametrize("command", FLAGS)
def test_a_command_has_its_flags_and_choices(rig, command):
    text = help_of(rig, command)
    assert flags_in(text) >= {"-h", "--help", *FLAGS[command].split()}
    assert set(re.findall(r"[\w-]+", text)) >= set(CHOICES.get(command, "").split())


@pytest.mark.parametrize(
    ("arguments", "selected"),
    [
        ("//...", {BUILD, UNIT, A, B}),
        (":all --kind test", {UNIT}),
        ("//lib/... --target riscv", {A, B}),
        ("//...:cross --filter +b", {B}),
        (":cross+a :build", {A, BUILD}),
        (":cross --shard 1/2", {B}),
        ("--preset nightly", {"//lib:absent"}),
        (f"--exact {A}", {A}),
    ],
)
def test_patterns_and_flags_select(rig, lib, arguments, selected):
    listed = json.loads(rig("list", "--json", *arguments.split(), folder="lib").stdout)
    assert {task["label"] for task in listed} == selected


def test_affected_selects_what_an_edit_reaches(rig, lib):
    base = rig.commit()
    rig.write({"lib/source": "edited"})
    assert rig("run", "//...", "--affected", base).having("ran") == {BUILD, UNIT}


def test_the_exit_statuses(rig, lib):
    rig("run", "//lib:absent")
    rig("run", "//lib:absent", "--no-skip", status=1)
    assert rig("run", "//lib:broken", UNIT, "-k", "-j", "1", status=1).having("ran") == {BUILD, UNIT}
    rig("run", "//lib:nothing", status=2)
    rig("run", UNIT, "--no-such-flag", status=2)
    rig("no-such-command", status=2)


def test_run_can_be_dry_forced_and_given_arguments(rig, lib):
    assert UNIT in rig("run", UNIT, "-n").stdout and not (rig.root / "lib/built").exists()
    assert "tested again" in rig("run", UNIT, "--logs", "all", "--", "again").stdout
    assert rig("run", UNIT).statuses == {BUILD: "cached", UNIT: "ran"}
    assert rig("run", UNIT, "--force", "--junit", "own.xml").statuses == {BUILD: "cached", UNIT: "ran"}
    for report in ("build/results/junit.xml", "own.xml"):
        assert [suite.get("name") for suite in ElementTree.parse(rig.root / report).iter("testsuite")] == [UNIT]
    assert "tested" in rig("run", UNIT, "-i").stdout


@pytest.mark.parametrize(("form", "sign"), [("text", BUILD), ("dot", "digraph"), ("mermaid", "-->")])
def test_graph_draws_in_each_format(rig, lib, form, sign):
    assert sign in rig("graph", UNIT, "--format", form).stdout


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_each_shell_has_a_completion_script(rig, shell):
    assert "crossrig" in rig("completion", shell).stdout


def test_init_starts_a_workspace_with_models_and_a_workflow(rig):
    (rig.root / "registry.yaml").unlink()
    rig.write({"tools/tests/test_sums.py": "def test_sums(): pass\n"})
    rig("init", "--with", "models", "--with", "ci")
    assert "CROSSRIG_REQUIREMENT" in rig.read(".github/workflows/crossrig.yml") and rig.read("noxfile.py")
    listed = rig("list").stdout
    assert "//tools:pytest" in listed and "//models:minilm-b1" in listed and "//models:resnet50-b1" in listed
