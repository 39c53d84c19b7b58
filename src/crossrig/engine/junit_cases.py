"""JUnit XML: reading and counting the cases that a test wrote."""

import re
import xml.etree.ElementTree as ET
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from crossrig.files.atomic import write_atomically
from crossrig.model.events import Counts

MAX_BYTES = 50_000_000
NOT_XML = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
CACHED, REASON = "crossrig.cached", "crossrig.reason"
"""The properties of an incremental task's cases: whether each was cached, and if not, why it ran."""
_ROOTS = ("testsuites", "testsuite")
_DECLARATION = re.compile(r"<\?xml [^<>]*\?>(?=\s*<(?:testsuite|!--))")


def read_cases(path: Path, mask: Callable[[str], str] = str) -> list[ET.Element]:
    """Each test case, with its suite's name as its class if it has none. Raises ValueError."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_BYTES // 1_000_000} MB")
    try:
        root = ET.parse(path).getroot()
    except (ET.ParseError, LookupError) as error:
        if (mended := _parse_leniently(path.read_bytes())) is None:
            raise ValueError(str(error)) from None
        root = mended
    if root.tag not in _ROOTS:
        raise ValueError(f"it starts with <{root.tag}>")
    cases = []
    for suite in (*root.iter("testsuites"), *root.iter("testsuite")):  # Node puts cases in either.
        for case in suite.findall("testcase"):
            case.set("classname", case.get("classname") or suite.get("name", ""))
            _normalize(case)
            cases.append(case)
    for element in (inner for case in cases for inner in case.iter()):
        element.text, element.tail = element.text and mask(element.text), None
        element.attrib = {name: mask(value) for name, value in element.attrib.items()}
    return cases


def count_cases(cases: Iterable[ET.Element]) -> Counts:
    verdicts = [_verdict(case) for case in cases]
    return Counts(*map(verdicts.count, ("passed", "failed", "skipped")))


def property_values(cases: Iterable[ET.Element], name: str) -> list[str]:
    found = (one for case in cases for one in case.iterfind("properties/property"))
    return [one.get("value", "") for one in found if one.get("name") == name]


def note_flakes(cases: Sequence[ET.Element], earlier: Iterable[ET.Element]) -> None:
    """A case that failed in an earlier attempt gets a <flakyFailure>, as Maven's reports have it."""
    passed = {(case.get("classname"), case.get("name")): case for case in cases if _verdict(case) == "passed"}
    for case in earlier:
        now = passed.get((case.get("classname"), case.get("name")))
        for failure in (child for child in case if child.tag in ("failure", "error")):
            if now is not None:
                ET.SubElement(now, "flakyFailure", failure.attrib).text = failure.text


def write_cases(path: Path, cases: Sequence[ET.Element]) -> None:
    write_atomically(path, ET.tostring(make_suite("", cases), "utf-8"))


def make_suite(name: str, cases: Sequence[ET.Element]) -> ET.Element:
    counts = count_cases(cases)
    errors = sum(case.find("error") is not None for case in cases)
    totals = {"tests": len(cases), "failures": counts.failed - errors, "errors": errors, "skipped": counts.skipped}
    suite = ET.Element(
        "testsuite", {"name": NOT_XML.sub("", name)} | {key: str(value) for key, value in totals.items()}
    )
    suite.extend(cases)
    return suite


def _parse_leniently(data: bytes) -> ET.Element | None:
    """Node and go-junit-report copy in bytes that XML forbids. Maven writes a file per class, which `cat` joins."""
    text = _DECLARATION.sub("", NOT_XML.sub("", data.decode(errors="replace")))
    try:
        root = ET.fromstring(f"<testsuites>{text}</testsuites>")
    except ET.ParseError:
        return None
    return root if len(root) and all(child.tag in _ROOTS for child in root) else None


def _normalize(case: ET.Element) -> None:
    """Give a case the elements that say what its producer counts it as, which other readers then go by too."""
    skip, status = case.find("skipped"), case.get("status")
    if skip is None:
        if status in ("notrun", "disabled") and _verdict(case) == "passed":
            ET.SubElement(case, "skipped")
    elif status == "notrun" and "result" not in case.attrib and not skip.get("message", "SKIP_").startswith("SKIP_"):
        skip.tag = "error"  # CTest could not start it. It calls a real skip SKIP_RETURN_CODE, or the like.
    elif skip.get("type") == "todo" or "!mayfail" in skip.get("message", ""):
        for child in case:  # Node and Catch2 report these failures, and do not count them.
            if child.tag in ("failure", "error"):
                child.tag = "system-err"


def _verdict(case: ET.Element) -> str:
    tags = {child.tag for child in case}
    return "failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"
