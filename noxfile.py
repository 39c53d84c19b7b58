import importlib.util
import os
import sys

import nox

if importlib.util.find_spec("crossrig") is None:
    # Only nox is installed: start again in .venv. nox has changed folder, so name this file in full.
    end = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    words = [*sys.argv[1:end], "--noxfile", __file__, *sys.argv[end:]]
    os.execv(sys.executable, [sys.executable, "bootstrap", "nox", *words])

from crossrig.machine import usable_cpus
from crossrig.sessions import register_sessions

register_sessions()


@nox.session(venv_backend="none")
def tests(session):
    """Run crossrig's own tests."""
    workers = usable_cpus() + 1  # Many tests wait for a server.
    session.run(sys.executable, "bootstrap", "pytest", f"-n{workers}", "--dist=worksteal", *session.posargs)


@nox.session(venv_backend="none")
def unit(session):
    """Run the quick tests, which need no root, container engine or download."""
    slow = ("--ignore=tests/e2e", "--ignore=tests/released")
    session.run(sys.executable, "bootstrap", "pytest", f"-n{usable_cpus()}", *slow, *session.posargs)


@nox.session(venv_backend="none")
def lint(session):
    """Check style, types, the direction of imports and the lock of images."""
    for command in (
        ["ruff", "check"],
        ["ruff", "format", "--check"],
        ["mypy"],
        ["lint-imports"],
        ["crossrig", "images", "verify"],
    ):
        session.run(sys.executable, "bootstrap", *command)


@nox.session(venv_backend="none", name="lint-scripts")
def lint_scripts(session):
    """Check the style and types of the dashboard's scripts. It needs Node.js, and `npm ci`."""
    session.run("npm", "run", "--silent", "lint")


@nox.session(venv_backend="none")
def docs(session):
    """Build the manual as a site in build/site, and fail on a broken link."""
    session.run(sys.executable, "bootstrap", "mkdocs", "build", "--strict")
