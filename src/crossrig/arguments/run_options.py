"""The options that say where and how tasks run."""

import argparse
import shlex
from contextlib import suppress
from typing import Any

from crossrig.arguments.remote_cache import add_remote_cache, remote_cache_of
from crossrig.arguments.values import argument_type
from crossrig.config.fields import matching, parse_count
from crossrig.engine.options import RunOptions
from crossrig.model.labels import NAME_PATTERN


def add_run_options(parser: argparse.ArgumentParser) -> None:
    """Add `--jobs`, `--executor`, `--require-pinned`, `--sandbox` and the remote cache's options."""
    add = parser.add_argument
    add("-j", "--jobs", type=argument_type(parse_count), metavar="CPUS", help="CPUs to share out (default: all)")
    add("--executor", default="auto", help="where tasks that have an image run (default: auto)")
    add("--require-pinned", action="store_true", help="refuse a local image or a venv")
    add("--sandbox", action="store_true", help="hide from each task the files that it does not declare")
    add_remote_cache(parser)


def add_mode(parser: argparse.ArgumentParser) -> None:
    """Add `--mode`, whose value is for `open_workspace`."""
    name = argument_type(matching(NAME_PATTERN, "the name of a mode"))
    parser.add_argument("--mode", type=name, help="how native code is built, such as debug, release, asan or tsan")


def add_wrappers(parser: argparse.ArgumentParser, noun: str) -> None:
    """Add `--under` and `--debug`, whose values are for `TaskOptions`. `noun` is what they run."""
    add = parser.add_mutually_exclusive_group().add_argument
    example = "as in --under 'valgrind -q'"
    add("--under", type=argument_type(_parse_command), metavar="COMMAND", help=f"run {noun} under this, {example}")
    add("--debug", action="store_true", help=f"open {noun} in gdb")


def _parse_command(text: str) -> str:
    with suppress(ValueError):
        if shlex.split(text):
            return text
    raise ValueError("a command, with its quotes closed")


def run_options_of(arguments: argparse.Namespace, **more: Any) -> RunOptions:
    """From the arguments of `add_run_options`. `more` gives other fields."""
    same = {name: getattr(arguments, name) for name in ("executor", "sandbox", "require_pinned")}
    return RunOptions(cpus=arguments.jobs, remote=remote_cache_of(arguments), **same, **more)
