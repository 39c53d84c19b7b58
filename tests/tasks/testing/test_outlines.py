"""Which edits of a function's body reach the code that never calls it."""

import pytest

from crossrig_tasks.testing.pytest.programs.file_sessions.outlines import outline

MODULE = "class C:\n    @wrap\n    def method(self, x=1):\n        'doc'\n        BODY\n\ndef later():\n    pass\n"


def outline_with(body, text=MODULE):
    return outline(text.replace("BODY", body).encode())


def test_a_body_is_only_its_functions_and_a_longer_one_moves_what_follows():
    short, long = outline_with("return 1"), outline_with("y = lambda: 2\n        return y")
    assert short["rest"] == long["rest"]
    assert [one[:2] for one in short["functions"]] == [(2, 5), (7, 8)]
    assert [one[:2] for one in long["functions"]] == [(2, 6), (8, 9)]
    assert short["functions"][0][2] != long["functions"][0][2]


@pytest.mark.parametrize("body", ["yield", "return super()", "return x is 1"])
def test_what_a_body_decides_without_running_belongs_to_the_module(body):
    assert outline_with(body)["rest"] != outline_with("return 1")["rest"]


@pytest.mark.parametrize(("old", "new"), [("x=1", "x=2"), ("'doc'", "'text'"), ("@wrap", "@other")])
def test_all_but_the_body_belongs_to_the_module(old, new):
    assert outline_with("pass", MODULE.replace(old, new))["rest"] != outline_with("pass")["rest"]


@pytest.mark.parametrize("body", ["return (", "nonlocal y", "await x"])
def test_a_module_that_does_not_compile_has_no_outline(body):
    assert outline_with(body) is None
