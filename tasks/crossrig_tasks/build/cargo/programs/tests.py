"""Choosing among a package's tests, and running them."""

from __future__ import annotations

import os
import re
import subprocess
import xml.etree.ElementTree as ET
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from crossrig_tasks.build.cargo.programs.libtest import Results, started_program
from crossrig_tasks.build.cargo.programs.project import Project
from crossrig_tasks.build.cargo.programs.runner import running
from crossrig_tasks.program_api.launch.launcher import is_wrapped
from crossrig_tasks.program_api.subprocesses import accept_shard
from crossrig_tasks.program_api.test_choice import chosen_test, no_such_test, skip

_DOC = "--doc"
_NAMED_TARGETS = ("bin", "test", "example", "bench")
_SELECTOR = re.compile(r"--(?:lib|doc|bins|tests|examples|benches|all-targets|(?:bin|test|example|bench)(=.*)?)")
_DOC_TEST = re.compile(r"(.+?) - (?:(.+) )?\(line \d+\)")
_NO_LIBRARY = "error: no library targets found"


def run_tests(project: Project, words: Sequence[str], for_tests: Sequence[str]) -> None:
    """`words` are for Cargo, and `for_tests` for the test programs."""
    (index, shards), name, general = accept_shard(), chosen_test(), list(_without_selectors(words))
    programs = {} if _DOC in words else _build(project, words)
    has_docs = _DOC in words or general == list(words)
    commands = [[*words, "--", *for_tests]]
    if name:
        commands = [[*general, *_choose(project, name, general, programs, has_docs=has_docs), *for_tests]]
    elif shards > 1:
        own = [*sorted(set(programs.values())), *([_DOC] if has_docs else [])][index::shards]
        groups = ([flag for flag in own if flag != _DOC], [flag for flag in own if flag == _DOC])
        commands = [[*general, *group, "--", *for_tests] for group in groups if group]
    results, failure = Results(), None
    with running(project) as variables:
        for command in commands:
            try:
                for line in _lines(project, [*command, *(["--nocapture"] if is_wrapped() else [])], variables):
                    print(line, flush=True)
                    results.read(line)
            except subprocess.CalledProcessError as error:
                failure = error
        # A program with a harness of its own passes with no counts.
        is_empty = results.report.find("*/testcase") is None
        if not (is_empty and results.has_other_harness):
            ET.ElementTree(results.report).write(os.environ["XML_OUTPUT_FILE"], "utf-8")
        if failure:
            raise failure
    if is_empty and shards == 1 and not (results.has_other_harness or results.has_filtered):
        skip("has no tests.")


def _build(project: Project, words: Sequence[str]) -> dict[str, str]:
    """By each test program's file name, the flag that selects it."""
    found = {}
    for artifact in project.compile("test", ["--no-run", *words]).artifacts:
        if artifact["profile"]["test"] and artifact["executable"]:
            kind, name = artifact["target"]["kind"][0], artifact["target"]["name"]
            found[os.path.basename(artifact["executable"])] = f"--{kind}={name}" if kind in _NAMED_TARGETS else "--lib"
    return found


def _without_selectors(words: Sequence[str]) -> Iterator[str]:
    remaining = iter(words)
    for word in remaining:
        if not _SELECTOR.fullmatch(word):
            yield word
        elif word[2:] in _NAMED_TARGETS:
            next(remaining, None)


def _choose(
    project: Project, name: str, words: Sequence[str], programs: Mapping[str, str], *, has_docs: bool
) -> list[str]:
    """The arguments that run the tests whose path is `name`, or ends with it. Only programs that have one start."""
    tests = list(_listed(project, [*words, *sorted(set(programs.values()))])) if programs else []
    found = [one for one in tests if one[1] == name] or [one for one in tests if one[1].endswith(f"::{name}")]
    if found:
        selectors = {programs[program] for program, _ in found if program in programs}
        return [*sorted(selectors), "--", "--exact", *sorted({test for _, test in found})]
    # rustdoc splits a filter at its spaces, so a doc test can be chosen only by its item, or else by its file.
    docs = (_DOC_TEST.fullmatch(test) for _, test in (_listed(project, [*words, _DOC]) if has_docs else ()))
    items = {doc[2] or doc[1] for doc in docs if doc}
    if name not in items:
        no_such_test(name, [*(test for _, test in tests), *sorted(items)])
    longer = sorted(item for item in items if name in item and item != name and " " not in item)
    return [_DOC, "--", name, *(f"--skip={item}" for item in longer)]


def _listed(project: Project, words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each test, after its program. One with a harness of its own may refuse to list them."""
    program, said = "", []
    with running(project, wrapped=False) as variables, suppress(subprocess.CalledProcessError):
        for line in _lines(project, [*words, "--", "--list"], variables):
            program = started_program(line) or program
            if line.endswith(": test"):
                yield program, line.removesuffix(": test")
            else:
                said.append(line)
        return
    print(*said, sep="\n")


def _lines(project: Project, words: Sequence[str], variables: Mapping[str, str]) -> Iterator[str]:
    """Cargo refuses `--doc` for packages with no library. They just have no doc tests."""
    has_library = True
    try:
        for line in project.lines("test", [*({"--no-fail-fast"} - {*words}), *words], variables):
            if _DOC in words and line.startswith(_NO_LIBRARY):
                has_library = False
            else:
                yield line
    except subprocess.CalledProcessError:
        if has_library:
            raise
