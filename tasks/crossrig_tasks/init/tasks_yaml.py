"""The lines of a starting `tasks.yaml`."""

import json
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from crossrig.api import is_within, join_path, printable
from crossrig_tasks.build.python.projects import PYPROJECT, PyProject, canonical
from crossrig_tasks.checks.detection import configured_checks
from crossrig_tasks.init.cmake_keys import module_enables_tests, shared_presets, tests_are_opt_in, usual_preset
from crossrig_tasks.init.project_detection import NATIVE, Files
from crossrig_tasks.init.python_lock import LOCK, TEST_NAMES, sources_to_lock, write_lock

_COMPILING = (*NATIVE, "bazel", "cargo")
_DESCRIBED_ELSEWHERE = ("setup.py", "setup.cfg", "requirements.txt")


class Draft(NamedTuple):
    uses: str
    keys: str = ""
    caveat: str = ""
    fault: str = ""
    """Why it is commented out."""
    wrote: str = ""
    """A file that was written for it."""
    name: str = ""

    @property
    def lines(self) -> str:
        keys = self.keys + ", portable: true" * (self.uses in _COMPILING)
        keys += ", incremental: true" * (self.uses == "pytest")
        task = f"{self.name or self.uses}: {{uses: {self.uses}{keys}}}\n"
        comment = "".join(f"{text}\n" for text in (self.caveat, self.fault) if text) + task * bool(self.fault)
        return textwrap.indent(comment, "  # ") + ("" if self.fault else f"  {task}")


def text_of(drafts: Iterable[Draft]) -> str:
    return "tasks:\n" + "".join(one.lines for one in drafts)


def project_names(root: Path, folders: Iterable[str]) -> set[str]:
    return {canonical(project.name) for folder in folders if (project := _pyproject(root / folder).project)}


def drafts_for(root: Path, folder: str, types: Sequence[str], python_names: set[str]) -> Iterator[Draft]:
    """A Python project that lacks a lock is given one."""
    for uses in types:
        if uses == "pytest":
            yield _pytest(root, folder, python_names)
        elif uses == "cmake":
            yield _cmake(root / folder)
        elif uses == "bazel":
            yield Draft(uses, fault="CMake builds this folder. To use Bazel too, add:" * ("cmake" in types))
        elif uses == "cargo":
            manifest = (root / folder / "Cargo.toml").read_bytes()
            yield Draft(uses, ", args: [--workspace]" * (b"[workspace]" in manifest and b"[package]" in manifest))
        elif uses == "lit":
            yield _lit(types)
        else:
            yield Draft(uses)


def check_drafts(root: Path, folder: str, types: Sequence[str], files: Files) -> Iterator[Draft]:
    """They are comments, since a project often fails its own configuration with another version of the tool."""
    names = (name for one, listed in files.items() if is_within(one, folder) for name in listed)
    build = next((f":{uses}" for uses in types if uses in ("cmake", "meson")), None)
    for name, keys in configured_checks(root, folder, names, build).items():
        uses = keys.pop("uses")
        text = "".join(f", {key}: {json.dumps(value)}" for key, value in keys.items())
        yield Draft(uses, text, fault=f"It has a configuration for {uses}. To check it, add:", name=name)


def with_dependencies(draft: Draft, labels: Sequence[str], *, installs: bool) -> Draft:
    if draft.uses not in NATIVE:
        return draft
    deps = f", deps: {json.dumps(labels, ensure_ascii=False)}" * bool(labels)
    return draft._replace(keys=draft.keys + ", install: true" * installs + deps)


def _cmake(folder: Path) -> Draft:
    presets = shared_presets(folder)
    preset = usual_preset(presets)
    keys = f", preset: {preset}" * bool(preset) + ", test: true" * module_enables_tests(folder)
    keys += ", define: {BUILD_TESTING: ON}" * tests_are_opt_in(folder)
    caveat = f'To use a preset, add "preset:" with one of: {", ".join(presets)}.' * bool(presets and not preset)
    return Draft("cmake", f"{keys}, incremental: true", caveat)


def _lit(types: Sequence[str]) -> Draft:
    """Its tests run the programs that the folder's project builds."""
    return Draft("lit", "".join(f', deps: [":{uses}"]' for uses in types if uses in NATIVE))


def _pytest(root: Path, folder: str, python_names: set[str]) -> Draft:
    here = root / folder
    own = _pyproject(here)
    extras = [name for name in TEST_NAMES if own.project and name in own.project.optional_dependencies][:1]
    groups = [name for name in TEST_NAMES if name in own.dependency_groups and name not in own.default_groups][:1]
    keys = "".join(f", {key}: [{names[0]}]" for key, names in (("extras", extras), ("groups", groups)) if names)
    described = own.project or own.build_system or own.dependency_groups
    hidden = own.project and not own.packaged and (here / "src").is_dir()
    caveat = f"Its {PYPROJECT} has no [build-system], so what is in src/ is not installed." * bool(hidden)
    siblings = python_names - {canonical(own.project.name) if own.project else ""}
    installable = described or (here / "setup.py").is_file()
    if installable and not described and (here / LOCK).exists():  # Only that key has a setup.py installed.
        return Draft("pytest", f", lock: {LOCK}")
    if installable and (sources := sources_to_lock(root, folder, own, extras, groups, siblings)):
        if not (failure := write_lock(here, sources)):
            return Draft("pytest", f"{keys}, lock: {LOCK}", caveat, wrote=join_path(folder, LOCK))
        caveat = f"{caveat}\nuv could not write its {LOCK}: {printable(textwrap.shorten(failure, 400))}".strip()
    if not described and any((here / name).exists() for name in _DESCRIBED_ELSEWHERE):
        caveat = f"{caveat}\nWith no project in a {PYPROJECT}, only pytest is installed.".strip()
    return Draft("pytest", keys, caveat)


def _pyproject(folder: Path) -> PyProject:
    try:
        return msgspec.toml.decode((folder / PYPROJECT).read_bytes(), type=PyProject)
    except (FileNotFoundError, ValueError):  # Planning names a fault in it.
        return PyProject()
