import pytest

from crossrig import UsageError
from crossrig.graph.workspace import Workspace
from crossrig.plugins.loading import load_plugins

BASE = {"p/sub/tasks.yaml": "", "libs/base/tasks.yaml": "tasks:\n  build: {run: 'true'}\n"}


def load(rig, files):
    rig.write(files)
    return Workspace(rig.root, load_plugins()).plan.tasks


def refusal(rig, files):
    with pytest.raises(UsageError) as caught:
        load(rig, files)
    return str(caught.value)


@pytest.mark.parametrize(
    ("text", "line", "fragments"),
    [
        ("tasks:\n  a:\n    run: x\n    ouputs: [o]\n", 4, ['unknown key "ouputs"', 'Did you mean "outputs"?']),
        ("task:\n  a: {run: x}\n", 1, ['Did you mean "tasks"?']),
        ("tasks:\n  a:\n    run: x\n    outputs: out\n", 4, ["tasks.a.outputs must be a list", 'found "out"']),
        ("tasks:\n  a:\n    run: {x: y}\n", 3, ["must be text or a list, but found a mapping"]),
        ("tasks:\n  a:\n    run: x\n    cache: maybe\n", 4, ["true or false"]),
        ("tasks:\n  a:\n    run: x\n    cpus: 0\n", 4, ["above zero"]),
        ("tasks:\n  a:\n    run: x\n    timeout: soon\n", 4, ["a duration"]),
        ("tasks:\n  a:\n    run: x\n    kind: tset\n", 4, ['Did you mean "test"?']),
        ("tasks:\n  a:\n    uses: benchmrk\n", 3, ['Did you mean "benchmark"?']),
        ("tasks:\n  a:\n    run: x\n    targets: [x68]\n", 4, ['Did you mean "x86"?']),
        ("tasks:\n  a:\n    run: x\n    image: ire\n", 4, ['Did you mean "iree"?']),
        ("tasks:\n  a:\n    run: x\n    env: {A-B: 1}\n", 4, ["the name of a variable"]),
        ("tasks:\n  a b: {run: x}\n", 2, ["a name of letters"]),
        ("tasks:\n  a:\n", 2, ["does nothing"]),
        ("tasks:\n  a: {run: x}\n  a: {run: y}\n", 3, ['"a" is repeated; it is also on line 2']),
        ("tasks:\n  a:\n    run: x\n    inputs:\n      - *.c\n", 5, ["needs quotes"]),
        ("tasks:\n  a:\n    run: x\n    inputs:\n      - !scratch\n", 5, ["needs quotes"]),
        ("tasks:\n  a:\n    run: x\n    outputs:\n      - {target}\n", 5, ["needs quotes"]),
        ("tasks:\n\ta: {run: x}\n", 2, ["spaces, not tabs"]),
        ("tasks:\n  a: {run: x}\n---\ntasks: {}\n", 4, ["second YAML document"]),
        (
            "tasks:\n  a:\n    run: x\n    deps:\n      - //libs/base:build\n      - //libs/bse:build\n",
            6,
            ['task "a" depends on "//libs/bse:build", which does not exist.\nDid you mean "//libs/base:build"?'],
        ),
        ("tasks:\n  a:\n    run: x\n    deps: [libs/base:build]\n", 4, ['Did you mean "//libs/base:build"?']),
        ("tasks:\n  a: {deps: [':b']}\n  b: {deps: [':a']}\n", 3, ["//p:a -> //p:b -> //p:a"]),
        ("tasks:\n  a: {deps: [':a']}\n", 2, ["//p:a -> //p:a"]),
        ("tasks:\n  a: {run: x, targets: [x86]}\n  b: {deps: [':a']}\n", 3, ["no instance for host", "//p:a@x86"]),
        ("tasks:\n  a: {run: x, outputs: [../o]}\n", 2, ["outside its package"]),
        ("tasks:\n  a: {run: x, outputs: [/tmp/o]}\n", 2, ["absolute path"]),
        ("tasks:\n  a: {run: x, outputs: ['**/*.txt']}\n", 2, ["into //p/sub"]),
        ("tasks:\n  a: {run: x, outputs: [sub/o]}\n", 2, ["into //p/sub"]),
        ("tasks:\n  a: {run: null}\n", 2, ["does nothing"]),
        ("tasks:\n  a:\n    run:\u00a0x\n    inputs: []\n", 4, ["no-break space"]),
        ("tasks:\n  a: {run: x, image: 'debian:12'}\n", 2, ["a tag can move", "docker pull -q debian:12 && docker"]),
        ("tasks:\n  a: {run: x, image: 'debian@sha256:abc'}\n", 2, ["no whole digest"]),
        ("tasks:\n  a: {run: x, outputs: [.]}\n", 2, ["whole package"]),
        ("tasks:\n  a: {run: x, outputs: ['*']}\n", 2, ["covers p/tasks.yaml"]),
        ("tasks:\n  a: {run: x, inputs: [../../o]}\n", 2, ["outside the workspace"]),
        ("tasks:\n  a: {run: x, outputs: [out]}\n  b: {run: x, outputs: [out/b]}\n", 3, ["an output of //p:a"]),
        ("tasks:\n  a: {run: x, outputs: [o], targets: [x86, arm64]}\n", 2, ["overlaps"]),
        ("tasks:\n  a: {run: x, outputs: [o]}\n  b: {run: x, inputs: [o]}\n", 3, ['Add that task to "deps"']),
        ("tasks:\n  a: {uses: benchmark, run: x, format: google-benchmark}\n  b: {deps: [':a']}\n", 3, ["measurement"]),
    ],
)
def test_a_fault_is_named_with_its_file_and_line(rig, text, line, fragments):
    message = refusal(rig, {**BASE, "p/tasks.yaml": text})
    assert message.startswith(f"p/tasks.yaml:{line}: ")
    for fragment in fragments:
        assert fragment in message


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "registry.yaml:1: this file is empty"),
        ("version: 2\n", 'registry.yaml:1: version must be 1, but found "2"'),
        ("version: 1\nmodells: {}\n", 'registry.yaml:2: unknown key "modells" in this file.\nDid you mean "models"?'),
        ("version: 1\ntargets: [arm46]\n", 'registry.yaml:2: no installed plugin provides the target "arm46"'),
    ],
)
def test_a_fault_in_the_registry_is_named(rig, text, expected):
    assert refusal(rig, {"registry.yaml": text}).startswith(expected)


