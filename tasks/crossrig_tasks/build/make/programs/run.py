"""Configure and make a project in a copy of its sources, or run its tests there."""

from __future__ import annotations

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from crossrig_tasks.build.clean_build.programs.actions import build_or_test
from crossrig_tasks.build.clean_build.programs.project import Project
from crossrig_tasks.build.clean_build.programs.wrappers import WRAPPERS
from crossrig_tasks.build.make.programs.makefiles import MAKEFILES, compiler_settings, makefile_text
from crossrig_tasks.build.make.programs.sources import copy_sources, is_libtool_wrapper
from crossrig_tasks.build.make.programs.testing import Tests
from crossrig_tasks.program_api.portability import native_flags_in
from crossrig_tasks.program_api.subprocesses import attempt, call
from crossrig_tasks.program_api.test_choice import skip

_MACHINERY = {".deps", "autom4te.cache", ".dirstamp", "config.log", "config.status", "libtool", *MAKEFILES}
_INTERMEDIATE = (".o", ".lo", ".la", ".lai", ".d", ".in", ".m4", ".gch", ".gcda")
_SEARCH_OPTIONS = ("-I", "-iquote", "-isystem", "-idirafter")
_CHECK = re.compile(r"configure:\d+: checking (.*)")
_RUN = re.compile(r"configure:\d+: \./conftest$")
_ABOUT_THE_ABI = re.compile(r"whether we are cross compiling|whether the .* compiler works|(size|alignment) of ")


