"""What the workspace's `pyproject.toml` files and their locks say."""

import posixpath
import re
import tomllib
from collections.abc import Iterable, Iterator
from fnmatch import fnmatch
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import msgspec

from crossrig.api import PlanContext, UsageError, ancestors, is_within, join_path
from crossrig_tasks.build.python.wheel_inputs import artifact_patterns, outside_paths

PYPROJECT = "pyproject.toml"
SETUP_SCRIPT = "setup.py"
UV_LOCK = "uv.lock"
_OTHER_LOCKS = ("pylock.toml", "requirements.lock", "requirements.txt")
LOCKS = (UV_LOCK, *_OTHER_LOCKS)
_PINNED = re.compile(r"[\w.-]+(\[[^\]]*\])?\s*(===?\s*[^\s*,;]+(\s|;|$)|@.*(sha256[=:]|@[0-9a-f]{40}))")
T = TypeVar("T")
_REQUIREMENT = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*(?:\[([^\]]*)\])?")


class _Project(msgspec.Struct, rename="kebab"):
    name: str
    requires_python: str = ""
    dependencies: list[str] = []
    optional_dependencies: dict[str, list[str]] = {}
    dynamic: list[str] = []


class _Uv(msgspec.Struct, rename="kebab"):
    package: bool | None = None
    sources: dict[str, dict[str, Any] | list[dict[str, Any]]] = {}
    workspace: dict[str, list[str]] = {}
    dev_dependencies: list[str] = []
    default_groups: tuple[str, ...] | str = ("dev",)


class WheelSettings(msgspec.Struct, forbid_unknown_fields=True):
    inputs: tuple[str, ...] = ()
    deps: tuple[str, ...] = ()
    env: dict[str, str] = {}


class _Crossrig(msgspec.Struct, forbid_unknown_fields=True):
    wheel: WheelSettings = msgspec.field(default_factory=WheelSettings)


class _Tool(msgspec.Struct):
    uv: _Uv = msgspec.field(default_factory=_Uv)
    crossrig: _Crossrig = msgspec.field(default_factory=_Crossrig)


class PyProject(msgspec.Struct, rename="kebab"):
    project: _Project | None = None
    build_system: dict[str, Any] | None = None
    dependency_groups: dict[str, list[str | dict[str, str]]] = {}
    tool: _Tool = msgspec.field(default_factory=_Tool)

    @property
    def packaged(self) -> bool:
        return bool(self.build_system if self.tool.uv.package is None else self.tool.uv.package)

    @property
    def default_groups(self) -> list[str]:
        defaults, known = (
            self.tool.uv.default_groups,
            [*self.dependency_groups, *(["dev"] if self.tool.uv.dev_dependencies else [])],
        )
        return [name for name in known if isinstance(defaults, str) or name in defaults]

    def requirements(self, extras: Iterable[str], groups: Iterable[str]) -> list[str]:
        project = self.project or _Project("")
        return [
            *project.dependencies,
            *(text for name in extras for text in project.optional_dependencies.get(name, ())),
            *(text for name in (*self.default_groups, *groups) for text in self.group(name)),
        ]

    def group(self, name: str, seen: tuple[str, ...] = ()) -> Iterator[str]:
        yield from self.tool.uv.dev_dependencies if name == "dev" else ()
        for item in self.dependency_groups.get(name, ()) if name not in seen else ():
            yield from [item] if isinstance(item, str) else self.group(item.get("include-group", ""), (*seen, name))


class _Locked(msgspec.Struct):
    name: str
    source: dict[str, Any] = {}


class _UvLock(msgspec.Struct, rename="kebab"):
    requires_python: str = ""
    package: list[_Locked] = []


class Requirements(NamedTuple):
    siblings: list[str]
    """The folders of the workspace's projects that it needs, however indirectly."""
    outside: list[str]
    """The requirements that none of them meets."""


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def requirement_name(text: str) -> str | None:
    match = _REQUIREMENT.match(text)
    return canonical(match[1]) if match else None


def needing_a_lock(requirements: Iterable[str]) -> list[str]:
    return [text for text in requirements if canonical(text) not in ("pytest", "pytest-xdist")]


def unpinned_lines(requirements_file: bytes) -> Iterator[tuple[int, str]]:
    """With their numbers."""
    lines = [line.strip() for line in requirements_file.decode("utf-8-sig", "replace").splitlines()]
    for number, line in enumerate(lines, 1):
        whole = " ".join(lines[number - 1 : number + line.endswith("\\")])  # A URL's hash may be on the next line.
        is_setting = line.startswith("--") and not line.startswith(("--requirement", "--constraint", "--editable"))
        if line and not re.match(r"#|(-e\s+)?(\.|file:)", line) and not is_setting and not _PINNED.match(whole):
            yield number, line


