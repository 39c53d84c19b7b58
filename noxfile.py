import importlib.util
import os
import sys

import nox

if importlib.util.find_spec("crossrig") is None:
    # Only nox is installed: start again in .venv. nox has changed folder, so name this file in full.
    end = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    words = [*sys.argv[1:end], "--noxfile", __file__, *sys.argv[end:]]
    os.execv(sys.executable, [sys.executable, "bootstrap", "nox", *words])

from crossrig.sessions import register_sessions

register_sessions()


@nox.session(venv_backend="none")
def tests(session):
    """Run crossrig's own tests."""
    session.run(sys.executable, "bootstrap", "pytest", "-n", "auto", *session.posargs)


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
