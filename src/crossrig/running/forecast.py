"""What a run would do, and why. It executes, builds, pulls and restores nothing."""

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing
from typing import Literal, NamedTuple

from crossrig import machine
from crossrig.cache.store import Damaged
from crossrig.cancel import Cancel
from crossrig.errors import CrossrigError, UsageError
from crossrig.executors.interface import Site
from crossrig.graph.checks import check_removal
from crossrig.graph.selection import Selection
from crossrig.plugins.records import Absent
from crossrig.remote.settings import open_store
from crossrig.running.admission import Admission
from crossrig.running.events import Events, Listener
from crossrig.running.history import History
from crossrig.running.keys import Parts, hash_parts, record_outputs, with_details
from crossrig.running.options import Options
from crossrig.running.placement import Placement
from crossrig.running.step import Step
from crossrig.workspace import Workspace

Verdict = Literal["cached", "would run", "may run", "skipped", "would fail"]
_SUBJECTS = {
    "outputs": "its list of outputs",
    "unkeyed variables": "its list of unkeyed variables",
    "task": "the cache's format",
    "device": "its device",
}


class Prediction(NamedTuple):
    verdict: Verdict
    reasons: Sequence[str]


class _NeedsSetup(Exception):
    pass


def _refuse_setup() -> AbstractContextManager[None]:
    raise _NeedsSetup


class Forecast:
    def __init__(self, workspace: Workspace, selection: Selection, options: Options, listener: Listener) -> None:
        self._workspace = workspace
        self._options = options
        self.steps = {label: Step(task, label in selection.chosen) for label, task in selection.tasks.items()}
        events, cancel = Events([listener]), Cancel()
        site = Site(workspace.root, machine.cache_folder(), workspace.recipes, workspace.pins, cancel, events.warn)
        self.store = open_store(site, options.remote, workspace.plugins)
        self._history = History(workspace.state)
        self._placement = Placement(workspace.plugins.executors, options.executor, site, events, _refuse_setup)
        self._admission = Admission(workspace, self.steps, self._placement, events, cancel, dict(os.environ))
        self._predictions: dict[str, Prediction] = {}

    def predict(self) -> dict[str, Prediction]:
        check_removal(self._workspace.root, self._workspace.plan.tasks.values(), self._workspace.git)
        with closing(self._placement):
            if self._options.require_pinned:
                self._placement.require_pinned(step.task for step in self.steps.values())
            for label, step in self.steps.items():
                self._predictions[label] = self._predict(step)
        self._workspace.index.save()
        return self._predictions

    def _predict(self, step: Step) -> Prediction:
        task = step.task
        for dep in task.deps:
            if (found := self._predictions[dep]).verdict in ("skipped", "would fail"):
                return Prediction(found.verdict, found.reasons if found.verdict == "skipped" else [f"{dep} would fail"])
        unknown = [dep for dep in task.deps if not self.steps[dep].contribution]
        try:
            parts = self._admission.examine(step, self._is_cached)
        except _NeedsSetup:
            return Prediction("may run", [f'its image, "{task.image}", would first be built or pulled'])
        except UsageError:
            raise
        except (CrossrigError, OSError) as error:
            return Prediction("would fail", [str(error)])
        if isinstance(parts, Absent):
            return Prediction("skipped", [parts.reason])
        step.key = hash_parts(parts)
        always = self._always(step)
        if not unknown and not always and (known := self._from_cache(step)):
            return known
        reasons = list(self._differences(step, parts, unknown))
        if not unknown and not task.run:
            record_outputs(step, {}, self.steps, self._workspace.sources)
        if always:
            return Prediction("would run", [*always, *reasons])
        # Until a dependency has run or been restored, the key is not known, and it may be one that is cached.
        if unknown or any(self._will_be_restored(step, dep) for dep in task.deps):
            return Prediction("may run", [*reasons, *(f"it runs if the outputs of {dep} change" for dep in unknown)])
        return Prediction("would run", reasons or ["its result is no longer in the cache"])

    def _will_be_restored(self, step: Step, dep: str) -> bool:
        """Whether an input is a dependency's tracked output, and is not as that dependency left it."""
        outputs = self.steps[dep].outputs
        return any(path in outputs and outputs[path] != seen[1] for path, seen in step.inputs.files.items())

    def _always(self, step: Step) -> list[str]:
        if step.task.uses and self._workspace.plugins.task_types[step.task.uses].coordinator:
            return ["a measurement is never cached"]
        if not step.task.cache:
            return ['it has "cache: false"']
        return ["--force was given"] if self._options.force and step.selected else []

    def _is_cached(self, step: Step, key: str) -> bool:
        return not self._always(step) and os.path.exists(self.store.entry_path(key))

    def _from_cache(self, step: Step) -> Prediction | None:
        try:
            if not self._is_cached(step, step.key):
                self.store.discover(step.task, step.key)
            entry = self.store.lookup(step.key)
        except Damaged as damage:
            return Prediction("would run", [f"the cache is damaged: {damage}"])
        if entry is None:
            return None
        if self._options.sandbox and not entry.sandboxed:
            return Prediction("would run", ["its cached result was made without --sandbox"])
        record_outputs(step, entry.outputs, self.steps, self._workspace.sources)
        step.entry = entry
        if not self.store.is_afar(entry) and not all(map(os.path.exists, map(self.store.blob_path, entry.blobs()))):
            return Prediction("may run", ["the cache has lost some of its files, so it runs if they are needed"])
        return Prediction("cached", [])

    def _differences(self, step: Step, parts: Parts, unknown: Sequence[str]) -> Iterator[str]:
        before = self._history.parts(step.task.label)
        if before is None:
            yield "it has not yet succeeded in this workspace"
            return
        now = with_details(parts, step, self.steps)
        differing = sorted(name for name in before.keys() | now.keys() if before.get(name) != now.get(name))
        for name in differing:
            kind, _, subject = name.partition(" ")
            if kind == "dependency" and subject not in unknown and name in before and name in now:
                prefix = f"from {subject}\0"
                files = [(other, other.removeprefix(prefix)) for other in differing if other.startswith(prefix)]
                for other, path in files:
                    yield f"{path}, from the dependency {subject}, {_change(before.get(other), now.get(other))}"
                if not files:
                    yield f"what the dependency {subject} gives it has changed"
            elif kind == "dependency" and (name not in before or name not in now):
                yield f"the {name} {_change(before.get(name), now.get(name))}"
            elif name in ("environment", "described"):
                if name == "environment":
                    yield f"its environment was {before.get('described')}, and is {now['described']}"
            elif name == "command":
                yield f"its command was {before.get(name)}, and is {now[name]}"
            elif kind not in ("dependency", "from", "inputs"):
                yield f"{_SUBJECTS.get(name, f'the {name}')} {_change(before.get(name), now.get(name))}"


def _change(before: str | None, now: str | None) -> str:
    if before is None or now is None:
        return "is new" if before is None else "is gone"
    if before.removesuffix("x") == now.removesuffix("x"):
        return "is now executable" if now.endswith("x") else "is no longer executable"
    return "has changed"
