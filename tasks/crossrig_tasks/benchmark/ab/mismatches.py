"""What differs between two sides besides their code, and what they share that they should not."""

import os
import re
from collections.abc import Iterable, Iterator

from crossrig.api import Selection, all_variables
from crossrig_tasks.benchmark.ab.paired_benchmark import PairedBenchmark
from crossrig_tasks.benchmark.ab.sides import Sides


def mismatches(sides: Sides, benchmarks: Iterable[PairedBenchmark]) -> list[str]:
    found = []
    for base, head in ((one.base.steps[-1], one.head.steps[-1]) for one in benchmarks if one.base):
        for ours, theirs in ((base.environment, head.environment), (base.device, head.device)):
            if ours and theirs and ours.description != theirs.description:
                found.append(
                    f"{sides.base.name} ran on {ours.description}, and {sides.head.name} on {theirs.description}."
                )
    return list(dict.fromkeys([*found, *_paths_into_checkout(sides)]))


def _paths_into_checkout(sides: Sides) -> Iterator[str]:
    """A path into the user's checkout leads both sides to one build."""
    if not sides.base.origin:
        return
    inside = re.compile(re.escape(str(sides.base.origin)) + r"(?![\w.-])").search
    tasks = Selection.of(sides.base.workspace, (match.base for match in sides.matches if match.base)).tasks
    for task in tasks.values():
        texts = {f"${name}": value for name, value in all_variables(task, os.environ).items()}
        texts |= {"tools": " ".join(task.tools), "command": task.run if isinstance(task.run, str) else ""}
        if task.image is None and task.kind == "benchmark":
            texts.setdefault("$PATH", os.environ.get("PATH", ""))
        if where := next((name for name, text in texts.items() if inside(text)), None):
            yield f"The {where} of {task.label} leads into your checkout, so {sides.base.name} may use its files."
            return
