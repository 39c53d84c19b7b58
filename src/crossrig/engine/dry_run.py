"""What a run would do, and why. It resolves and looks up as a run does, and executes, pulls and restores nothing."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from crossrig.engine.context import NeedsSetup, RunContext
from crossrig.engine.key_changes import key_changes
from crossrig.engine.keys import CPU, parts_with_details, provided_by
from crossrig.engine.lookup import look_up_remotely, resolve_and_look_up
from crossrig.engine.portability import for_this_cpu
from crossrig.engine.records import Action, Hit, Miss, Provided, Unresolved
from crossrig.model.content import Contents
from crossrig.model.device import Absent
from crossrig.model.errors import CrossrigError, UsageError
from crossrig.model.task import Task


class Expectation(StrEnum):
    CACHED = "cached"
    WOULD_RUN = "would run"
    MAY_RUN = "may run"
    SKIPPED = "skipped"
    WOULD_FAIL = "would fail"


class Prediction(NamedTuple):
    verdict: Expectation
    reasons: Sequence[str] = ()
    hit: Hit | None = None


class DryRun:
    def __init__(self, context: RunContext) -> None:
        self._context = context
        self._predictions: dict[str, Prediction] = {}
        self._provided: dict[str, Provided] = {}

    def predict(self) -> dict[str, Prediction]:
        for label, task in self._context.selection.tasks.items():
            if task.ignores_skipped:
                task = task.without_deps(lambda dep: self._predictions[dep].verdict == Expectation.SKIPPED)
            try:
                self._predictions[label] = self._inherited(task) or self._predict(task)
            except NeedsSetup:
                reason = f'its image, "{task.image}", would first be built or pulled'
                self._predictions[label] = Prediction(Expectation.MAY_RUN, [reason])
            except UsageError:
                raise
            except (CrossrigError, OSError) as error:
                self._predictions[label] = Prediction(Expectation.WOULD_FAIL, [str(error)])
        return self._predictions

    def _inherited(self, task: Task) -> Prediction | None:
        for dep in task.deps:
            if (found := self._predictions[dep]).verdict == Expectation.SKIPPED:
                return found
            if found.verdict == Expectation.WOULD_FAIL:
                return Prediction(found.verdict, [f"{dep} would fail"])
        return None

    def _predict(self, task: Task) -> Prediction:
        unknown = [dep for dep in task.deps if dep not in self._provided]
        dependencies = {dep: "" if dep in unknown else self._provided[dep].digest for dep in task.deps}
        found = resolve_and_look_up(self._context, task, dependencies)
        if isinstance(found, Unresolved):
            if isinstance(found.problem, Absent):
                return Prediction(Expectation.SKIPPED, [found.problem.reason])
            raise found.problem
        if isinstance(found, Miss) and found.ask_remote and not unknown:
            remote = look_up_remotely(self._context, found.action)
            found = remote if isinstance(remote, Hit) or remote.rejection else found
        return self._explain_hit(found) if isinstance(found, Hit) else self._explain_miss(found, unknown)

    def _explain_hit(self, hit: Hit) -> Prediction:
        cache, entry = self._context.cache, hit.entry
        self._provide(hit.action, entry.outputs)
        if not cache.is_remote(entry) and None in map(cache.blobs.size, entry.blobs()):
            reason = "the cache has lost some of its files, so it runs if they are needed"
            return Prediction(Expectation.MAY_RUN, [reason], hit)
        return Prediction(Expectation.CACHED, (), hit)

    def _explain_miss(self, miss: Miss, unknown: Sequence[str]) -> Prediction:
        action, task = miss.action, miss.action.task
        if miss.rejection:
            return Prediction(Expectation.WOULD_RUN, [miss.rejection])
        before = self._context.last_runs.parts(task.label)
        was_native = before and CPU in before and task.is_portable
        now = parts_with_details(for_this_cpu(action) if was_native else action, self._provided)
        reasons = list(key_changes(before, now, unknown))
        if not unknown and not task.run:
            self._provide(action, {})
        if miss.bypass:
            return Prediction(Expectation.WOULD_RUN, [miss.bypass, *reasons])
        # Until a dependency has run or been restored, the key is not known, and it may be one that is cached.
        if unknown or any(self._will_be_restored(action, dep) for dep in task.deps):
            reasons += [f"it runs if the outputs of {dep} change" for dep in unknown]
            return Prediction(Expectation.MAY_RUN, reasons)
        return Prediction(Expectation.WOULD_RUN, reasons or ["its result is no longer in the cache"])

    def _provide(self, action: Action, outputs: Contents) -> None:
        provided = provided_by(action, outputs, None, self._provided, self._context.workspace.inputs)
        self._provided[action.task.label] = provided

    def _will_be_restored(self, action: Action, dep: str) -> bool:
        """Whether an input is a dependency's tracked output, and is not as that dependency left it."""
        outputs = self._provided[dep].outputs
        return any(outputs.get(path, content) != content for path, (_, content) in action.inputs.files.items())
