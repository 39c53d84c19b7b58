"""An image's Python packages, as a build context.

uv installs them on the host, for the image's Python. The host has the user's index, proxy and certificates, so none
of those is needed in the build or left in the image.
"""

import json
import os
import sys
from pathlib import Path

from crossrig.environments.venvs import install_commands
from crossrig.model.environment import Recipe
from crossrig.model.errors import CrossrigError
from crossrig.model.execution import Output
from crossrig.processes.runner import ProcessRunner

VENV = "/opt/crossrig/venv"
PROBE = """
import json, os, platform, sys
library, version = platform.libc_ver()
print(json.dumps({"executable": os.path.realpath(sys.executable), "version": platform.python_version(),
                  "machine": platform.machine(), "glibc": version if library == "glibc" else ""}))
"""
_MANYLINUX = (17, 28, *range(31, 41))
"""The minor versions of glibc that uv has a name for."""


def write_python_layer(
    context: Path, recipe: Recipe, python: dict[str, str], processes: ProcessRunner, output: Output
) -> list[str]:
    """Fill the context, and return the lines of its Dockerfile that follow FROM."""
    site, scripts = context / "site", context / "bin"
    (site / "bin").mkdir(parents=True)
    options = ["--python", sys.executable, "--target", str(site), "--link-mode=copy", "--only-binary=:all:"]
    options += ["--python-version", python["version"], "--python-platform", _wheel_platform(python)]
    for command in install_commands(recipe, context.with_name("requirements"), *options):
        if processes.run(command, context, dict(os.environ), output).problem:
            raise CrossrigError(f'uv could not fetch the wheels of "{recipe.name}" for Python {python["version"]}')
    (site / "bin").mkdir(exist_ok=True)
    (site / "bin").rename(scripts)
    for script in scripts.iterdir():
        if script.is_file() and (content := script.read_bytes()).startswith(b"#!"):
            script.write_bytes(content.replace(os.fsencode(sys.executable), f"{VENV}/bin/python".encode(), 1))
    for path in context.rglob("*"):  # Whatever the builder's umask, any user must be able to read them.
        path.chmod(0o755 if path.stat().st_mode & 0o100 else 0o644)
    packages = f"{VENV}/lib/python{python['version'].rpartition('.')[0]}/site-packages"
    return [
        "USER root",
        f"RUN {json.dumps([python['executable'], '-m', 'venv', '--clear', '--without-pip', VENV])}",
        f"ENV VIRTUAL_ENV={VENV} PATH={VENV}/bin:$PATH",
        f"COPY site {packages}",
        f"COPY bin {VENV}/bin",
        # Tasks cannot write bytecode into the image. Some packages hold files that do not compile.
        f"RUN python -m compileall -qq -j0 {packages} || true",
    ]


def _wheel_platform(python: dict[str, str]) -> str:
    if not python["glibc"]:
        return f"{python['machine']}-unknown-linux-musl"
    minor = int(python["glibc"].split(".")[1])
    return f"{python['machine']}-manylinux_2_{max(known for known in _MANYLINUX if known <= max(minor, 17))}"
