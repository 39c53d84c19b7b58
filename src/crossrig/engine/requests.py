"""From an action to the request that an executor takes."""

import os
from collections.abc import Sequence
from pathlib import Path

from crossrig.engine import training_protocol
from crossrig.engine.context import RunContext
from crossrig.engine.records import Action, Provided, Scratch
from crossrig.engine.scratch import empty_if_outdated, scratch_for
from crossrig.engine.skip_protocol import skip_paths
from crossrig.engine.test_protocol import protocol_paths, protocol_variables
from crossrig.engine.test_records import record_paths
from crossrig.engine.variables import all_variables
from crossrig.model.content import Contents, contents_of
from crossrig.model.execution import Folder, Request, Site
from crossrig.model.task import Task

SCRATCH = "CROSSRIG_SCRATCH"
CHECKPOINT = "CROSSRIG_CHECKPOINT"


def prepare_request(context: RunContext, action: Action, readable: Sequence[Provided]) -> Request:
    """The folders that it names are made too."""
    task, setup, is_test = action.task, action.setup, action.task.kind == "test"
    variables = {**setup.variables, **(protocol_variables(task) if is_test else {})}
    if context.is_interactive(task):
        variables |= {"CROSSRIG_INTERACTIVE": "1", "TERM": context.environ.get("TERM", "dumb")}
    if context.options.force and context.is_selected(task) and task.program:
        variables["CROSSRIG_FORCE"] = "1"
    if task.portable:  # For its test too, which may configure the tree that they share.
        variables["CROSSRIG_PORTABLE"] = "1"
    scratch = scratch_for(action, readable, sandbox=context.options.sandbox)
    paths = (protocol_paths if is_test else training_protocol.protocol_paths)(task) | skip_paths(task)
    request = Request(
        label=task.label,
        argv=after_prelude(task, task.argv),
        folder=task.folder,
        variables=variables | all_variables(task, context.environ),
        paths=paths | record_paths(context, task),
        test=is_test,
        sandbox=context.options.sandbox,
        inputs=_readable_files(context, action, readable),
        outputs=task.outputs,
        program={name: Path(path).read_bytes() for name, path in task.program.items()},
        folders=_folders(action, scratch),
        environment=action.environment,
        network=task.network,
        cpus=task.cpus if setup.worker else min(task.cpus, context.cpus),
        resources=setup.resources,
        timeout=task.timeout,
        placement=task.placement,
    )
    if scratch:
        with context.output_locks.hold(scratch.path, context.cancel):  # A test's shards may share it.
            empty_if_outdated(context.workspace.root, scratch)
    make_folders(context.site, request)
    return request


def after_prelude(task: Task, argv: Sequence[str]) -> tuple[str, ...]:
    """An incremental task's records hold only while its prelude sets the same variables, so it is told the others."""
    before = '[ -z "${CROSSRIG_TEST_RECORDS-}" ] || export -p >"$TEST_TMPDIR/before-prelude"\n' * task.incremental
    return ("sh", "-c", f'{before}{task.prelude}\nexec "$@"', "sh", *argv) if task.prelude else tuple(argv)


def make_folders(site: Site, request: Request) -> None:
    for folder in (site.root / request.folder, *map(site.locate, request.folders.values())):
        if not os.path.isdir(folder):
            folder.mkdir(parents=True, exist_ok=True)
    for path in filter(None, [*request.paths.values(), request.stdout]):
        (site.root / path).parent.mkdir(parents=True, exist_ok=True)


def _readable_files(context: RunContext, action: Action, readable: Sequence[Provided]) -> Contents:
    files, prefix = contents_of(action.inputs.files), context.workspace.index.prefix
    for dep in readable:
        files |= dep.outputs
        if dep.transparent:
            files |= {path: content for path, (_, content) in dep.linked.items() if not path.startswith("/")}
            files |= contents_of(dep.inputs.files)
    if context.options.sandbox or action.setup.worker:
        programs = {**action.program_files, **action.setup.tool_files}
        files |= {
            path[len(prefix) :]: state[1] for path, state in programs.items() if state and path.startswith(prefix)
        }
    return files


def _folders(action: Action, scratch: Scratch | None) -> dict[str, Folder]:
    task = action.task
    folders = {variable: Folder("cache", f"shared/{name}") for variable, name in task.caches.items()}
    if scratch:
        folders[SCRATCH] = Folder("root", scratch.path)
    if task.checkpoint:
        folders[CHECKPOINT] = Folder("root", training_protocol.checkpoint_folder(task.label, action.key))
    return folders
