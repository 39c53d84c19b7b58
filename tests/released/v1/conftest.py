"""All that these tests use besides `rig`. They take nothing from the rest of the repository."""

import json
import os
import platform
import shutil
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

HERE = Path(__file__).parent
NANOSECONDS = (1000, 1010, 2000)
"""What the stored workspace's benchmark reports, at each of its commits."""
WILDCARDS = {
    "<text>": (str,),
    "<number>": (int, float),
    "<flag>": (bool,),
    "<list>": (list,),
    "<mapping>": (dict,),
    "<anything>": (str, int, float, bool, list, dict, type(None)),
}


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    return (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "released-v1"


@pytest.fixture(autouse=True)
def kept_bytecode(rig, shared_folder):
    """Most of a small command's time would go on compiling."""
    rig.variables.pop("PYTHONDONTWRITEBYTECODE", None)
    rig.variables.setdefault("PYTHONPYCACHEPREFIX", str(shared_folder / "bytecode"))


@pytest.fixture
def shared_cache(rig, shared_folder):
    """So that each venv is made once. A task may then be `cached` the first time that a test runs it."""
    rig.variables["CROSSRIG_CACHE_DIR"] = str(shared_folder / "cache")


@pytest.fixture
def linux_x86():
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        pytest.skip("needs an x86-64 Linux machine")


@pytest.fixture
def lacking():
    """At a desk, a missing program is a skip. CI installs them all, so there it is a failure."""
    return pytest.fail if os.environ.get("REQUIRE_TOOLS") else pytest.skip


@pytest.fixture
def need(lacking):
    def check(*programs):
        if missing := [name for name in programs if not shutil.which(name)]:
            lacking(f"needs {', '.join(missing)}")

    return check


@pytest.fixture
def interrupt(rig):
    """Start a command, press Ctrl-C once `ready` has returned, and give the result."""

    def run(*arguments, ready):
        # `&` in a script ignores SIGINT, and the command would inherit that.
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        running = rig.start(*arguments)
        signal.signal(signal.SIGINT, before)
        ready()
        running.process.send_signal(signal.SIGINT)
        return running.wait()

    return run


@pytest.fixture
def install(rig):
    """Install one of the projects in this folder as pip would, for the rig's crossrig. Gives where it lies."""

    def add(folder):
        site = rig.outside / "site"
        shutil.copytree(HERE / folder, site)
        project = tomllib.loads((site / "pyproject.toml").read_text())["project"]
        info = site / f"{project['name'].replace('-', '_')}-{project['version']}.dist-info"
        lines = []
        for group, entries in project["entry-points"].items():
            lines += [f"[{group}]", *(f"{name} = {value}" for name, value in entries.items())]
        metadata = f"Metadata-Version: 2.1\nName: {project['name']}\nVersion: {project['version']}\n"
        rig.write({f"{info}/entry_points.txt": "\n".join(lines), f"{info}/METADATA": metadata})
        rig.variables["PYTHONPATH"] = os.pathsep.join(filter(None, [str(site), rig.variables.get("PYTHONPATH")]))
        return site

    return add


class Stranger:
    """The stranger's installed package, and what its plugins have written in their diary."""

    def __init__(self, folder, diary):
        self.folder = folder
        self._diary = diary
        self.forget()

    def notes(self, topic):
        return [note[topic] for note in map(json.loads, self._diary.read_text().splitlines()) if topic in note]

    def timeline(self):
        return [note["did"] for note in self.notes("timeline")]

    def forget(self):
        self._diary.write_text("")


@pytest.fixture
def acme(rig, install):
    rig.variables["ACME_DIARY"] = str(diary := rig.outside / "diary")
    rig.write({"registry.yaml": "version: 1\ntargets: [acme-board]\n"})
    return Stranger(install("stranger") / "acme", diary)


@pytest.fixture
def commits(rig):
    """Make the workspace in which the release wrote `stored/`, commit for commit. Gives their ids, the oldest first."""
    shutil.copytree(HERE / "stored/workspace", rig.root, dirs_exist_ok=True, copy_function=shutil.copyfile)
    variables = rig.variables | {"GIT_CONFIG_NOSYSTEM": "1"}

    def git(*arguments):
        return subprocess.check_output(["git", *arguments], cwd=rig.root, env=variables, text=True).strip()

    git("init", "--quiet", "--initial-branch=main", "--object-format=sha1")
    made = []
    for day, nanoseconds in enumerate(NANOSECONDS, 1):
        for role in ("AUTHOR", "COMMITTER"):
            variables[f"GIT_{role}_NAME"], variables[f"GIT_{role}_EMAIL"] = "test", "test@example.invalid"
            variables[f"GIT_{role}_DATE"] = f"2026-01-{day:02}T12:00:00+0000"
        rig.write({"lib/nanoseconds": f"{nanoseconds}\n"})
        git("add", "--all", "--force")
        git("commit", "--quiet", "--message", f"Take {nanoseconds} ns")
        made.append(git("rev-parse", "HEAD"))
    return made


def _shortfalls(found, expected, place):
    if isinstance(expected, str) and expected in WILDCARDS:
        if type(found) not in WILDCARDS[expected]:
            yield f"{place} is {found!r}, which is no {expected}"
    elif isinstance(expected, dict) and isinstance(found, dict):
        for key, value in expected.items():
            yield from _shortfalls(found[key], value, f"{place}.{key}") if key in found else [f"{place} has no {key}"]
    elif isinstance(expected, list) and isinstance(found, list) and expected and isinstance(expected[0], dict):
        for at, record in enumerate(expected):
            tries = (list(_shortfalls(one, record, f"{place}[{at}]")) for one in found)
            yield from min(tries, key=len, default=[f"{place} is empty"])
    elif isinstance(expected, list) and isinstance(found, list) and len(found) == len(expected):
        for at, pair in enumerate(zip(found, expected, strict=True)):
            yield from _shortfalls(*pair, f"{place}[{at}]")
    elif found != (pytest.approx(expected) if isinstance(expected, float) else expected):
        yield f"{place} is {found!r}, and was {expected!r}"


@pytest.fixture
def holds():
    """Require that some JSON holds at least what is expected.

    A mapping may have more keys, and a list of mappings more items, in any order. `WILDCARDS` stand for any such value.
    """

    def check(found, expected):
        shortfalls = list(_shortfalls(found, expected, "it"))
        assert not shortfalls, "\n".join(shortfalls)

    return check


@pytest.fixture
def shape():
    """What `holds` is to expect of JSON that has at least the fields of this sample, with values of the same types."""

    def of(sample):
        if isinstance(sample, dict):
            return {key: of(value) for key, value in sample.items()}
        if isinstance(sample, list) and sample and isinstance(sample[0], dict):
            return [of(record) for record in sample]
        return next(name for name, types in WILDCARDS.items() if type(sample) in types)

    return of
