"""What a check takes from its dependencies, once all tasks are known."""

from collections.abc import Iterator, Mapping, Sequence

import msgspec

from crossrig.api import Task, escape_glob, join_path, parse_globs
from crossrig_tasks.checks.programs.selection import Rule
from crossrig_tasks.checks.programs.tool_files import CONFIG_NAMES
from crossrig_tasks.checks.tasks import rule_arguments
from crossrig_tasks.task_edits import extend_task


def amend_checks(tasks: Mapping[str, Task]) -> Iterator[Task]:
    for task in tasks.values():
        if task.uses in CONFIG_NAMES and task.deps:
            builds = [tasks[label] for label in task.deps if tasks[label].outputs] if task.uses == "clang-tidy" else []
            yield _without_generated_files(_reading_as(task, builds), tasks)


def _reading_as(task: Task, builds: Sequence[Task]) -> Task:
    """clang-tidy reads all that the compiler did. An edit to a comment in a header changes no output of the build."""
    patterns: list[str] = []
    folders = [folder for build in builds for folder in build.source_folders]
    for build in builds:
        if build.inputs is None:
            folders.append(build.folder)
        for texts in filter(None, (build.inputs, build.more_inputs)):
            if texts[0].startswith("!"):
                folders.append(build.folder)
            # They share one list, in which an exclusion would apply to all that came before it.
            may_exclude = not patterns and not texts[0].startswith("!")
            patterns += [_from_root(build.folder, text) for text in texts if may_exclude or not text.startswith("!")]
    return extend_task(
        msgspec.structs.replace(task, more_inputs=(*patterns, *task.more_inputs)),
        source_folders=folders,
        deps=[label for build in builds for label in (*build.deps, *build.export)],
    )


def _from_root(folder: str, text: str) -> str:
    pattern = text.removeprefix("!")
    return text if pattern.startswith("//") else f"{'!' * (pattern != text)}//{join_path(escape_glob(folder), pattern)}"


def _without_generated_files(task: Task, tasks: Mapping[str, Task]) -> Task:
    """Its dependencies' outputs may lie in its folder. Those that git tracks count as sources."""
    needed = list(task.deps)
    for label in needed:
        needed += [dep for dep in tasks[label].deps if dep not in needed]
    rules = [
        Rule(*glob)._replace(negated=True)
        for dep in map(tasks.__getitem__, needed)
        for glob in parse_globs(dep.folder, dep.outputs)
        if not dep.overwrite_tracked and not glob.negated
    ]
    at = task.argv.index("--")
    return extend_task(task, run=(*task.argv[:at], *rule_arguments(rules), *task.argv[at:]))
