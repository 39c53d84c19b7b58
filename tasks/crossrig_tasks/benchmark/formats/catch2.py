"""Reading the benchmarks in the report of Catch2's XML reporter, of version 2 or 3."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError, fromstring

from crossrig_tasks.benchmark.formats.documents import text_of
from crossrig_tasks.benchmark.formats.result_format import ResultFormat
from crossrig_tasks.benchmark.formats.rows import Row, Unreadable, row_of_text, sample_of
from crossrig_tasks.benchmark.formats.sample import BadSample, Sample

_ROOT = re.compile(r"<(Catch2TestRun|Catch)[\s>]")
_OTHER_REPORTER = re.compile(r'^benchmark name +samples +iterations|"catch2-version": ', re.MULTILINE)
"""The console reporter breaks long names over lines, and the JSON reporter leaves benchmarks out."""


def read_catch2(data: bytes) -> Sample:
    if not _ROOT.search(text := text_of(data)):
        raise BadSample("did not print Catch2's XML (pass --reporter xml)")
    return sample_of(_runs(text))


def _runs(text: str) -> Iterator[Row | Unreadable]:
    """Each is read from its root element on, so a document cannot declare entities."""
    starts = [*_ROOT.finditer(text)]
    for start, end in zip(starts, [*(one.start() for one in starts[1:]), None], strict=True):
        body, closing, _ = text[start.start() : end].partition(f"</{start[1]}>")
        try:
            for case in fromstring(body + closing).iter("TestCase"):
                yield from _rows(case, case.get("name", ""), failed=False)
        except (ParseError, RecursionError) as error:
            yield Unreadable(None, f"its XML is cut short, or has other output inside it: {error}")


def _rows(element: Element, path: str, *, failed: bool) -> Iterator[Row | Unreadable]:
    """Of a test case or a section. A failed assertion there may mean that the code which was timed is wrong."""
    own = any(element.find(tag) is not None for tag in ("Expression[@success='false']", "Failure", "Exception"))
    failed = failed or (own and element.find("OverallResult[@success='true']") is None)
    if element.find(".//BenchmarkResults") is None:
        if failed:
            yield Row(path, error="its test failed")
        elif (skip := element.find(".//Skip")) is not None:
            yield Row(path, skipped=(skip.text or "").strip())
        return
    for child in element:
        name = f"{path}/{child.get('name', '')}"
        if child.tag == "Section":
            yield from _rows(child, name, failed=failed)
        elif child.tag == "BenchmarkResults":
            failure, mean = child.find("failed"), child.find("mean")
            if failure is not None or failed:
                yield Row(name, error="its test failed" if failure is None else failure.get("message", ""))
            else:
                yield row_of_text(name, ["" if mean is None else mean.get("value", "")])


def _recognizes(data: bytes) -> bool:
    return bool(_ROOT.search(text := text_of(data)) or _OTHER_REPORTER.search(text))


CATCH2 = ResultFormat("catch2", read_catch2, _recognizes)
