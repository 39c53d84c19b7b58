"""A first lock file for a Python project that has none."""

import re
import subprocess
from collections.abc import Collection, Sequence
from pathlib import Path

from crossrig.api import ancestors
from crossrig_tasks.build.python.projects import (
    LOCKS,
    PYPROJECT,
    SETUP_SCRIPT,
    PyProject,
    needing_a_lock,
    requirement_name,
    unpinned_lines,
)

LOCK = "requirements.lock"
TEST_NAMES = ("test", "tests", "testing", "dev")
"""What projects call the extra, group or file that has their tests' requirements. The narrowest come first."""
_PLAIN = "requirements.txt"
_TEST_FILES = (
    *("requirements/{}.txt", "requirements-{}.txt", "requirements_{}.txt"),
    *("{}-requirements.txt", "{}_requirements.txt", "{}/requirements.txt"),
)


def sources_to_lock(
    root: Path, folder: str, own: PyProject, extras: Sequence[str], groups: Sequence[str], siblings: Collection[str]
) -> list[str]:
    """Arguments for `uv pip compile`. There are none if it has a lock, needs none, or needs `uv lock`."""
    here, wanted = root / folder, own.requirements(extras, groups)
    above = [root / one for one in ancestors(folder)]
    if any((one / name).exists() for one in above for name in LOCKS if name != _PLAIN):
        return []
    # `uv pip compile` would take a sibling from the index, where a stranger may have its name.
    if own.tool.uv.sources or any(requirement_name(text) in siblings for text in wanted):
        return []
    named = (pattern.format(name) for name in TEST_NAMES for pattern in _TEST_FILES)
    for_tests = [] if extras or groups else [name for name in named if (here / name).is_file()][:1]
    plain = [_PLAIN] if (here / _PLAIN).is_file() else []
    by_script = own.project is None and (here / SETUP_SCRIPT).is_file()
    unlisted = "dependencies" in own.project.dynamic if own.project else by_script or own.packaged
    nearest = next((one / _PLAIN for one in above if (one / _PLAIN).is_file()), None)
    pinned = nearest is not None and not any(unpinned_lines(nearest.read_bytes()))
    if not (for_tests or unlisted) and (pinned or not (plain or needing_a_lock(wanted))):
        return []
    described = [SETUP_SCRIPT] if by_script else [PYPROJECT] if own.project or own.packaged else []
    return [
        *described,
        *plain,
        *for_tests,
        *(f"--extra={name}" for name in (_script_extras(here) if by_script else extras)),
        *(f"--group={name}" for name in (*own.default_groups, *groups)),
    ]


def _script_extras(folder: Path) -> list[str]:
    """Only running the script would tell for certain."""
    files = (folder / name for name in (SETUP_SCRIPT, "setup.cfg"))
    text = "\n".join(
        path.read_text(errors="replace").partition("extras_require")[2] for path in files if path.is_file()
    )
    return [name for name in TEST_NAMES if re.search(rf"""(?m)["']{name}["']\s*:\s*\[|^{name}\s*=""", text)][:1]


def write_lock(folder: Path, sources: Sequence[str]) -> str | None:
    """Returns why it could not. The file's header has the command that makes it again."""
    from uv import find_uv_bin

    command = [find_uv_bin(), "pip", "compile", "--quiet", "--universal", "--generate-hashes", *sources, "-o", LOCK]
    done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    return (done.stderr.strip() or f"exit status {done.returncode}") if done.returncode else None
