"""A task's key: the hash of everything that can change its result. It holds no absolute path."""

import posixpath
from collections.abc import Mapping

from crossrig.cache.entry import SCHEMA, Outputs
from crossrig.cache.outputs import links_elsewhere
from crossrig.executors.interface import CONTAINER_ROOT
from crossrig.files.globs import within
from crossrig.files.index import hash_text
from crossrig.files.sources import Sources
from crossrig.running.step import Step
from crossrig.running.variables import keyed_variables

_MOST_DETAILS = 500

Parts = dict[str, str]
"""From a readable name, such as `variable CC`, to what was keyed for it."""


def key_parts(step: Step, steps: Mapping[str, Step], outside: Mapping[str, str]) -> Parts:
    task, environment = step.task, step.environment
    assert environment
    parts = {
        "task": f"{SCHEMA} {task.label} in {task.folder}",
        "kind": task.kind,
        "command": repr(task.run),
        "outputs": repr(task.outputs),
        "unkeyed variables": repr((task.unkeyed_env, task.secret_env)),
        "network": repr(task.network),
        "environment": f"{environment.kind} {environment.identity}",
        "platform": environment.platform,
        "inputs": step.inputs.digest,
    }
    if step.device:
        parts["device"] = step.device.fingerprint
    if step.resources.gpus or step.resources.device_files:
        parts["hardware"] = repr((bool(step.resources.gpus), step.resources.device_files))
    for name, value in sorted(keyed_variables(task, outside).items()):
        parts[f"variable {name}"] = hash_text(value)
    for name, identity in sorted(step.tools.items()):
        parts[f"tool {name}"] = identity
    for name, path in sorted(task.program.items()):
        seen = step.watched[path]
        parts[f"program {name}"] = seen[1][:64] if seen else "absent"
    for label in sorted(task.deps):
        parts[f"dependency {label}"] = steps[label].contribution
    return parts


def hash_parts(parts: Mapping[str, str]) -> str:
    return hash_text("\0".join(map("\0".join, parts.items())))


def with_details(parts: Parts, step: Step, steps: Mapping[str, Step]) -> Parts:
    """With what is not keyed as such, but lets `explain` name an image or a file."""
    details = {"described": step.environment.description if step.environment else ""}
    details |= {f"input {path}": seen[1] for path, seen in step.inputs.files.items()}
    for label in step.task.deps:
        dep = steps[label]
        files = (
            dep.outputs | {path: seen[1] for path, seen in dep.inputs.files.items()} if dep.transparent else dep.outputs
        )
        if len(files) <= _MOST_DETAILS:
            details |= {f"from {label}\0{path}": state for path, state in files.items()}
    return parts | details


def setup_of(parts: Parts) -> str:
    return hash_parts(
        {name: part for name, part in parts.items() if name.startswith(("tool ", "variable ", "program ", "device"))}
    )


def record_outputs(step: Step, outputs: Outputs, steps: Mapping[str, Step], sources: Sources) -> None:
    """Dependents are keyed on outputs, not on how they were made, so an identical output stops a rebuild."""
    step.outputs = outputs
    targets = links_elsewhere(outputs)
    if step.environment and step.environment.kind == "image":
        targets = [
            posixpath.relpath(path, CONTAINER_ROOT) if within(path, CONTAINER_ROOT) else path for path in targets
        ]
        targets = [path for path in targets if not path.startswith("/")]  # Those are the image's own.
    step.transparent = not outputs or bool(targets)
    step.linked = sources.behind_links(targets) if targets else {}
    parts = dict(sorted(outputs.items()))
    parts |= {f"linked {at}": seen[1] for at, seen in enumerate(step.linked.values())}
    parts |= {path: "linked" for path in step.linked if not path.startswith("/")}
    parts |= {label: steps[label].contribution for label in sorted(step.task.export)}
    step.contribution = hash_parts(parts | {"": step.key} if step.transparent else parts)
