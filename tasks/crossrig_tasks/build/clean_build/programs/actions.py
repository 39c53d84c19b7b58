"""The command line of a make or Meson task's program, and its two actions."""

from __future__ import annotations

import argparse
import fcntl
import os
import sys
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path

from crossrig_tasks.build.clean_build.programs.compiler_log import show_warnings
from crossrig_tasks.build.clean_build.programs.outputs import export
from crossrig_tasks.build.clean_build.programs.project import Project
from crossrig_tasks.build.clean_build.programs.tree import Tree
from crossrig_tasks.build.cmake.programs.git_use import stamp_warning
from crossrig_tasks.build.cmake.programs.undeclared_reads import check_reads
from crossrig_tasks.program_api.elf import is_elf
from crossrig_tasks.program_api.installation import installing
from crossrig_tasks.program_api.portability import native_flag, report_cpu_use


def build_or_test(parser: argparse.ArgumentParser, project_type: Callable[[argparse.Namespace], Project]) -> None:
    """`parser` has the options that only this type of project takes."""
    parser.add_argument("action", choices=["build", "test"])
    parser.add_argument("--outputs", required=True, type=Path)
    parser.add_argument("--source", required=True)
    parser.add_argument("--flags", required=True)
    parser.add_argument("--install", action="store_true")
    parser.add_argument("--git-is-keyed", action="store_true", help="a commit already makes the task run again")
    for name in ("configure", "build"):
        parser.add_argument(f"--{name}", action="append", default=[], metavar="ARGUMENT")
    end = sys.argv.index("--")
    arguments, passed = parser.parse_args(sys.argv[1:end]), sys.argv[end + 1 :]
    project, is_build = project_type(arguments), arguments.action == "build"
    with open(project.tree.with_name("lock"), "w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)  # A test's shards and devices all write in the one tree.
        tree = Tree(project, sys.argv[2:end], force=is_build and "CROSSRIG_FORCE" in os.environ)
        if is_build:
            _build(project, tree, passed)
        else:
            tree.prepare_for_tests()
            sys.exit(project.test(passed))


def _build(project: Project, tree: Tree, passed: Sequence[str]) -> None:
    tree.build(passed)
    steps, made = tree.steps, tree.made_files()
    known = {os.path.realpath(project.root / path) for path in tree.inputs}
    reads = {path for step in steps for path in step.reads or ()}
    if problem := check_reads("The compiler", (path for path in reads if os.path.realpath(path) not in known)):
        sys.exit(problem)
    export(project, made, steps)
    if project.arguments.install:
        with installing(project.prefix, "/usr/local") as staging:
            project.install(staging)
        tree.settle()
    if project.arguments.flags and not steps and any(is_elf(project.tree / name) for name in made):
        print("crossrig warning: this build never ran $(CC) or $(CXX), so it has not got the mode's flags.")
    if tree.git_queries and not project.arguments.git_is_keyed:
        print(stamp_warning(tree.git_queries))
    show_warnings(steps, project.original)
    flags = filter(None, (native_flag(os.fsencode(" ".join(step.words))) for step in steps))
    report_cpu_use(chain((f"{flag} is in its compile commands" for flag in flags), project.cpu_uses()))
