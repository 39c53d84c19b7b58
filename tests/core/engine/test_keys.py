"""What a key is made of. tests/e2e/core/engine/test_keys.py has the same through real files and tools."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from crossrig.api import Device, Environment, Resources, Setup, Task
from crossrig.engine.keys import hash_parts, key_parts

TASK = Task(
    label="//p:t",
    folder="p",
    run=("cc", "a.c"),
    outputs=("a.out",),
    deps=("//p:first", "//p:second"),
    env={"MODE": "fast"},
    pass_env=("CC", "LC_*"),
    unkeyed_env=("JOBS",),
    secret_env=("TOKEN",),
    program={"main.py": "/site/main.py"},
)
IMAGE = Environment("image", "cpu", "sha256:1", "the image", "linux-x86_64")
BOARD = Device("board", "a board", fingerprint="rev-1")
USUAL = {
    "task": TASK,
    "environment": IMAGE,
    "device": BOARD,
    "resources": Resources(),
    "tools": {"cc": "12.2"},
    "inputs": "digest",
    "program": {"/site/main.py": ((1, 1, 1, 1), "a" * 64)},
    "dependencies": {"//p:first": "1", "//p:second": "2"},
    "environ": {"CC": "gcc", "JOBS": "2", "TOKEN": "hunter2"},
}
words = st.text("ab =\0'", max_size=3)


def parts(**changes):
    given = USUAL | changes
    setup = Setup(given["task"], given["environment"], given["device"], given["resources"], given["tools"])
    return key_parts(
        setup, setup.environment, given["inputs"], given["program"], given["dependencies"], given["environ"]
    )


def key(**changes):
    return hash_parts(parts(**changes))


def task(**fields):
    return {"task": replace(TASK, **fields)}


def environ(**variables):
    return {"environ": USUAL["environ"] | variables}


CHANGES_THE_RESULT = {
    "command": task(run=("cc", "b.c")),
    "a shell in place of arguments": task(run="cc a.c"),
    "folder": task(folder="q"),
    "outputs": task(outputs=("b.out",)),
    "kind": task(kind="test"),
    "network": task(network=True),
    "own variable": task(env={"MODE": "slow"}),
    "names of unkeyed variables": task(unkeyed_env=()),
    "forwarded variable": environ(CC="clang"),
    "forwarded variable, empty": environ(CC=""),
    "variable that a pattern forwards": environ(LC_ALL="C"),
    "environment": {"environment": replace(IMAGE, identity="sha256:2")},
    "platform": {"environment": replace(IMAGE, platform="linux-aarch64")},
    "device": {"device": replace(BOARD, fingerprint="rev-2")},
    "no device": {"device": None},
    "a GPU": {"resources": Resources(gpus=("0",))},
    "tool": {"tools": {"cc": "13.1"}},
    "inputs": {"inputs": "another"},
    "program": {"program": {"/site/main.py": ((1, 1, 1, 1), "b" * 64)}},
    "program gone": {"program": {"/site/main.py": None}},
    "dependency": {"dependencies": {"//p:first": "1", "//p:second": "3"}},
    "dependencies' outputs swapped": {"dependencies": {"//p:first": "2", "//p:second": "1"}},
}
DOES_NOT = {
    "description": task(description="compile"),
    "share of CPUs": task(cpus=4),
    "timeout": task(timeout=5.0),
    "order of dependencies": task(deps=TASK.deps[::-1]),
    "unkeyed variable": environ(JOBS="8"),
    "secret": environ(TOKEN="another"),
    "variable that is not forwarded": environ(HOME="/home"),
    "how the environment is described": {"environment": replace(IMAGE, description="renamed")},
    "the device's name": {"device": replace(BOARD, name="renamed")},
    "memory limit": {"resources": Resources(memory=1 << 30)},
    "where the program is installed": {
        **task(program={"main.py": "/other/main.py"}),
        "program": {"/other/main.py": ((2, 2, 2, 2), "a" * 64)},
    },
}


@pytest.mark.parametrize("name", CHANGES_THE_RESULT)
def test_what_can_change_the_result_changes_the_key(name):
    assert key(**CHANGES_THE_RESULT[name]) != key()


@pytest.mark.parametrize("name", DOES_NOT)
def test_what_cannot_change_the_result_leaves_the_key(name):
    assert key(**DOES_NOT[name]) == key()


def test_the_parts_that_explain_stores_hold_no_value_of_a_variable():
    assert not any(value in str(parts()) for value in ("hunter2", "gcc", "fast"))


@given(commands=st.lists(st.lists(words, max_size=3).map(tuple) | words, min_size=2, max_size=6, unique=True))
def test_commands_that_differ_only_in_where_they_are_split_have_different_keys(commands):
    assert len({key(**task(run=command)) for command in commands}) == len(commands)


@given(first=st.dictionaries(st.sampled_from("AB"), words), second=st.dictionaries(st.sampled_from("BA"), words))
def test_keys_are_equal_exactly_when_the_variables_are(first, second):
    assert (key(**task(env=first)) == key(**task(env=second))) == (first == second)