class MakeProject(Project):
    """The tree is laid out as the workspace is, so a relative path to another package's files holds."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        super().__init__(arguments)
        self._source: Path = self.tree / arguments.source
        self.top = Path(os.path.commonpath([self._source, self.tree / os.path.relpath(Path.cwd(), self.root)]))
        # A debugger then opens the user's files, and not their copies.
        self.flags += " " + shlex.quote(f"-fdebug-prefix-map={self.tree}={self.root}")

    def add_sources(self, inputs: Collection[str], changed: Collection[str]) -> None:
        configure = os.path.join(self.arguments.source, "configure")
        autotools = f"{configure}.ac" in inputs or f"{configure}.in" in inputs
        copy_sources(self.root, self.tree, inputs, autotools=autotools)
        generated = {name: name[:-3] + (".in" if name.endswith(".am") else "") for name in changed}
        ignored = (name for name in changed if name.endswith((".am", ".ac")) and generated[name] not in changed)
        if configure in inputs and not self.arguments.autoreconf and (name := min(ignored, default=None)):
            print(f'crossrig warning: {name} has changed, and {generated[name]} has not. Set "autoreconf: true".')

    def original(self, path: str) -> str:
        name = path.removeprefix(f"{self.tree}/")
        return str(self.root / name) if name != path and (self.root / name).is_file() else path

    def editor_arguments(self, words: Sequence[str], folder: str, source: str) -> tuple[str, list[str]]:
        """It searches the user's folders first, so as to open their headers, and then the tree, for generated ones."""
        searched = [os.path.dirname(source), *_searched(words, folder)]
        ours = [path for path in dict.fromkeys(searched) if Path(path).is_relative_to(self.tree)]
        theirs = [str(self.root / os.path.relpath(path, self.tree)) for path in ours]
        first = [f"-I{path}" for path in theirs[1:]] + [f"-iquote{path}" for path in ours[:1]]
        own = self.root / os.path.relpath(folder, self.tree)
        words = [word for word in words if not word.startswith("-fdebug-prefix-map=")]
        return str(own) if own.is_dir() else folder, [*words, *first, *(f"-I{path}" for path in ours[1:])]

    def configure(self) -> None:
        script = self._source / "configure"
        if self.arguments.autoreconf or (not script.is_file() and script.with_suffix(".ac").exists()):
            if not shutil.which("autoreconf"):
                skip('needs "autoreconf", which is not on PATH. To get it: sudo apt install autoconf automake libtool')
            call(["autoreconf", "--force", "--install", str(self._source)], variables=self.variables)
        if not script.is_file():
            return
        # A hand-written one may refuse an option that it does not know.
        text, triple = script.read_bytes(), os.environ.get("CROSSRIG_TRIPLE")
        ours = [f"--host={triple}"] if triple and b"--host" in text else []
        ours += [f"--prefix={self.prefix}"] if self.arguments.install and b"-prefix" in text else []
        if not os.access(script, os.X_OK):
            script.chmod(0o755)
        with self.running_built_programs() as variables:
            command = ["sh", "-c", 'exec "$0" "$@"']  # A shell runs a script that has no "#!".
            words = ["./configure", *ours, *self.arguments.configure]
            print("$", shlex.join(words), flush=True)
            status = subprocess.run([*command, *words], cwd=self._source, env=variables).returncode
        if status:
            log = self._source / "config.log"
            sys.exit(f"configure failed.{f' Its log is {log}.' if log.exists() else ''}")

    def build(self, passed: Sequence[str], targets: Sequence[str]) -> int:
        command = [*self._make(), f"--jobs={os.environ['CROSSRIG_CPUS']}", *(targets or self.arguments.build), *passed]
        with self.running_built_programs() as variables:
            return attempt(command, variables)

    def cpu_uses(self) -> Iterator[str]:
        log = self._source / "config.log"
        yield from native_flags_in([log], "its checks")
        check = ""
        for line in log.read_text(errors="replace").splitlines() if log.is_file() else ():
            if found := _CHECK.match(line):
                check = found[1]
            elif _RUN.match(line) and not _ABOUT_THE_ABI.match(check):
                yield f"configure runs a program to check {check}"

    def is_product(self, path: Path) -> bool:
        """libtool's script for a program works only in the tree. The program itself is in .libs."""
        if path.name.endswith(_INTERMEDIATE) or _MACHINERY.intersection(path.relative_to(self.tree).parts):
            return False
        if path.is_symlink() or not path.is_file():
            return path.is_symlink()
        with open(path, "rb") as stream:
            return not is_libtool_wrapper(stream.read(512))

    def install(self, staging: str) -> None:
        command = [*self._make(), "install", f"DESTDIR={staging}"]
        planned = subprocess.run([*command, "--dry-run"], stdout=subprocess.PIPE, env=self.variables)
        lines = [line for line in os.fsdecode(planned.stdout).splitlines() if not line.startswith("make")]
        if not any(staging in line or str(self.prefix) in line for line in lines):
            sys.exit(
                '"make install" would use neither DESTDIR nor PREFIX, so it has not been run. If the makefile has '
                'another name for the prefix, set that, as with: variables: {INSTALL_TOP: "$(PREFIX)"}'
            )
        with self.running_built_programs() as variables:
            call(command, variables=variables)
        for path in self.prefix.rglob("*.la"):  # A dependent's libtool would follow its paths into another checkout.
            path.unlink()

    def test(self, passed: Sequence[str]) -> int:
        tests = Tests(self.tree, self._source, self.outputs, self._settings(), self.variables)
        return tests.run(self.arguments.test_goal, passed)

    def _make(self) -> list[str]:
        return ["make", "-C", str(self._source), *self._settings()]

    def _settings(self) -> list[str]:
        """The user's come last, and so win."""
        if (text := makefile_text(self._source)) is None:
            sys.exit(f"{self.arguments.source or 'The root'} has no Makefile among the task's inputs.")
        prefixes = ("PREFIX", "prefix") if self.arguments.install and str(self.prefix) not in text else ()
        ours = [*compiler_settings(text, WRAPPERS), *(f"{name}={self.prefix}" for name in prefixes)]
        return [*ours, *self.arguments.variable]


def _searched(words: Sequence[str], folder: str) -> Iterator[str]:
    for at, word in enumerate(words[:-1]):
        for option in filter(word.startswith, _SEARCH_OPTIONS):
            yield os.path.normpath(os.path.join(folder, word[len(option) :] or words[at + 1]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--autoreconf", action="store_true")
    parser.add_argument("--variable", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--test-goal")
    build_or_test(parser, MakeProject)


if __name__ == "__main__":
    main()
