from types import SimpleNamespace

import pytest

from crossrig.api import Environment, RunOptions, Setup, Task
from crossrig.engine.failure_hints import failure_hints

ENVIRON = {
    **dict.fromkeys(["PKG_CONFIG_PATH", "Boost_ROOT", "OTHER_DIR", "BOARD", "API_TOKEN", "https_proxy", "HOME"], "set"),
    "EMPTY": "",
}


def hints(root, printed, run="make", kind="host", **fields):
    (root / "log").write_text(printed)
    context = SimpleNamespace(workspace=SimpleNamespace(root=root), options=RunOptions(), environ=ENVIRON)
    setup = Setup(Task(label="//:t", folder="", run=run, **fields), Environment(kind, "", "", "", ""))
    return [hint.partition("add: ")[2] for hint in failure_hints(context, setup, "log")]


@pytest.mark.parametrize(
    ("printed", "more", "expected"),
    [
        ("Could NOT find Boost", {}, ["pass_env: [Boost_ROOT, PKG_CONFIG_PATH]"]),
        ("Package 'x' not found", {"pass_env": ("PKG_*",)}, []),
        ("KeyError: 'API_TOKEN'", {}, ["secret_env: [API_TOKEN]"]),
        ("", {"run": "flash ${BOARD} $HOME $EMPTY"}, ["pass_env: [BOARD]"]),
        ("curl: (6) Could not resolve host", {}, ["secret_env: [https_proxy]"]),
        ("Network is unreachable", {"kind": "image"}, ["network: true", "secret_env: [https_proxy]"]),
        ("assert 1 == 2", {}, []),
    ],
)
def test_a_hint_gives_the_key_for_what_the_task_may_have_needed(tmp_path, printed, more, expected):
    assert hints(tmp_path, printed, **more) == expected
