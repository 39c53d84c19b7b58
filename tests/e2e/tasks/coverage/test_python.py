"""`crossrig coverage` for Python, against coverage.py by hand."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

MODULE = '''
    """A docstring is no statement."""

    def sign(a):
        if a < 0:
            return -1
        if a == 9:  # pragma: no cover
            return 9
        if a == 0:
            return 0
        return 1
'''
TESTS = """
    import subprocess, sys
    import pkg

    def test_negative():
        assert pkg.sign(-1) == -1

    def test_positive():
        assert pkg.sign(1) == 1
"""
# It needs no package to build a wheel.
BACKEND = """
    import glob, zipfile

    def build_wheel(folder, config_settings=None, metadata_directory=None):
        with zipfile.ZipFile(f"{folder}/pkg-1-py3-none-any.whl", "w") as wheel:
            for path in glob.glob("src/pkg/*.py"):
                wheel.write(path, path[4:])
            wheel.writestr("pkg-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: pkg\\nVersion: 1\\n")
            wheel.writestr("pkg-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
            wheel.writestr("pkg-1.dist-info/RECORD", "")
        return "pkg-1-py3-none-any.whl"
"""
PYPROJECT = """
    [project]
    name = "pkg"
    version = "1"
    [build-system]
    requires = []
    build-backend = "backend"
    backend-path = ["."]
    [tool.coverage.run]
    source = ["pkg"]
    relative_files = true
    omit = ["src/pkg/omitted.py"]
"""


def by_hand(folder, tool, *options):
    """Each file's lines and branches, from the pinned coverage.py and the pytest that runs this."""
    library = next(tool("coverage").parents[1].glob("lib/*/site-packages"))
    variables = os.environ | {"PYTHONPATH": f"src:{library}", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    for words in (["run", "--branch", *options, "-m", "pytest"], ["json"]):
        subprocess.run([sys.executable, "-m", "coverage", *words], cwd=folder, env=variables, check=True)
    return json.loads(Path(folder, "coverage.json").read_bytes())["files"]


def assert_equal(expected, lines, branches):
    assert lines.keys() == {f"p/{name}" for name in expected}
    for name, file in expected.items():
        found, summary = lines[f"p/{name}"], file["summary"]
        assert [line for line, count in found.items() if not count] == file["missing_lines"]
        assert len(found) == summary["num_statements"]
        assert branches[f"p/{name}"] == (summary["covered_branches"], summary["num_branches"])


def test_an_installed_wheel_is_reported_by_its_sources_with_the_projects_settings(
    rig, reported, branches, tool, executed
):
    files = {"pyproject.toml": PYPROJECT, "backend.py": BACKEND, "tests/test_sign.py": TESTS}
    files |= {"src/pkg/__init__.py": MODULE, "src/pkg/never.py": "x = 1\n", "src/pkg/omitted.py": "y = 1\n"}
    files["tasks.yaml"] = "tasks: {test: {uses: pytest, cpus: 2}}"
    rig.write({f"p/{name}": text for name, text in files.items()})
    hand = shutil.copytree(rig.root / "p", rig.outside / "hand")
    rig("coverage", "--jobs", "2")
    assert "2 workers" in next(rig.root.glob(".crossrig/logs/p/test*")).read_text()
    expected = by_hand(hand, tool)
    assert {name: file["missing_lines"] for name, file in expected.items()} == {
        "src/pkg/__init__.py": [9],
        "src/pkg/never.py": [1],
    }
    assert_equal(expected, reported(), branches(rig.root / "crossrig-out/coverage-report/summary.json"))
    assert not executed(rig("coverage"))


def test_shards_in_the_bundled_environment_add_up_and_a_subprocess_counts(rig, reported, branches, tool):
    files = {"pkg/__init__.py": MODULE, "never.py": "x = 1\n", "test_sign.py": TESTS}
    files["tasks.yaml"] = "tasks: {test: {uses: pytest, shards: 2, cpus: 1}}"
    rig.write({f"p/{name}": text for name, text in files.items()})
    hand = shutil.copytree(rig.root / "p", rig.outside / "hand")
    rig("coverage")
    summary = rig.root / "crossrig-out/coverage-report/summary.json"
    assert_equal(by_hand(hand, tool, "--source=."), reported(), branches(summary))
    assert reported()["p/pkg/__init__.py"][9] == 0

    started = "subprocess.run([sys.executable, '-c', 'import pkg; pkg.sign(0)'], check=True)"
    rig.write({"p/test_sign.py": TESTS.replace("assert pkg.sign(1) == 1", started)})
    rig("coverage", "--exclude", "p/test_*.py")
    assert reported()["p/pkg/__init__.py"][9] == 1
    assert "p/test_sign.py" not in reported()
