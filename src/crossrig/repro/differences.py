"""What cannot be the same here as in a recorded run."""

from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version

from crossrig import machine
from crossrig.engine.variables import forwarded_names
from crossrig.graph.selection import Selection
from crossrig.model.environment import Environment
from crossrig.model.events import RunFinished
from crossrig.report.summary import Summary

_MOST_PACKAGES = 8


def known_beforehand(summary: Summary, selection: Selection, environ: Mapping[str, str]) -> Iterator[str]:
    if summary.dirty:
        yield "The run had uncommitted changes, which are not here."
    if summary.machine and summary.machine != machine.description():
        yield f"It ran on {summary.machine}; this is {machine.description()}."
    if summary.runner and summary.runner != version("crossrig"):
        yield f"It ran under crossrig {summary.runner}; this is {version('crossrig')}."
    if summary.had_arguments:
        yield 'It was given arguments after "--", which are not recorded. Give them again in the same way.'
    entries = summary.by_label
    there = {name for label in selection.tasks if label in entries for name in entries[label].forwarded}
    here = {name for task in selection.tasks.values() for name in forwarded_names(task, environ)}
    for names, state in (
        (there & here, "were set there too, perhaps to other values"),
        (there - here, "were set there, and are not here"),
        (here - there, "are set here, and are not recorded as set there"),
    ):
        if names:
            yield f"These forwarded variables {state}: {', '.join(sorted(names))}."


def found_by_running(summary: Summary, run: RunFinished) -> Iterator[str]:
    recorded = {environment.name: environment for environment in summary.environments}
    for here in run.environments:
        there = recorded.get(here.name)
        if there and (there.identity, there.platform) != (here.identity, here.platform):
            yield f"It ran in {there.description}, and this ran in {here.description}.{_packages(there, here)}"
    entries = summary.by_label
    for outcome in run.outcomes:
        entry = entries.get(outcome.label)
        if outcome.selected and entry and entry.device and outcome.device and entry.device != outcome.device:
            yield f"{outcome.label} ran on {entry.device}, and now on {outcome.device}."
        if outcome.selected and outcome.environment and outcome.environment.startswith("host"):
            yield "Tasks without an image use this machine's own programs."


def _packages(there: Environment, here: Environment) -> str:
    if not there.packages or not here.packages:
        return ""
    sides = (("only there", there, here), ("only here", here, there))
    listed = [
        f"{side}: {_few(sorted(odd))}" for side, one, other in sides if (odd := {*one.packages} - {*other.packages})
    ]
    return f" Packages {'; '.join(listed)}." if listed else " Their system packages are the same."


def _few(names: Sequence[str]) -> str:
    more = len(names) - _MOST_PACKAGES
    return ", ".join(names[:_MOST_PACKAGES]) + (f" and {more} more" if more > 0 else "")
