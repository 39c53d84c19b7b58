"""Which of a repository's native projects look for which others."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

_BUILD_FILES = ("CMakeLists.txt", "*.cmake", "meson.build", "configure.ac", "Makefile", "Makefile.am")
_PACKAGE_FILE = re.compile(r"(?i)(.+?)(?:\.pc|-?config\.cmake)(?:\.\w+)?")
_PROVIDED = re.compile(
    r"""(?im)^\s*(?:project|AC_INIT)\s*\(\s*["'\[]?([\w.+-]+)|\bOUTPUT_NAME\s+"?([\w.+-]+)"""
    r"""|\bFILE\s+"?([\w.+-]+?)-?config\.cmake"""
)
_WANTED = re.compile(
    r"""(?i)\b(?:find_package|find_dependency|dependency|AC_CHECK_LIB)\s*\(\s*["'\[]?([\w.+-]+)|(?<!\S)-l([\w.+-]+)"""
)
_WANTED_MODULES = re.compile(r"(?i)\bpkg_(?:check_modules|search_module)\s*\(\s*[^\s,]+[\s,]+\[?([^,)\]]*)")
_INSTALLS = re.compile(r"(?im)^\s*install\s*[(:]|\binstall\s*:\s*true|^\s*lib_(LT)?LIBRARIES\b")


def infer_dependencies(root: Path, new: Iterable[str], known: Iterable[str]) -> dict[str, list[str]]:
    """For each `new` project's folder, the folders of those that install what it looks for. They form no cycle."""
    new = list(new)
    texts = {folder: _build_text(root / folder) for folder in (*new, *known)} if new else {}
    providers: dict[str, set[str]] = {}
    for folder, text in texts.items():
        for name in _provided(root / folder, text) if _INSTALLS.search(text) else ():
            for spelling in (name.lower(), _canonical(name)):
                providers.setdefault(spelling, set()).add(folder)
    found: dict[str, list[str]] = {folder: [] for folder in texts}
    for folder in new:
        for name in sorted(set(_wanted(texts[folder]))):
            other, *rivals = providers.get(name.lower()) or providers.get(_canonical(name)) or [folder]
            # If two install it, or the project has a copy of its own, the choice is the user's.
            if not rivals and not _reaches(found, other, folder):
                found[folder] = sorted({*found[folder], other})
    return {folder: deps for folder, deps in found.items() if deps}


def _files(folder: Path, pattern: str) -> Iterator[Path]:
    found = (path for depth in range(3) for path in sorted(folder.glob("*/" * depth + pattern)) if path.is_file())
    return (path for path in found if not any(part[0] == "." for part in path.relative_to(folder).parts))


def _build_text(folder: Path) -> str:
    texts = (path.read_text(errors="replace") for pattern in _BUILD_FILES for path in _files(folder, pattern))
    return re.sub(r"#.*", "", "\n".join(texts))


def _provided(folder: Path, text: str) -> Iterator[str]:
    yield from ("".join(groups) for groups in _PROVIDED.findall(text))
    yield from (found[1] for path in _files(folder, "*.*") if (found := _PACKAGE_FILE.fullmatch(path.name)))


def _wanted(text: str) -> Iterator[str]:
    yield from ("".join(groups) for groups in _WANTED.findall(text))
    for modules in _WANTED_MODULES.findall(text):
        yield from re.findall(r"(?<![\w.+${-])[A-Za-z][\w.+-]*", modules)


def _canonical(name: str) -> str:
    """So that `libpng16`, `libpng` and `PNG` are one."""
    return re.sub(r"(?<=[a-z]{3})[-_]?[\d.]+$", "", name.lower().removeprefix("lib"))


def _reaches(dependencies: Mapping[str, list[str]], start: str, goal: str) -> bool:
    return start == goal or any(_reaches(dependencies, other, goal) for other in dependencies[start])
