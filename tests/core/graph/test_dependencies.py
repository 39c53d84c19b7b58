from pathlib import Path

from crossrig.graph.dependencies import resolve_dependencies
from crossrig.model.task import Task


def test_tasks_keep_their_declared_order_but_for_dependencies_which_come_first():
    deps = {"slow": ["step"], "quick": [], "step": ["source"], "source": []}
    tasks = [Task(label=f"//:{name}", folder="", deps=tuple(f":{dep}" for dep in its)) for name, its in deps.items()]
    assert list(resolve_dependencies(Path(), tasks)) == ["//:source", "//:step", "//:slow", "//:quick"]
