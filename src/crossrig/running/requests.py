"""From a step to the request that an executor takes."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from crossrig.environments.environment import Environment
from crossrig.executors.interface import Folder, Request, Site
from crossrig.files.index import hash_text
from crossrig.files.memo import read_memo, write_memo
from crossrig.files.removal import remove
from crossrig.protocol import training
from crossrig.protocol.testing import protocol_paths, protocol_variables
from crossrig.running.step import Step
from crossrig.running.variables import all_variables

SCRATCH = "CROSSRIG_SCRATCH"
CHECKPOINT = "CROSSRIG_CHECKPOINT"


def make_request(
    step: Step, environment: Environment, readable: Sequence[Step], cpus: int, outside: Mapping[str, str], prefix: str
) -> Request:
    task = step.task
    inputs = {path: seen[1] for path, seen in step.inputs.files.items()}
    for dep in readable:
        inputs |= dep.outputs
        if dep.transparent:
            inputs |= {path: seen[1] for path, seen in dep.linked.items() if not path.startswith("/")}
            inputs |= {path: seen[1] for path, seen in dep.inputs.files.items()}

    if step.sandboxed or step.worker:
        inputs |= {
            path[len(prefix) :]: seen[1] for path, seen in step.watched.items() if seen and path.startswith(prefix)
        }

    folders = {variable: Folder("cache", f"shared/{name}") for variable, name in task.caches.items()}
    if task.scratch:
        private = hash_text(f"{task.label} {environment.kind} {environment.identity} {step.sandboxed}")[:16]
        folders[SCRATCH] = Folder("root", f".crossrig/scratch/{private}")
    if task.checkpoint:
        folders[CHECKPOINT] = Folder("root", training.checkpoint_folder(task.label, step.key))

    is_test = task.kind == "test"
    given = step.found | (protocol_variables(task) if is_test else {})
    if step.interactive:
        given |= {"CROSSRIG_INTERACTIVE": "1", "TERM": outside.get("TERM", "dumb")}
    return Request(
        label=task.label,
        argv=task.argv,
        folder=task.folder,
        variables=given | all_variables(task, outside),
        paths=protocol_paths(task) if is_test else training.protocol_paths(task),
        test=is_test,
        sandbox=step.sandboxed,
        inputs=inputs,
        outputs=task.outputs,
        program={name: Path(path).read_bytes() for name, path in task.program.items()},
        folders=folders,
        environment=environment,
        network=task.network,
        cpus=task.cpus if step.worker else min(task.cpus, cpus),
        resources=step.resources,
        timeout=task.timeout,
        placement=task.placement,
    )


def ready_folders(site: Site, step: Step, request: Request) -> None:
    if SCRATCH in request.folders:
        # Build tools do not notice a new compiler, or a variable that is gone.
        scratch = site.locate(request.folders[SCRATCH])
        setup = scratch.with_suffix(".setup")
        if read_memo(setup) != step.setup:
            remove(setup)
            remove(scratch)
            write_memo(setup, step.setup)
    make_folders(site, request)


def make_folders(site: Site, request: Request) -> None:
    for folder in (site.root / request.folder, *map(site.locate, request.folders.values())):
        if not os.path.isdir(folder):
            folder.mkdir(parents=True, exist_ok=True)
    for path in filter(None, [*request.paths.values(), request.stdout]):
        (site.root / path).parent.mkdir(parents=True, exist_ok=True)
