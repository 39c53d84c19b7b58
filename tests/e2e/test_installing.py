"""The README's install line, and the locks on the oldest and the newest Python that crossrig supports."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

from checkout import ROOT


@pytest.mark.parametrize("version", ["3.11", "3.14"])
def test_every_locked_package_has_a_wheel(version, tmp_path):
    command = [find_uv_bin(), "pip", "install", "--quiet", "--dry-run", "--python", sys.executable]
    command += ["--target", tmp_path, "--python-version", version, "--only-binary=:all:", "--no-deps"]
    for lock in (ROOT / "requirements-dev.txt", *ROOT.glob("docker/*/requirements.txt")):
        subprocess.run([*command, "--require-hashes", "-r", lock], check=True)


def test_the_pip_of_a_new_venv_accepts_the_readmes_line(tmp_path):
    ensurepip = pytest.importorskip("ensurepip")
    if not (bundled := list(Path(ensurepip.__file__).parent.glob("_bundled/pip-*.whl"))):
        pytest.skip("this Python keeps its pip elsewhere")
    (line,) = re.findall(r"(?m)^pip (install .*)", (ROOT / "README.md").read_text())
    words = [word.replace("/path/to/the/clone", str(ROOT)) for word in shlex.split(line, comments=True)]
    command = [sys.executable, bundled[0] / "pip", *words, "--dry-run", "--no-deps", "--no-build-isolation"]
    assert "Would install crossrig-" in subprocess.check_output(
        [*command, "--ignore-installed"], cwd=tmp_path, text=True
    )
