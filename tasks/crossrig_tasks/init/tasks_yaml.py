"""The lines of a starting `tasks.yaml`."""

import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec

from crossrig_tasks.build.python.projects import PYPROJECT, PyProject

_TEST_EXTRAS = ("test", "tests", "testing", "dev")
_DESCRIBED_ELSEWHERE = ("setup.py", "setup.cfg", "requirements.txt")


class Draft(NamedTuple):
    uses: str
    keys: str = ""
    caveat: str = ""
    fault: str = ""
    """Why it is commented out."""

    @property
    def lines(self) -> str:
        task = f"{self.uses}: {{uses: {self.uses}{self.keys}}}\n"
        comment = "".join(f"{text}\n" for text in (self.caveat, self.fault) if text) + task * bool(self.fault)
        return textwrap.indent(comment, "  # ") + ("" if self.fault else f"  {task}")


def text_of(drafts: Iterable[Draft]) -> str:
    return "tasks:\n" + "".join(one.lines for one in drafts)


def draft(folder: Path, uses: str) -> Draft:
    if uses != "pytest":
        return Draft(uses)
    try:
        own = msgspec.toml.decode((folder / PYPROJECT).read_bytes(), type=PyProject)
    except (FileNotFoundError, ValueError):  # Planning names a fault in it.
        own = PyProject()
    if not (own.project or own.build_system or own.dependency_groups):
        elsewhere = any((folder / name).exists() for name in _DESCRIBED_ELSEWHERE)
        return Draft(uses, caveat=f"With no project in a {PYPROJECT}, only pytest is installed." * elsewhere)
    extras = [name for name in _TEST_EXTRAS if own.project and name in own.project.optional_dependencies]
    hidden = not own.packaged and (folder / "src").is_dir()
    caveat = f"Its {PYPROJECT} has no [build-system], so what is in src/ is not installed." * hidden
    return Draft(uses, f", extras: [{extras[0]}]" if extras else "", caveat)
