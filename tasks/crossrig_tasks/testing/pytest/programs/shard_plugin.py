"""A pytest plugin for Bazel's sharding. It runs under the user's Python, and imports nothing of ours."""

from __future__ import annotations

import os
import zlib
from typing import Any

import pytest

_collected = 0
_INDEX, _SHARDS = (int(os.environ.get(f"CROSSRIG_{name}", "0")) for name in ("SHARD_INDEX", "SHARDS"))
_EACH_FILE = "CROSSRIG_SHARD_EACH_FILE" in os.environ
"""One shard of an incremental task may collect file by file, while another has to collect the whole suite."""


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config: Any, items: list[Any]) -> None:
    """In order of a hash of the ids, so that every shard agrees even if the order of collection differs."""
    global _collected
    _collected = len(items)
    getattr(config, "workeroutput", {})["crossrig_collected"] = _collected
    ordered = sorted((item.nodeid for item in items), key=lambda name: (zlib.crc32(name.encode()), name))
    groups: dict[str, list[str]] = {}
    for name in dict.fromkeys(ordered):
        groups.setdefault(name.partition("::")[0] if _EACH_FILE else "", []).append(name)
    ours = {
        name
        for file, names in groups.items()
        for name in names[(_INDEX + zlib.crc32(file.encode())) % _SHARDS :: _SHARDS]
    }
    config.hook.pytest_deselected(items=[item for item in items if item.nodeid not in ours])
    items[:] = [item for item in items if item.nodeid in ours]


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    global _collected
    _collected = max(_collected, getattr(node, "workeroutput", {}).get("crossrig_collected", 0))


def pytest_sessionfinish(session: Any, exitstatus: int) -> None:
    """An empty shard passes, but an empty suite does not."""
    if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and _collected:
        session.exitstatus = pytest.ExitCode.OK
