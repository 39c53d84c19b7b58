"""JUnit XML: reading what a test wrote, and merging a run's."""

import re
import xml.etree.ElementTree as ET
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from crossrig.cache.entry import Counts
from crossrig.files.atomic import write_atomically
from crossrig.running.events import Outcome
from crossrig.running.log import read_excerpt

MAX_BYTES = 50_000_000
_NOT_XML = re.compile("\x1b\\[[0-9;]*m|[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def read_cases(path: Path, mask: Callable[[str], str] = str) -> list[ET.Element]:
    """Each test case, with its suite's name as its class if it has none. Raises ValueError."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_BYTES // 1_000_000} MB")
    try:
        root = ET.parse(path).getroot()
    except (ET.ParseError, LookupError) as error:
        raise ValueError(str(error)) from None
    if root.tag not in ("testsuites", "testsuite"):
        raise ValueError(f"it starts with <{root.tag}>")
    cases = []
    for suite in root.iter("testsuite"):
        for case in suite.findall("testcase"):
            case.attrib.setdefault("classname", suite.get("name", ""))
            if _verdict(case) == "skipped" and case.find("skipped") is None:
                ET.SubElement(case, "skipped")
            cases.append(case)
    for element in (inner for case in cases for inner in case.iter()):
        element.text, element.tail = element.text and mask(element.text), None
        element.attrib = {name: mask(value) for name, value in element.attrib.items()}
    return cases


def count_cases(cases: Iterable[ET.Element]) -> Counts:
    verdicts = [_verdict(case) for case in cases]
    return Counts(*map(verdicts.count, ("passed", "failed", "skipped")))


def note_flakes(cases: Sequence[ET.Element], earlier: Iterable[ET.Element]) -> None:
    """A case that failed in an earlier attempt gets a <flakyFailure>, as Maven's reports have it."""
    passed = {(case.get("classname"), case.get("name")): case for case in cases if _verdict(case) == "passed"}
    for case in earlier:
        now = passed.get((case.get("classname"), case.get("name")))
        for failure in (child for child in case if child.tag in ("failure", "error")):
            if now is not None:
                ET.SubElement(now, "flakyFailure", failure.attrib).text = failure.text


def write_cases(path: Path, cases: Sequence[ET.Element]) -> None:
    write_atomically(path, ET.tostring(_suite("", cases), "utf-8"))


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
        suite = _suite(outcome.label, cases)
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
    package, _, name = _NOT_XML.sub("", outcome.label).rpartition(":")
    case = ET.Element("testcase", classname=package, name=name, time=f"{outcome.seconds:.3f}")
    tag = "flakyFailure" if outcome.flaky else {"failed": "failure", "blocked": "error"}.get(outcome.status, "skipped")
    if outcome.flaky or not outcome.succeeded:
        head, tail = read_excerpt(root / outcome.log, 50, 150) if outcome.log else ([], [])
        said = ET.SubElement(case, tag, message=_NOT_XML.sub("", outcome.reason or outcome.status))
        said.text = _NOT_XML.sub("", "\n".join([*head, "...", *tail] if tail else head))
    return case


def _suite(name: str, cases: Sequence[ET.Element]) -> ET.Element:
    counts = count_cases(cases)
    errors = sum(case.find("error") is not None for case in cases)
    totals = {"tests": len(cases), "failures": counts.failed - errors, "errors": errors, "skipped": counts.skipped}
    suite = ET.Element(
        "testsuite", {"name": _NOT_XML.sub("", name)} | {key: str(value) for key, value in totals.items()}
    )
    suite.extend(cases)
    return suite


def _verdict(case: ET.Element) -> str:
    tags = {child.tag for child in case}
    if tags & {"failure", "error"}:
        return "failed"
    return "skipped" if "skipped" in tags or case.get("status") in ("notrun", "disabled") else "passed"