def test_the_command_line_prints_one_message_and_exits_2(rig):
    rig.write({"tasks.yaml": "tasks:\n  a: {rnu: x}\n"})
    result = rig("run", "//...", status=2)
    assert (result.stdout, result.stderr) == ("", 'tasks.yaml:2: unknown key "rnu" in tasks.a.\nDid you mean "run"?\n')


def test_text_stays_as_it_was_written(rig):
    tasks = load(
        rig, {"tasks.yaml": "tasks:\n  on:\n    run: [true]\n    env: {X: no, PY: 3.10, MODE: 0755, T: 1:30}\n"}
    )
    assert tasks["//:on"].run == ("true",)
    assert tasks["//:on"].env == {"X": "no", "PY": "3.10", "MODE": "0755", "T": "1:30"}


def test_a_merged_mapping_gives_way_to_its_own_keys(rig):
    tasks = load(rig, {"tasks.yaml": "tasks:\n  a: &a {run: x, cpus: 2}\n  b: {run: y, <<: *a}\n"})
    assert (tasks["//:b"].run, tasks["//:b"].cpus) == ("y", 2)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_from_a_windows_editor_reads_the_same(rig, encoding):
    text = "tasks:\r\n  a:\r\n    run: |\r\n      echo é\r\n      echo b\r\n"
    assert load(rig, {"tasks.yaml": text.encode(encoding)})["//:a"].run == "echo é\necho b\n"


def test_a_file_in_another_encoding_is_refused(rig):
    message = refusal(rig, {"tasks.yaml": "tasks:\n  a: {run: echo é b}\n".encode("latin-1")})
    assert message.startswith("tasks.yaml:2: ")
    assert "UTF-8" in message


def test_aliases_that_expand_without_bound_are_refused(rig):
    lines = ["a0: &a0 [x, x, x, x, x, x, x, x]"] + [f"a{n}: &a{n} [{f'*a{n - 1}, ' * 8}]" for n in range(1, 12)]
    assert "limit of 100,000 values" in refusal(rig, {"tasks.yaml": "\n".join(lines)})


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("#" * 4_000_001, "4 MB"),
        ("[" * 100, "32 levels"),
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(500)), "32 levels"),
        (f"a: &a {'x' * 1_000_000}\nb: [{'*a, ' * 100}]", "100,000 values"),
        ("[" + f"[{'x,' * 90_000}]," * 12 + "]", "100,000 values"),
    ],
    ids=["size", "nesting", "nesting by aliases", "text by aliases", "values"],
)
def test_past_a_limit_a_file_is_refused(rig, text, limit):
    assert f"limit of {limit}" in refusal(rig, {"tasks.yaml": text})


def test_names_need_not_be_ascii(rig):
    tasks = load(
        rig, {"données 数/tasks.yaml": "# é\ntasks: {générer: {run: x, outputs: [é]}, b: {deps: [':générer']}}"}
    )
    assert tasks["//données 数:b"].deps == ("//données 数:générer",)


def test_a_yml_file_is_not_passed_over_in_silence(rig):
    assert 'rename this file to "tasks.yaml"' in refusal(rig, {"p/tasks.yml": "tasks: {}"})