class Projects:
    def __init__(self, context: PlanContext) -> None:
        self._context = context
        self._read: dict[tuple[str, type], Any] = {}

    def at(self, folder: str) -> PyProject | None:
        return self._toml(join_path(folder, PYPROJECT), PyProject)

    def to_install(self, folder: str) -> PyProject | None:
        """As for pip, a `setup.py` makes a project of a folder whose `pyproject.toml` describes none."""
        own = self.at(folder)
        if (own and (own.project or own.build_system)) or not self._context.consult(join_path(folder, SETUP_SCRIPT)):
            return own
        return msgspec.structs.replace(own or PyProject(), build_system={"requires": ["setuptools"]})

    def outside_paths(self, folder: str) -> list[str]:
        return outside_paths(folder, self._toml(join_path(folder, PYPROJECT), dict) or {})

    def artifact_patterns(self, folder: str) -> list[str]:
        return artifact_patterns(folder, self._toml(join_path(folder, PYPROJECT), dict) or {})

    def locked(self, lock: str) -> dict[str, str | None]:
        """The folder of each package of a uv.lock, or None if it comes from elsewhere."""
        found = self._toml(lock, _UvLock) or _UvLock()
        return {
            package.name: self._folder(posixpath.dirname(lock), package.source, "editable", "directory", "virtual")
            for package in found.package
        }

    def vendored(self, lock: str) -> list[str]:
        """The wheels and archives of the workspace that a uv.lock names."""
        packages = (self._toml(lock, _UvLock) or _UvLock()).package
        return [path for package in packages if (path := self._folder(posixpath.dirname(lock), package.source, "path"))]

    def requires_python(self, lock: str) -> str:
        return (self._toml(lock, _UvLock) or _UvLock()).requires_python

    def find_lock(self, folder: str, *, needed: bool) -> str | None:
        """The nearest uv.lock that has this project, or else the nearest other kind: one above it only if `needed`."""
        for above in ancestors(folder):
            lock = join_path(above, UV_LOCK)
            if self._context.consult(lock) and (
                above == folder or folder in self.locked(lock).values() or self._lists(above, folder)
            ):
                return lock
        others = (
            join_path(above, name) for above in (ancestors(folder) if needed else [folder]) for name in _OTHER_LOCKS
        )
        return next(filter(self._context.consult, others), None)

    def _lists(self, top: str, folder: str) -> bool:
        """Whether it is a member of that uv workspace, though perhaps too new to be in the lock."""
        workspace = (self.at(top) or PyProject()).tool.uv.workspace
        matches = {
            key: any(fnmatch(folder, join_path(top, text)) for text in workspace.get(key, ()))
            for key in ("members", "exclude")
        }
        return matches["members"] and not matches["exclude"]

    def needs(self, folder: str, requirements: Iterable[str], lock: str | None) -> Requirements:
        locked = self.locked(lock) if lock and posixpath.basename(lock) == UV_LOCK else {}
        pending = [(folder, text) for text in requirements]
        seen: set[tuple[str, str]] = set()
        outside: set[str] = set()
        while pending:
            asker, text = pending.pop()
            match = _REQUIREMENT.match(text)
            if not match:
                raise UsageError(f'{join_path(asker, PYPROJECT)}: "{text}" is not a requirement.')
            home = self._home(asker, canonical(match[1]), locked)
            found = self.at(home) if home is not None else None
            if home is None or found is None or found.project is None:
                outside.add(text)
                continue
            extras = {canonical(name): texts for name, texts in found.project.optional_dependencies.items()}
            for extra in ("", *(canonical(name.strip()) for name in (match[2] or "").split(","))):
                if (home, extra) not in seen:
                    seen.add((home, extra))
                    pending += [
                        (home, more) for more in (extras.get(extra, []) if extra else found.project.dependencies)
                    ]
        return Requirements(sorted({home for home, _ in seen} - {folder}), sorted(outside))

    def _home(self, asker: str, name: str, locked: dict[str, str | None]) -> str | None:
        pyproject = self.at(asker) or PyProject()
        for given, source in pyproject.tool.uv.sources.items():
            if canonical(given) == name and isinstance(source, dict) and "path" in source:
                return self._folder(asker, source, "path")
        return locked[name] if name in locked else self._by_name.get(name)

    def _folder(self, base: str, source: dict[str, Any], *keys: str) -> str | None:
        path = next((str(source[key]) for key in keys if key in source), None)
        if path is None:
            return None
        folder = posixpath.normpath(posixpath.join(base, path))
        if folder.startswith("/") or is_within(folder, ".."):
            raise UsageError(f'The Python project in "{base or "."}" needs {path}, which is outside the workspace.')
        return "" if folder == "." else folder

    @cached_property
    def _by_name(self) -> dict[str, str]:
        found = ((folder, self.at(folder)) for folder in self._context.packages)
        return {canonical(read.project.name): folder for folder, read in found if read and read.project}

    def _toml(self, path: str, kind: type[T]) -> T | None:
        if (path, kind) not in self._read:
            data = self._context.read(path)
            try:
                self._read[path, kind] = (
                    None if data is None else msgspec.convert(tomllib.loads(data.decode("utf-8-sig")), kind)
                )
            except ValueError as error:
                raise UsageError(f"{path}: {error}") from None
        found: T | None = self._read[path, kind]
        return found


def projects_of(context: PlanContext) -> Projects:
    projects: Projects = context.notes.setdefault(__name__, Projects(context))
    return projects
