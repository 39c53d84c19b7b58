"""Refusing CI rules in which a name leads nowhere."""

from collections.abc import Collection, Iterable

from crossrig.ci.rules import DEFAULT, Rules
from crossrig.config.registry import read_sections
from crossrig.graph.workspace import Workspace
from crossrig.model.errors import suggest
from crossrig.model.labels import HOST, parse_label, parse_pattern
from crossrig.model.origin import Origin

LOCAL = "local"
"""Tasks that need no device count as this one's."""


def device_names(workspace: Workspace) -> set[str]:
    return {LOCAL, *(name for found in workspace.plan.devices.values() for entry in found for name in entry.names)}


def read_rules(workspace: Workspace) -> Rules:
    rules: Rules = read_sections(workspace.root, workspace.plugins)["ci"]
    plan, devices, targets = workspace.plan, device_names(workspace), {HOST, *workspace.plugins.targets}

    def require(noun: str, names: Iterable[str], known: Collection[str], *keys: str) -> None:
        for name in (name for name in names if name not in known):
            problem = f'there is no {noun} "{name}".{suggest(name, known)}'
            raise Origin().at("ci", *keys, name).error(workspace.root, problem)

    labels = list(map(parse_label, plan.tasks)) if any(job.tasks for job in rules.jobs.values()) else []
    for name, job in rules.jobs.items():
        require("target", job.targets, targets, "jobs", name, "targets")
        require("device", job.devices, devices, "jobs", name, "devices")
        require("preset", job.presets, plan.settings.presets, "jobs", name, "presets")
        for text in (text for text in job.tasks if not any(map(parse_pattern(text).matches, labels))):
            raise Origin().at("ci", "jobs", name, "tasks").error(workspace.root, f'"{text}" matches no task.')
    for name, presets in rules.presets.items():
        require("preset", presets, plan.settings.presets, "presets", name)
    require("device", rules.shards, {DEFAULT, *devices}, "shards")
    require("device or target", rules.runners, {DEFAULT, *devices, *targets}, "runners")
    return rules
