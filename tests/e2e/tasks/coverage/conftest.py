import json
import re

import pytest


@pytest.fixture
def lcov():
    """From an LCOV file, each source's count for each line."""

    def parse(path):
        sections = re.findall(r"(?ms)^SF:(.*?)\n(.*?)^end_of_record", path.read_text())
        return {
            name: {int(line): int(count) for line, count in re.findall(r"(?m)^DA:(\d+),(\d+)", rows)}
            for name, rows in sections
        }

    return parse


@pytest.fixture
def reported(rig, lcov):
    return lambda: lcov(rig.root / "crossrig-out/coverage-report/lcov.info")


@pytest.fixture
def branches():
    """From gcovr's summary, each source's taken branches, and all its branches."""

    def parse(path):
        files = json.loads(path.read_bytes())["files"]
        return {file["filename"]: (file["branch_covered"], file["branch_total"]) for file in files}

    return parse


@pytest.fixture
def tool(rig):
    """A program of the `coverage` environment, once a run has made it."""
    return lambda name: next(rig.cache.glob(f"venvs/coverage-*/bin/{name}"))


@pytest.fixture
def executed():
    return lambda result: set(re.findall(r"(?m)^ran +(\S+)", result.stderr))
