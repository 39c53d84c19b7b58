"""A CMake build tree that is kept between runs, and yet builds what a new one would."""

from __future__ import annotations

import json
import os
import shutil
import sys
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from crossrig_tasks.build.cmake.programs.compiled_files import compiled_files
from crossrig_tasks.program_api.inputs import input_paths
from crossrig_tasks.program_api.subprocesses import call

_SOURCES = (".c", ".cc", ".cpp", ".cxx", ".cu", ".m", ".mm", ".S", ".s", ".h", ".hh", ".hpp", ".hxx", ".cuh", ".inc")
"""The compiler reports which of these it has read. Any other file may have been read or copied while configuring."""
_READERS = {"file", "execute_process", "try_compile", "try_run", "add_custom_command", "add_custom_target"}
_WORTH_KEEPING = (".o", ".o.d", ".ninja_log", ".ninja_deps")


class BuildTree:
    def __init__(self) -> None:
        self.root = os.environ["CROSSRIG_ROOT"]
        self.folder = Path(os.environ["CROSSRIG_SCRATCH"], "build")
        self._state = self.folder.with_name("state.json")

    def build(self, configure: Sequence[str], build: Sequence[str]) -> None:
        settings = [self.root, *configure, "--", *build]
        inputs = {path: self._stamp_of(path) for path in input_paths()}
        try:
            before = json.loads(self._state.read_bytes())
        except (FileNotFoundError, ValueError):
            before = {}
        self._state.unlink(missing_ok=True)  # After a kill in here, the next run starts afresh.
        if before.get("settings") != settings:
            shutil.rmtree(self.folder, ignore_errors=True)
        else:
            self._discard_what_make_would_miss(before["inputs"], inputs, set(before["named"] or ()))
        named = before.get("named") if (self.folder / "CMakeCache.txt").exists() else None
        if named is None:
            self._save(settings, inputs, None)
            named = self._configure(configure, inputs.keys())
        self._save(settings, inputs, named)
        call(["cmake", "--build", str(self.folder), "--parallel", os.environ["CROSSRIG_CPUS"], *build])
        # The package's own files may be generated ones, and a hidden folder's those of a toolchain.
        own = os.path.join(os.getcwd(), "")
        read = {os.path.relpath(path, self.root) for path in compiled_files(self.folder) if not path.startswith(own)}
        _refuse("The compiler", {path for path in read if not path.startswith(".")} - inputs.keys())

    def _configure(self, arguments: Sequence[str], inputs: Collection[str]) -> list[str]:
        """Returns the names of the files and folders that the project's own commands may have read."""
        trace = Path(os.environ["TMPDIR"], "trace.json")
        tracing = ["--trace-expand", "--trace-format=json-v1", f"--trace-redirect={trace}"]
        call(["cmake", *_launchers(), *_generator(arguments), *arguments, "-B", str(self.folder)], unsaid=tracing)
        named: set[str] = set()
        scripts = set()
        with open(trace, encoding="utf-8", errors="replace") as lines:
            for step in map(json.loads, lines):
                script = os.path.relpath(step.get("file", "/"), self.root)
                if not script.startswith(("../", ".crossrig/")) and script.strip("./"):
                    scripts.add(script)
                    if step["cmd"].lower() in _READERS and not "".join(step["args"][:1]).startswith("GLOB"):
                        named.update(
                            os.path.basename(word.rstrip("/")) for text in step["args"] for word in text.split(";")
                        )
        _refuse("CMake", scripts.difference(inputs))
        return sorted(named - set(os.getcwd().split("/")))

    def files(self) -> Iterator[Path]:
        """Without FetchContent's downloads, which are slow to get again."""
        for folder, folders, names in os.walk(self.folder):
            folders[:] = [
                name for name in folders if not (folder.endswith("_deps") and name.endswith(("-src", "-subbuild")))
            ]
            yield from (Path(folder, name) for name in names)

    def _discard_what_make_would_miss(
        self, before: dict[str, list[int]], now: dict[str, list[int]], named: set[str]
    ) -> None:
        changed = [path for path in now if path in before and now[path] != before[path]]
        reshaped = before.keys() != now.keys() or any(
            not path.endswith(_SOURCES) or named.intersection(path.split("/")) for path in changed
        )
        # An edit during the last build, or a file moved into place, is older than what was built without it.
        oldest = min((now[path][0] for path in changed), default=None)
        # A new header can hide one that objects were compiled with.
        names = {os.path.basename(path) for path in before}
        hides = any(os.path.basename(path) in names and path.endswith(_SOURCES) for path in now.keys() - before.keys())
        suspect = {
            path
            for path in (self.files() if oldest is not None or hides else ())
            if not path.name.startswith(".ninja") and (hides or path.lstat().st_mtime_ns >= (oldest or 0))
        }
        if reshaped or suspect:
            # CMake remembers old defaults and globs, and leaves the products of targets that are gone.
            for path in list(self.files()):
                if path in suspect or not path.name.endswith(_WORTH_KEEPING):
                    path.unlink()

    def _stamp_of(self, path: str) -> list[int]:
        full = os.path.join(self.root, path)
        status = os.stat(full) if os.path.exists(full) else os.lstat(full)
        return [status.st_mtime_ns, status.st_ctime_ns, status.st_size]

    def _save(self, settings: list[str], inputs: dict[str, list[int]], named: list[str] | None) -> None:
        self._state.write_text(json.dumps({"settings": settings, "inputs": inputs, "named": named}))


def _refuse(reader: str, undeclared: Collection[str]) -> None:
    if undeclared:
        sys.exit(
            f"{reader} read {min(undeclared)}, which is not an input, so a change there would go unnoticed.\n"
            f'Declare it, as with: data: ["//{os.path.dirname(min(undeclared)) or min(undeclared)}"]'
        )


def _generator(configure: Sequence[str]) -> list[str]:
    chosen = "CMAKE_GENERATOR" in os.environ or any(word.startswith(("--preset", "-G")) for word in configure)
    return ["-GNinja"] if not chosen and shutil.which("ninja") else []


def _launchers() -> list[str]:
    if "CCACHE_DIR" in os.environ and shutil.which("ccache"):
        return [f"-DCMAKE_{language}_COMPILER_LAUNCHER=ccache" for language in ("C", "CXX", "CUDA")]
    return []
