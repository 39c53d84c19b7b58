"""A Python project whose tests report a value for each way in which a file can reach them, and edits to that.

A step runs the task's program without the runner, which would take as long again.
"""

import multiprocessing
import os
import random
import shutil
import sys
import textwrap
import xml.etree.ElementTree as ET
from pathlib import Path

import crossrig_tasks.testing.pytest.programs as programs

FUNCTIONS = {
    "pkg/a.py": {
        "plain": "def plain():\n    BODY",
        "at_import": "def at_import():\n    BODY\nCOMPUTED = at_import()",
        "calls": "def calls():\n    from pkg import b\n    return b.plain(), inner()\ndef inner():\n    BODY",
        "method": "class C:\n    def method(self):\n        def inner():\n            BODY\n        return inner()",
        "cached": "import functools\n@functools.cache\ndef cached():\n    return read('data/1'), slow()\n"
        "def slow():\n    BODY",
        "applies": "def applies(other):\n    return other()",
        "read": "def read(name):\n    return open(name).read()",
    },
    "pkg/b.py": {
        "plain": "def plain():\n    BODY",
        "constant": "CONSTANT = NUMBER",
        "default": "def default(value=NUMBER):\n    'doc NUMBER'\n    BODY",
        "line": "def line():\n    import sys\n    return sys._getframe().f_lineno",
        "raises": "def raises():\n    raise KeyError",
        "warns": "import warnings\ndef warns():\n    warnings.warn('!')",
        "unrun": "def unrun():\n    BODY",
    },
    "pkg/lazy.py": {"plain": "def plain():\n    BODY", "loaded": "LOADED = open('data/2').read(), NUMBER"},
    "tests/shared.py": {"plain": "def plain():\n    BODY"},
}
BODIES = [*["return NUMBER"] * 6, "unused = 0\nreturn NUMBER", "yield NUMBER", "raise ValueError(NUMBER)"]
OTHERS = {
    "helper.sh": "echo NUMBER; cat data/3",
    "helper.py": "import pkg.b\nprint(NUMBER, pkg.b.plain())",
    "conftest.py": "import os, pytest, random, sys, tempfile, threading\nSTART\n"
    "@pytest.fixture\ndef early(): return EARLY()\n"
    "@pytest.fixture\ndef near(): return NUMBER\n"
    "@pytest.fixture(scope='session')\ndef shared(): return NUMBER, sorted(__import__('glob').glob('data/*'))",
}
STARTS = [
    "import pkg\nvalue = pkg.a.at_import(), pkg.a.read('helper.sh')\nEARLY = lambda: value",
    "random.seed(NUMBER)\nstate = random.getstate()\nEARLY = lambda: state == random.getstate()",
    "stream = open('helper.sh')\nEARLY = lambda: (stream.tell(), stream.read(), stream.seek(0))",
    "threading.Thread(target=threading.Event().wait, daemon=True).start()\nEARLY = threading.active_count",
    "made = tempfile.mkdtemp()\ndef pytest_unconfigure(): os.rmdir(made)\nEARLY = lambda: os.path.isdir(made)",
]
"""What conftest.py does as it is loaded. Sessions can share the first two, and not the others."""
OPTIONAL = {
    **{f"data/{name}": "NUMBER" for name in "1234"},
    "pkg/optional.py": "VALUE = NUMBER",
    "pkg/optional/__init__.py": "VALUE = -NUMBER",
    "tests/colorsys.py": "ONE_THIRD = NUMBER",
    "tests/conftest.py": "import pytest\n@pytest.fixture\ndef near(): return -NUMBER",
    "tests/deep/conftest.py": "import os, pytest\nFOUND = os.path.exists('tests/deep/flag')\n"
    "@pytest.fixture(autouse=True)\ndef near(record_property): record_property('value', (FOUND, NUMBER))",
    "tests/deep/flag": "",
    "pytest.ini": "[pytest]\nminversion = 1.NUMBER",
    "notes.txt": "NUMBER",
}
OBSERVATIONS = [
    *("pkg.a.plain()", "pkg.a.COMPUTED", "pkg.a.calls()", "pkg.a.C().method()", "pkg.a.cached()", "pkg.a.cached()"),
    *("pkg.b.plain()", "pkg.b.CONSTANT", "pkg.b.default.__defaults__, pkg.b.default.__doc__", "pkg.b.line()"),
    *(
        "pkg.b.unrun.__code__.co_consts",
        "load('inspect').getsource(pkg.b.unrun)",
        "load('os').stat(pkg.b.__file__).st_size",
    ),
    *(
        "load('pkg.lazy').plain()",
        "load('pkg.lazy').LOADED",
        "load('pkg.optional').VALUE",
        "load('colorsys').ONE_THIRD",
    ),
    *("load('shared').plain()", "open('data/4').read()", "load('os').path.exists('data/3')"),
    *("request.getfixturevalue('shared')", "request.getfixturevalue('near')", "request.config.getini('minversion')"),
    *("load('subprocess').getoutput('sh helper.sh')", "load('subprocess').getoutput('python -S helper.py')[:9]"),
    "load('concurrent.futures').ThreadPoolExecutor().submit(pkg.a.plain).result()",
    *("request.getfixturevalue('early')", "pkg.a.applies(int)", "caught(pkg.b.raises).args"),
    "pkg.a.applies(lambda: load('sys')._getframe(1).f_lineno)",
    "[line for _, line in load('traceback').walk_tb(caught(pkg.b.raises).__traceback__)]",
    "caught(pkg.b.raises).__traceback__.tb_next.tb_lineno",
    "[(found := request.getfixturevalue('recwarn')), pkg.b.warns(), found.pop().lineno][2]",
    "load('inspect').signature(pkg.b.default), load('inspect').isgeneratorfunction(pkg.b.unrun)",
    "forked(lambda: (pkg.b.plain(), load('pkg.lazy').plain()))",
    "sorted(one.name for one in load('pkgutil').iter_modules(pkg.__path__))",
]
TEST = """\
import os, re
from importlib import import_module as load
import pkg

def describe(find):
    try:
        return re.sub(r"0x\\w+", "", repr(find()))
    except Exception as error:
        return f"{type(error).__name__} {error.args[:1] if isinstance(error, ValueError) else ''}"

def caught(function):
    try:
        function()
    except KeyError as error:
        return error

def forked(find):
    out, into = os.pipe()
    if not os.fork():
        os.write(into, describe(find).encode())
        os._exit(0)
    return os.read(out, 999)
"""
CASE = """
def test_{number}(request, record_property):
    record_property("value", value := describe(lambda: ({observation})))
    assert value != "13"
"""
TESTS = ["tests/test_0.py", "tests/test_1.py", "tests/test_2.py", "tests/deep/test_3.py", "tests/test_4.py"]
EDITS = [
    *["function"] * 5,
    "other",
    "optional",
    "optional",
    "add_or_delete",
    "add_or_delete",
    "test",
    "add_or_delete_test",
]
PLUGINS = {"crossrig_workers.py": "worker_plugin.py", "crossrig_file_sessions": "file_sessions"}


