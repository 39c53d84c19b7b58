"""A run's tests, merged into one JUnit XML file."""

import xml.etree.ElementTree as ET
from collections.abc import Iterable
from pathlib import Path

from crossrig.engine.junit_cases import NOT_XML, count_cases, make_suite, read_cases
from crossrig.engine.task_log import read_excerpt
from crossrig.files.atomic import write_atomically
from crossrig.model.events import Outcome, Status

_TAGS = {Status.FAILED: "failure", Status.BLOCKED: "error"}


def write_merged(path: Path, root: Path, outcomes: Iterable[Outcome]) -> None:
    """One suite for each task. A task that wrote no report, or whose report does not show its failure, is one case."""
    merged = ET.Element("testsuites", name="crossrig")
    for outcome in outcomes:
        try:
            cases = read_cases(root / outcome.report) if outcome.report else []
        except (OSError, ValueError):
            cases = []  # Another run has taken its place.
        if (not cases and not outcome.report) or (not outcome.succeeded and not count_cases(cases).failed):
            cases.append(_whole_task(root, outcome))
        suite = make_suite(outcome.label, cases)
        suite.set("time", f"{outcome.seconds:.3f}")
        properties = ET.Element("properties")
        for name, value in (("status", outcome.status), ("flaky", str(outcome.flaky).lower())):
            ET.SubElement(properties, "property", name=name, value=value)
        suite.insert(0, properties)
        merged.append(suite)
    for total in ("tests", "failures", "errors", "skipped"):
        merged.set(total, str(sum(int(suite.attrib[total]) for suite in merged)))
    write_atomically(path, ET.tostring(merged, "utf-8", xml_declaration=True) + b"\n")


def _whole_task(root: Path, outcome: Outcome) -> ET.Element:
    package, _, name = NOT_XML.sub("", outcome.label).rpartition(":")
    case = ET.Element("testcase", classname=package, name=name, time=f"{outcome.seconds:.3f}")
    tag = "flakyFailure" if outcome.flaky else _TAGS.get(outcome.status, "skipped")
    if outcome.flaky or not outcome.succeeded:
        head, tail = read_excerpt(root / outcome.log, 50, 150) if outcome.log else ([], [])
        said = ET.SubElement(case, tag, message=NOT_XML.sub("", outcome.reason or outcome.status))
        said.text = NOT_XML.sub("", "\n".join([*head, "...", *tail] if tail else head))
    return case
