"""A task's key: the hash of everything that can change its result. It holds no absolute path."""

import posixpath
from collections.abc import Mapping

from crossrig.cache.entry import SCHEMA, CacheEntry
from crossrig.cache.outputs import links_elsewhere
from crossrig.engine.records import Action, Parts, Provided
from crossrig.engine.scratch import own_scratch
from crossrig.engine.variables import keyed_variables
from crossrig.files.digests import hash_text
from crossrig.files.globs import is_within
from crossrig.graph.inputs import InputFinder
from crossrig.model.content import Contents, FileState, contents_of, digest_in, link_target
from crossrig.model.environment import Environment
from crossrig.model.execution import CONTAINER_ROOT, Setup

CPU = "CPU"
"""The part that is added for a portable build which proves not to be."""
_MOST_DETAILS = 500


def key_parts(
    setup: Setup,
    environment: Environment,
    inputs_digest: str,
    program_files: Mapping[str, FileState | None],
    dependencies: Mapping[str, str],
    environ: Mapping[str, str],
) -> Parts:
    """`dependencies` gives the digest that each provides."""
    task = setup.task
    parts = {
        "task": f"{SCHEMA} {task.label} in {task.folder}",
        "kind": task.kind,
        "command": repr(task.run),
        "outputs": repr(task.outputs),
        "unkeyed variables": repr((task.unkeyed_env, task.secret_env)),
        "network": repr(task.network),
        "environment": f"{environment.kind} {environment.identity}",
        "platform": environment.platform,
        "inputs": inputs_digest,
    }
    if task.prelude:
        parts["prelude"] = hash_text(task.prelude)
    if setup.device:
        parts["device"] = (task.is_portable and setup.device.portable_fingerprint) or setup.device.fingerprint
    if task.is_portable:  # Without the key, nothing has checked that a result is portable.
        parts["portability"] = "checked"
    if setup.resources.gpus or setup.resources.device_files:
        parts["hardware"] = repr((bool(setup.resources.gpus), setup.resources.device_files))
    for name, value in sorted(keyed_variables(task, environ).items()) if task.env or task.pass_env else ():
        parts[f"variable {name}"] = hash_text(value)
    for name, identity in sorted(setup.tools.items()):
        parts[f"tool {name}"] = identity
    for name, path in sorted(task.program.items()):
        state = program_files[path]
        parts[f"program {name}"] = (state and digest_in(state[1])) or "absent"
    for label in sorted(task.deps):
        parts[f"dependency {label}"] = dependencies[label]
    return parts


def hash_parts(parts: Mapping[str, str]) -> str:
    return hash_text("\0".join(map("\0".join, parts.items())))


def parts_with_details(action: Action, provided: Mapping[str, Provided]) -> Parts:
    """With what is not keyed as such, but lets `explain` name an image or a file."""
    details = {"described": action.environment.description}
    details |= {f"input {path}": content for path, (_, content) in action.inputs.files.items()}
    for dep in filter(None, map(provided.get, action.task.deps)):
        files = dep.outputs | contents_of(dep.inputs.files) if dep.transparent else dep.outputs
        if len(files) <= _MOST_DETAILS:
            details |= {f"from {dep.task.label}\0{path}": content for path, content in files.items()}
    return action.parts | details


def provided_by(
    action: Action, outputs: Contents, entry: CacheEntry | None, provided: Mapping[str, Provided], finder: InputFinder
) -> Provided:
    """Dependents are keyed on outputs, not on how they were made, so an identical output stops a rebuild."""
    targets = links_elsewhere(outputs) if any(map(link_target, outputs.values())) else []
    if action.environment.kind == "image":
        targets = [
            posixpath.relpath(path, CONTAINER_ROOT) if is_within(path, CONTAINER_ROOT) else path for path in targets
        ]
        targets = [path for path in targets if not path.startswith("/")]  # Those are the image's own.
    transparent = action.task.transparent or not outputs or bool(targets)
    linked = finder.behind_links(targets) if targets else {}
    parts = dict(sorted(outputs.items()))
    if linked:
        parts |= {f"linked {at}": content for at, (_, content) in enumerate(linked.values())}
        parts |= {path: "linked" for path in linked if not path.startswith("/")}
    for label in sorted(action.task.export):
        parts[label] = provided[label].digest
    digest = hash_parts(parts | {"": action.key} if transparent else parts)
    return Provided(
        action.task, digest, outputs, entry, transparent, action.inputs, linked, scratch=own_scratch(action)
    )
