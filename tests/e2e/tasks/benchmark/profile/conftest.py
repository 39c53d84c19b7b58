import json

import pytest


@pytest.fixture
def why(rig):
    """Run `ab --why` against HEAD, and give its verdicts by name."""

    def run(*arguments, status=1):
        printed = rig("ab", "--base=HEAD", "//...", "--why", "--json", *arguments, status=status).stdout
        return {one["name"]: one for one in json.loads(printed)["benchmarks"]}

    return run