def results(report):
    """By name: each case's outcome, and the value that it saw."""
    return {
        (case.get("classname"), case.get("name")): (
            [child.tag for child in case if child.tag in ("failure", "error", "skipped")],
            [one.get("value") for one in case.iter("property") if one.get("name") == "value"],
        )
        for case in ET.parse(report).iter("testcase")
    }


def _run(root, variables, log, plain_report):
    os.chdir(root)
    os.environ.clear()
    os.environ.update(variables)
    with open(log, "w") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    if plain_report:
        import pytest

        sys.path.insert(0, str(root))
        sys.dont_write_bytecode = True
        sys.exit(
            int(pytest.main(["-p", "no:cacheprovider", "--assert=plain", "--tb=no", f"--junitxml={plain_report}"]))
        )
    from crossrig_tasks.build.python.programs import run_pytest

    run_pytest.main(["--tb=no"])


class Model:
    def __init__(self, folder, seed):
        self.folder, self.root, self.chance = folder, folder / "workspace", random.Random(seed)
        self.cached = self.total = self.failing = 0
        self._processes = multiprocessing.get_context("forkserver")
        self._processes.set_forkserver_preload(["pytest", "crossrig_tasks.build.python.programs.incremental_pytest"])
        self._parts = {path: {name: self._function(path, name) for name in parts} for path, parts in FUNCTIONS.items()}
        for path, parts in self._parts.items():
            self._write(path, "\n".join(parts.values()))
        for path, text in {**OTHERS, "pkg/__init__.py": "from pkg import a, b", "data/1": "1", "data/2": "2"}.items():
            self._write(path, self._fill(text))
        for path in TESTS[:4]:
            self.test(path)
        (folder / "program/plugins").mkdir(parents=True)
        for name, source in PLUGINS.items():
            source = Path(programs.__file__).with_name(source)
            (shutil.copytree if source.is_dir() else shutil.copy)(source, folder / "program/plugins" / name)
        (folder / "scratch").mkdir()
        places = {
            "CROSSRIG_PROGRAM": "program",
            "CROSSRIG_SCRATCH": "scratch",
            "CROSSRIG_ROOT": "workspace",
            "TMPDIR": "tmp",
        }
        places |= {
            "CROSSRIG_TEST_RECORDS": "records.json",
            "XML_OUTPUT_FILE": "ours.xml",
            "RUNFILES_MANIFEST_FILE": "inputs",
        }
        self._variables = {name: str(folder / place) for name, place in places.items()}
        self._variables |= {
            "CROSSRIG_CPUS": "1",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "PATH": f"{Path(sys.executable).parent}:{os.defpath}",
        }

    def step(self, *edits):
        """Make the edits, and require the results that plain pytest gives for the whole suite."""
        for edit in edits:
            getattr(self, edit)()
        folder = self.folder
        (folder / "inputs").write_text(
            "".join(f"_main/{path.relative_to(self.root)} -\n" for path in self.root.rglob("*.py"))
        )
        shutil.rmtree(folder / "tmp", ignore_errors=True)
        (folder / "tmp").mkdir()
        for report in ("ours.xml", "plain.xml"):
            (folder / report).unlink(missing_ok=True)
        status = self._status(self._variables, folder / "ours.log", None)
        said = (folder / "ours.log").read_text()
        # The program has discarded any stale bytecode, which would mislead plain pytest too.
        expected = self._status(self._variables, folder / "plain.log", folder / "plain.xml")
        assert "in one session" not in said, said
        ours, theirs = results(folder / "ours.xml"), results(folder / "plain.xml")
        assert (ours, status) == (theirs, expected), f"{ours}\n{theirs}\n{said}"
        self.cached += (folder / "ours.xml").read_text().count('"crossrig.cached" value="true"')
        self.total, self.failing = self.total + len(ours), self.failing + bool(status)

    def random_edits(self):
        return self.chance.sample(EDITS, self.chance.choice([1, 1, 1, 2]))

    def function(self):
        path, name = self.chance.choice([(path, name) for path, parts in FUNCTIONS.items() for name in parts])
        self._parts[path][name] = self._function(path, name)
        self._write(path, "\n".join(self._parts[path].values()))

    def other(self):
        path = self.chance.choice(list(OTHERS))
        self._write(path, self._fill(OTHERS[path]))

    def optional(self):
        path = self.chance.choice(list(OPTIONAL))
        self._write(path, self._fill(OPTIONAL[path]))

    def add_or_delete(self):
        path = self.chance.choice(list(OPTIONAL))
        if (self.root / path).exists():
            (self.root / path).unlink()
        else:
            self._write(path, self._fill(OPTIONAL[path]))

    def test(self, path=None):
        observations = enumerate(self.chance.sample(OBSERVATIONS, self.chance.randint(1, 3)))
        path = path or self.chance.choice(TESTS)
        # Only a file in tests/ puts that folder on sys.path, and the deep one must not need another's doing.
        start = "import sys\nsys.path.insert(0, 'tests')\n" * ("deep" in path)
        self._write(path, start + TEST + "".join(CASE.format(number=at, observation=one) for at, one in observations))

    def add_or_delete_test(self):
        path = self.chance.choice(TESTS[2:])
        if (self.root / path).exists():
            (self.root / path).unlink()
        else:
            self.test(path)

    def _function(self, path, name):
        # An import that fails would stop plain pytest before it ran any test.
        return self._fill(FUNCTIONS[path][name], BODIES[:-1] if name == "at_import" else BODIES)

    def _fill(self, text, bodies=BODIES):
        before, found, after = text.replace("START", self.chance.choice(STARTS)).partition("BODY")
        text = before
        if found:
            indent = before.rpartition("\n")[2]
            text = before + textwrap.indent(self.chance.choice(bodies), indent).lstrip() + after
        return text.replace("NUMBER", str(self.chance.randint(1, 15)))

    def _write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text + "\n")

    def _status(self, *arguments):
        process = self._processes.Process(target=_run, args=(self.root, *arguments))
        process.start()
        process.join()
        return process.exitcode
