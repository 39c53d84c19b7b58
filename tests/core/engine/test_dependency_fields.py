"""`transparent` and `ignores_skipped`, which only a plugin can set."""

import pytest
from msgspec.structs import replace

from crossrig.api import RunOptions, Selection, Workspace, load_plugins, run_tasks
from crossrig.running.run import predict

TASKS = """
    tasks:
      made: {inputs: [in.txt], outputs: [out.txt], run: echo same > out.txt}
      absent: {inputs: [], run: "true", tools: [no-such-tool]}
      reader: {inputs: [], deps: [":made"], run: "true"}
      last: {inputs: [], deps: [":made", ":absent"], run: "true"}
"""


@pytest.fixture
def selecting(rig, monkeypatch):
    """A run's first arguments, with some fields of one task replaced."""
    monkeypatch.setenv("CROSSRIG_CACHE_DIR", str(rig.cache))
    rig.write({"tasks.yaml": TASKS, "in.txt": "one"})

    def select(chosen, changed, **fields):
        workspace = Workspace(rig.root, load_plugins())
        tasks = Selection.of(workspace, [chosen]).tasks
        tasks[changed] = replace(tasks[changed], **fields)
        return workspace, Selection(frozenset([chosen]), tasks), RunOptions(executor="host")

    return select


@pytest.mark.parametrize(("transparent", "status"), [(False, "cached"), (True, "ran")])
def test_a_transparent_tasks_sources_are_keyed_for_its_dependents(rig, selecting, transparent, status):
    run_tasks(*selecting("//:reader", "//:made", transparent=transparent))
    rig.write({"in.txt": "two"})
    assert run_tasks(*selecting("//:reader", "//:made", transparent=transparent))[-1].status == status


@pytest.mark.parametrize(("ignores", "statuses"), [(False, ("skipped", "skipped")), (True, ("ran", "cached"))])
def test_a_task_may_run_without_a_skipped_dependency_and_a_dry_run_agrees(selecting, ignores, statuses):
    outcome = run_tasks(*selecting("//:last", "//:last", ignores_skipped=ignores))[-1]
    predictions, _ = predict(*selecting("//:last", "//:last", ignores_skipped=ignores), lambda event: None)
    assert (outcome.status, predictions["//:last"].verdict) == statuses
