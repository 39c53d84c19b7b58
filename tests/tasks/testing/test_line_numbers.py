"""Which of a module's functions count for a session: those that ran, and those whose line numbers it may have seen."""

import json
import subprocess
from pathlib import Path

import pytest

from crossrig_tasks.testing.pytest import programs
from pythons import two_pythons

MODULE = """\
def calls(other): return other()
def raises(): raise ValueError
def warns(): __import__("warnings").warn("!")
def yields(): yield
def plain(): pass
"""
DRIVER = """
import json, logging, os, sys, traceback, warnings
sys.path[:0] = [os.getcwd(), sys.argv[1]]
from file_sessions.imports import Imports
imports = Imports(os.getcwd(), [])
import m
def caught():
    try: m.raises()
    except ValueError as error: return error.__traceback__
m.plain()
import session
session.run(**globals())
[[_, used, seen]] = (one for one in imports.summary()["modules"] if one[0] == m.__file__)
print(json.dumps([used, seen]))
"""


@pytest.mark.parametrize("newest", [False, True], ids=["co_warmup", "sys.monitoring"])
@pytest.mark.parametrize(
    ("action", "used", "seen"),
    [
        ("m.calls(caught)", [1, 2, 5], []),
        ("m.calls(lambda: sys._getframe().f_back.f_lineno)", [1, 5], [1]),
        ("m.calls(lambda: logging.error('!'))", [1, 5], [1]),
        ("list(traceback.walk_tb(caught()))", [2, 5], [2]),
        ("caught().tb_next.tb_lineno", [2, 5], None),
        ("warnings.catch_warnings(record=True).__enter__(); m.warns()", [3, 5], [3]),
        ("warnings.filterwarnings('ignore', lineno=3)", [5], None),
        ("m.calls.__code__.co_firstlineno", [1, 5], [1]),
        ("__import__('inspect').signature(m.calls), __import__('inspect').isgeneratorfunction(m.yields)", [5], []),
        ("m.yields().gi_code.co_consts", [4, 5], [4]),
        ("sys._current_frames()", [5], None),
    ],
)
def test_a_function_may_move_unless_its_lines_were_seen(tmp_path, lacking, newest, action, used, seen):
    versions, path = two_pythons()
    if len(versions) < 2:
        lacking("needs two versions of Python")
    (tmp_path / "m.py").write_text(MODULE)
    (tmp_path / "session.py").write_text(f"def run(m, caught, sys, logging, traceback, warnings, **_): {action}")
    command = [f"python{versions[newest]}", "-I", "-c", DRIVER, Path(programs.__file__).parent]
    output = subprocess.run(command, cwd=tmp_path, env={"PATH": path}, stdout=subprocess.PIPE, check=True).stdout
    assert json.loads(output) == [used, seen]
