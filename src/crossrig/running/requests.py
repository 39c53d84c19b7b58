"""From a step to the request that an executor takes."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from crossrig.environments.environment import Environment
from crossrig.executors.interface import Folder, Request
from crossrig.files.index import hash_text
from crossrig.running.step import Step
from crossrig.running.variables import all_variables

CHECKPOINT = "CROSSRIG_CHECKPOINT"


def make_request(
    step: Step, environment: Environment, readable: Sequence[Step], cpus: int, outside: Mapping[str, str]
) -> Request:
    task = step.task
    inputs = {path: seen[1] for path, seen in step.inputs.items()}
    for dep in readable:
        inputs |= dep.outputs
        if dep.transparent:
            inputs |= {path: seen[1] for path, seen in dep.linked.items() if not path.startswith("/")}
            inputs |= {path: seen[1] for path, seen in dep.inputs.items()}

    folders = {variable: Folder("cache", f"shared/{name}") for variable, name in task.caches.items()}
    if task.scratch:
        private = hash_text(f"{task.label} {environment.kind} {environment.identity}")[:16]
        folders["CROSSRIG_SCRATCH"] = Folder("root", f".crossrig/scratch/{private}")
    if task.checkpoint:
        folders[CHECKPOINT] = Folder("root", f".crossrig/checkpoints/{step.key}")

    return Request(
        label=task.label,
        argv=task.argv,
        folder=task.folder,
        variables=all_variables(task, outside),
        inputs=inputs,
        outputs=task.outputs,
        program={name: Path(path).read_bytes() for name, path in task.program.items()},
        folders=folders,
        environment=environment,
        network=task.network,
        cpus=min(task.cpus, cpus),
        resources=step.resources,
        timeout=task.timeout,
        placement=task.placement,
    )
