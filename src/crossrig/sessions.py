"""nox sessions, one for each kind and target that has tasks. Each only calls `crossrig run`."""

import os
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import nox

from crossrig.config.root import find_root
from crossrig.graph.selection import with_host
from crossrig.graph.workspace import Workspace
from crossrig.model.errors import CrossrigError
from crossrig.model.task import KINDS
from crossrig.model.units import format_count
from crossrig.plugins.loading import load_plugins

_VERBS = {"build": "Build", "test": "Test", "artifact": "Make artifacts", "benchmark": "Benchmark", "training": "Train"}
_STOP_SECONDS = 60
"""By itself nox kills a command half a second after Ctrl-C, which is too soon to clean up."""


def register_sessions() -> None:
    """Call this from a noxfile at or below the root of a workspace. A bare `nox` runs none of these sessions."""
    if os.environ.get("CROSSRIG_WRAPS_NOX"):
        return  # A task is running one of this file's own sessions, and one of ours would wait for that task.
    try:
        root = find_root(Path.cwd())
        workspace = Workspace(root, load_plugins(root))
    except CrossrigError as error:
        print(error, file=sys.stderr)
        raise SystemExit(error.exit_status) from None
    tasks = [task for task in workspace.plan.tasks.values() if not task.on_manual_device]
    for name, target in workspace.targets.items():
        included = with_host(workspace, [name])
        counts = Counter(task.kind for task in tasks if task.target in included and not task.manual)
        preset_kinds = {task.kind for task in tasks if task.target in included and task.presets}
        for kind in KINDS:
            if counts[kind] or kind in preset_kinds:
                session = _session(kind, name)
                session.__doc__ = f"{_VERBS[kind]} for {target.description} ({format_count(counts[kind], 'task')})."
                nox.session(name=f"{kind}-{name}", venv_backend="none", tags=[kind, name], default=False)(session)


def _session(kind: str, target: str) -> Callable[[nox.Session], None]:
    def run(session: nox.Session) -> None:
        command = ["run", "//...", "--kind", kind, "--target", target, *session.posargs]
        session.log(f"crossrig {' '.join(command)}")
        session.run(sys.executable, "-P", "-m", "crossrig", *command, log=False, interrupt_timeout=_STOP_SECONDS)

    return run
