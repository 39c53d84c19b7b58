"""The workspace's compilation database and gdb script, made from builds' outputs."""

import json
import shutil

import pytest

from crossrig.api import Task
from crossrig_tasks.build.editor_files import update_editor_files
from crossrig_tasks.program_api.compile_commands import relocated_commands

TREE = "/workspace/.crossrig/build/p/c/build"


def build(root, label, commands, outputs=None):
    """A task, and outputs as a container would have left them."""
    task = Task(label=label, folder="p", outputs=(outputs or f"out/{label[4:]}",), always_restored=True)
    (folder := root / "p" / task.outputs[0]).mkdir(parents=True, exist_ok=True)
    (folder / ".built-in.json").write_text(json.dumps({"root": "/workspace", "tree": TREE}))
    entries = [{"directory": TREE, "file": file, "command": command} for file, command in commands.items()]
    (folder / "compile_commands.json").write_text(json.dumps(entries))
    return {label: task}


def merged(root):
    return {one["file"]: one["arguments"] for one in json.loads((root / "build/compile_commands.json").read_text())}


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("-I/workspace", "-I/a b"),
        ("-isystem/workspace/p", "-isystem/a b/p"),
        (f"-I{TREE}/made", "-I{outputs}/made"),
        (f"{TREE}2", "/a b/.crossrig/build/p/c/build2"),
        (r"-DDATA=\"/workspace/p\"", '-DDATA="/a b/p"'),
        ('"-I/workspace/c d"', "-I/a b/c d"),
        ("-I../../../../../p", "-I/a b/p"),
        ("-I/workspace2", "-I/workspace2"),
        ("-I/opt/workspace/p", "-I/opt/workspace/p"),
    ],
)
def test_only_whole_paths_are_relocated(tmp_path, word, expected):
    build(tmp_path, "//p:c", {"../../../../../p/a.c": f"cc {word} -c"})
    outputs = tmp_path / "p/out/c"
    arguments = ["cc", expected.format(outputs=outputs), "-c"]
    assert relocated_commands(outputs, "/a b") == [
        {"directory": str(outputs), "file": "/a b/p/a.c", "arguments": arguments}
    ]


def test_each_file_has_one_command_which_is_this_machines_if_there_is_one(tmp_path):
    tasks = build(tmp_path, "//p:a@riscv", {"/workspace/a.c": "cross", "/workspace/b.c": "cross"})
    tasks |= build(tmp_path, "//p:z", {"/workspace/a.c": "native"})
    assert list(update_editor_files(tmp_path, tasks)) == []
    assert merged(tmp_path) == {f"{tmp_path}/a.c": ["native"], f"{tmp_path}/b.c": ["cross"]}
    assert (tmp_path / "build/gdbinit").read_text().endswith(f'set substitute-path "/workspace" "{tmp_path}"\n')
    del tasks["//p:z"]
    list(update_editor_files(tmp_path, tasks))
    assert merged(tmp_path)[f"{tmp_path}/a.c"] == ["cross"]


def test_it_follows_the_outputs_and_comes_back_when_it_is_removed(tmp_path):
    for command, removed in (("old", None), ("newer", None), ("newer", "build"), ("newest", ".crossrig")):
        if removed:
            shutil.rmtree(tmp_path / removed)
        assert list(update_editor_files(tmp_path, build(tmp_path, "//p:c", {"/a.c": command}))) == []
        assert merged(tmp_path) == {"/a.c": [command]}


def test_a_task_that_has_not_been_built_in_this_mode_keeps_its_commands(tmp_path):
    list(update_editor_files(tmp_path, build(tmp_path, "//p:c", {"/a.c": "debug"})))
    tasks = build(tmp_path, "//p:c", {}, "out/c-asan") | build(tmp_path, "//p:d", {"/b.c": "asan"})
    shutil.rmtree(tmp_path / "p/out/c-asan")
    list(update_editor_files(tmp_path, tasks))
    assert merged(tmp_path) == {"/a.c": ["debug"], "/b.c": ["asan"]}


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("build", '"build" is not a folder'),
        ("build/compile_commands.json", "build/compile_commands.json is not crossrig's"),
        ("build/.gitignore", "build/.gitignore does not list compile_commands.json"),
    ],
)
def test_a_file_of_the_users_is_left_alone_and_that_is_said_once(tmp_path, path, reason):
    (tmp_path / path).parent.mkdir(exist_ok=True)
    (tmp_path / path).write_text("mine")
    notes = [list(update_editor_files(tmp_path, build(tmp_path, "//p:c", {"/a.c": word}))) for word in ("a", "bb")]
    assert notes == [[f"{reason}, so point your editor at .crossrig/editor/compile_commands.json."], []]
    assert (tmp_path / path).read_text() == "mine"


def test_nothing_is_put_among_a_tasks_outputs(tmp_path):
    tasks = build(tmp_path, "//p:c", {}) | {"//:x": Task(label="//:x", folder="", outputs=("{build,dist}",))}
    assert "holds outputs of //:x" in next(update_editor_files(tmp_path, tasks))
    assert not (tmp_path / "build").exists()
