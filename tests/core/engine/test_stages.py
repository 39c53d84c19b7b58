"""Each stage of the engine, called alone on a workspace of one task."""

from contextlib import ExitStack, closing

import pytest
from msgspec.structs import replace

from crossrig.api import Absent, Cancel, EventBus, RunOptions, Selection, Status, Workspace, load_plugins
from crossrig.engine.context import RunContext
from crossrig.engine.execute import execute
from crossrig.engine.lookup import look_up
from crossrig.engine.records import Hit, Miss, Unresolved
from crossrig.engine.resolve import resolve
from crossrig.engine.restore import restore
from crossrig.engine.store import store


@pytest.fixture
def resolved(rig, monkeypatch):
    """A run's context, and the task `//:copy` resolved in it."""
    monkeypatch.setenv("CROSSRIG_CACHE_DIR", str(rig.cache))
    rig.write({"in.txt": "one"})
    with ExitStack() as runs:

        def open_run(keys="run: cp in.txt out.txt", **options):
            rig.write({"tasks.yaml": f"tasks: {{copy: {{inputs: [in.txt], outputs: [out.txt], {keys}}}}}"})
            workspace = Workspace(rig.root, load_plugins())
            selection, executors = Selection.of(workspace, ["//:copy"]), workspace.plugins.executors
            options = RunOptions(executor="host", **options)
            context = RunContext(workspace, selection, options, executors, EventBus([]), Cancel())
            runs.enter_context(closing(context.executors))
            return context, resolve(context, workspace.plan.tasks["//:copy"], {})

        yield open_run


def test_resolving_keys_the_inputs_and_runs_nothing(rig, resolved):
    first, again = resolved()[1], resolved()[1]
    rig.write({"in.txt": "two"})
    assert first.key == again.key != resolved()[1].key
    assert list(first.inputs.files) == ["in.txt"] and not (rig.root / "out.txt").exists()


def test_a_task_that_lacks_a_tool_is_unresolved(resolved):
    _, found = resolved("run: 'true', tools: [no-such-tool]")
    assert isinstance(found, Unresolved) and isinstance(found.problem, Absent)
    assert "no-such-tool" in found.problem.reason


def test_only_storing_turns_a_miss_into_a_hit_and_only_restoring_writes_its_files(rig, resolved):
    context, action = resolved()
    execution = execute(context, action, [])
    assert execution.outcome.status == Status.RAN and isinstance(look_up(context, action), Miss)
    entry = store(context, action, execution)
    (rig.root / "out.txt").unlink()
    hit = look_up(context, action)
    assert hit == Hit(action, entry) and not (rig.root / "out.txt").exists()
    restore(context, hit)
    assert rig.read("out.txt") == "one"


@pytest.mark.parametrize("keys", ["run: 'exit 3'", "run: 'true'", "run: 'echo more >> in.txt; touch out.txt'"])
def test_a_failure_a_missing_output_and_an_input_that_changed_meanwhile_are_not_stored(resolved, keys):
    context, action = resolved(keys)
    assert store(context, action, execute(context, action, [])) is None
    assert isinstance(look_up(context, action), Miss)


def test_a_flaky_pass_is_not_stored(resolved):
    context, action = resolved()
    execution = execute(context, action, [])
    assert store(context, action, replace(execution, outcome=replace(execution.outcome, flaky=True))) is None


def test_a_miss_says_why_a_stored_result_may_not_stand(resolved):
    context, action = resolved()
    store(context, action, execute(context, action, []))
    assert "--force" in look_up(*resolved(force=True)).bypass
    assert "--sandbox" in look_up(*resolved(sandbox=True)).rejection


def test_a_benchmark_with_no_task_type_is_never_stored(resolved):
    context, action = resolved("run: cp in.txt out.txt, kind: benchmark")
    assert store(context, action, execute(context, action, [])) is None
    assert look_up(context, action).bypass == "a measurement is never cached"


def test_a_linked_program_that_is_absent_is_a_skip(resolved):
    assert "tools/compiler" in resolved("run: 'true', tools: ['linked:tools/compiler']")[1].problem.reason
