"""A pytest plugin for suites that xdist cannot run. It runs under the user's Python, and imports nothing of ours."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import pytest

_collections: set[tuple[str, ...]] = set()


def pytest_load_initial_conftests(early_config: Any, args: list[str]) -> None:
    """The project may turn xdist off, as with `-p no:xdist`, and then pytest would refuse our option."""
    ours = os.environ.get("CROSSRIG_XDIST_OPTION")
    if ours in args and not any(map(early_config.pluginmanager.has_plugin, ("xdist", "xdist.plugin"))):
        args.remove(ours)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_node_collection_finished(ids: list[str]) -> None:
    _collections.add(tuple(ids))
    if len(_collections) > 1:
        Path(os.environ["CROSSRIG_WORKERS_DIFFER"]).touch()
