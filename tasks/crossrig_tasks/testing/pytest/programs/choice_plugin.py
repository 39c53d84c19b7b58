"""A pytest plugin for `--test NAME`. It runs under the user's Python, and imports nothing of ours."""

from __future__ import annotations

import json
import os
from typing import Any

import pytest


def _names(item: Any) -> list[str]:
    """Its id, and each end of that. Without its parameters, a name stands for them all."""
    whole, bracket, parameters = item.nodeid.partition("[")
    parts = whole.split("::")
    ends = ["::".join(parts[at:]) for at in reversed(range(len(parts)))]
    return [*ends, *(end + bracket + parameters for end in ends if bracket)]


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config: Any, items: list[Any]) -> None:
    name = os.environ["CROSSRIG_CHOSEN_TEST"]
    if not any(name in _names(item) for item in items):
        with open(os.environ["CROSSRIG_TEST_NAMES"], "w") as listing:
            json.dump([_names(item)[0] for item in items], listing)
    config.hook.pytest_deselected(items=[item for item in items if name not in _names(item)])
    items[:] = [item for item in items if name in _names(item)]
