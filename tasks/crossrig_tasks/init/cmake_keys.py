"""The keys that a CMake project's first task needs."""

import re
import subprocess
from pathlib import Path

_USUAL_PRESETS = ("default", "dev", "debug", "release")
_ADDS_TESTS = re.compile(rb"(?im)^\s*\w*(add_tests?|discover_tests)\s*\(")
_ENABLES_TESTS = re.compile(rb"(?im)^[^#\n]*(enable_testing\s*\(|include\s*\(\s*CTest\b)")


def shared_presets(folder: Path) -> list[str]:
    """The configure presets that CMake offers on this machine, without those that only this user has."""
    try:
        shared = (folder / "CMakePresets.json").read_text(errors="replace")
        listed = subprocess.run(["cmake", "--list-presets"], cwd=folder, capture_output=True, errors="replace").stdout
    except OSError:
        return []
    return [name for name in re.findall(r'(?m)^  "([^"]+)"', listed) if f'"{name}"' in shared]


def usual_preset(presets: list[str]) -> str | None:
    return next((name for usual in _USUAL_PRESETS for name in presets if name.lower() == usual), None)


def tests_are_opt_in(folder: Path) -> bool:
    """Whether they depend on BUILD_TESTING, without the module CTest that turns it on."""
    text = (folder / "CMakeLists.txt").read_bytes()
    asks = re.search(rb"(?im)^\s*if\s*\([^)]*\bBUILD_TESTING\b", text)
    return bool(asks and _ENABLES_TESTS.search(text) and not re.search(rb"(?i)include\s*\(\s*CTest\b", text))


def module_enables_tests(folder: Path) -> bool:
    """Whether it adds tests and leaves `enable_testing()` to a module that it includes, as KDE's projects do."""
    files = (path for depth in range(3) for path in folder.glob("*/" * depth + "CMakeLists.txt") if path.is_file())
    texts = [path.read_bytes() for path in files]
    return any(map(_ADDS_TESTS.search, texts)) and not any(map(_ENABLES_TESTS.search, texts))
