from types import SimpleNamespace

import pytest

from crossrig.api import Command, Plugins, Section, TaskType, UsageError, hookimpl
from crossrig_tasks import plugin as built_in
from crossrig_tasks.api import ResultFormat, ToolchainType

REPLACEMENTS = {
    "crossrig_commands": Command("doctor", "ours", "nowhere"),
    "crossrig_task_types": TaskType(name="cmake", kind="build", options=Section, describe=print),
    "crossrig_result_formats": ResultFormat("hyperfine", print),
    "crossrig_toolchains": ToolchainType("iree", print),
}


def loaded(hook, *items):
    """The built-in tasks, and a plugin for each item. A name that sorts first must not change who wins."""
    others = {f"a{at}": SimpleNamespace(**{hook: hookimpl(returning(item))}) for at, item in enumerate(items)}
    return Plugins({**others, "tasks": built_in}, built_in=["tasks"])


def returning(item):
    return lambda: [item]


@pytest.mark.parametrize(("hook", "item"), REPLACEMENTS.items())
def test_a_plugins_own_wins_over_a_built_in_of_the_same_name(hook, item):
    assert loaded(hook).collect(hook, "thing")[item.name] is not item
    assert loaded(hook, item).collect(hook, "thing")[item.name] is item


@pytest.mark.parametrize(("hook", "item"), REPLACEMENTS.items())
def test_two_plugins_cannot_share_a_name(hook, item):
    with pytest.raises(UsageError, match=f'Two plugins provide the thing "{item.name}"'):
        loaded(hook, item, item).collect(hook, "thing")


def test_a_misspelt_hook_of_the_built_in_tasks_gets_a_suggestion():
    with pytest.raises(UsageError, match='Did you mean "crossrig_result_formats"'):
        loaded("crossrig_result_format", None)
