"""A flame graph as one HTML file. The viewer is d3-flame-graph, which PyPI has only inside Memray's wheels."""

import importlib.util
from collections.abc import Collection, Mapping
from importlib.resources import files
from pathlib import Path

import msgspec

from crossrig_tasks.benchmark.offline_page import offline_page
from crossrig_tasks.benchmark.profile.recording import Stack
from crossrig_tasks.program_api.profiles import Frame

_VIEWER = ("d3.min.js", "d3-flamegraph.min.js")
_LEAST_SHARE = 0.0002
"""A narrower frame is drawn as part of its caller, unless it holds a cause."""
_DEEPEST = 200


class _Node(msgspec.Struct):
    name: str
    file: str
    costs: list[float]
    """On each side, with those of its callees."""
    caused: float = 0
    """How much of the change the causes in it and beneath it account for."""
    callees: dict[str, "_Node"] = {}


def flame_graph(
    title: str, sides: Mapping[str, Mapping[Stack, float]], unit: str, causing: Collection[Frame]
) -> str | None:
    """With two sides, it is differential. None if the viewer is not installed."""
    package = importlib.util.find_spec("memray")
    viewer = [
        Path(package.origin or "").parent / "reporters/templates/assets/vendor" / name for name in _VIEWER if package
    ]
    if not (viewer and all(map(Path.is_file, viewer))):
        return None
    own = {name: (files(__package__) / f"flame_graph.{name}").read_text("utf-8") for name in ("html", "css", "js")}
    root = _tree(sides, causing)
    data = {"title": title, "sides": list(sides), "unit": unit, "root": _pruned(root, _LEAST_SHARE * max(root.costs))}
    return offline_page(own["html"], own["css"], data, [*(path.read_text("utf-8") for path in viewer), own["js"]])


def _tree(sides: Mapping[str, Mapping[Stack, float]], causing: Collection[Frame]) -> _Node:
    root = _Node("all", "", [0.0] * len(sides))
    for side, costs in enumerate(sides.values()):
        for stack, cost in costs.items():
            path = [root]
            for frame in (*stack[:-1][:_DEEPEST], stack[-1]):
                blank = _Node(frame.name, "", [0.0] * len(sides))
                path.append(path[-1].callees.setdefault(f"{frame.name}\0{frame.scope}", blank))
                path[-1].file = frame.file or path[-1].file
            for node in path:
                node.costs[side] += cost
                node.caused += (cost if side else -cost) if stack[-1] in causing else 0
    return root


def _pruned(node: _Node, least: float) -> dict[str, object]:
    callees = [_pruned(one, least) for one in node.callees.values() if max(one.costs) >= least or one.caused]
    return {"name": node.name, "file": node.file, "costs": node.costs, "caused": node.caused, "children": callees}
