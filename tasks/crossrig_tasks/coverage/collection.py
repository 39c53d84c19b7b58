"""Making a task keep its coverage data among its outputs, so that the data is cached with its result."""

import re
import shlex
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from crossrig.api import Task, Workspace, escape_glob, hash_text, is_within, parse_glob, parse_label
from crossrig_tasks.program import bare_program
from crossrig_tasks.task_edits import extend_task

MODE = "coverage"
DATA = "crossrig-out/.coverage-data"
REPORT = "crossrig-out/coverage-report"
_HERE = Path(__file__).parent
_PYTHON_FILES = {
    "startup/sitecustomize.py": str(_HERE / "programs/startup.py"),
    "plugins/crossrig_coverage.py": str(_HERE / "programs/pytest_cov_plugin.py"),
    "analyze_python.py": str(_HERE / "programs/analyze_python.py"),
}


def data_folder(label: str) -> str:
    """Relative to the root."""
    return f"{DATA}/{re.sub(r'[^A-Za-z0-9]+', '-', label).strip('-')[-80:]}-{hash_text(label)[:8]}"


def is_python_test(task: Task) -> bool:
    return task.kind == "test" and task.uses in ("pytest", "python")


def is_wheel(task: Task) -> bool:
    return parse_label(task.label).name == "python-wheel" and not task.origin.declares_task


def collects(task: Task) -> bool:
    """Whether it may compile or run code that is measured."""
    return bool(task.run) and (task.mode == MODE or is_python_test(task))


def with_gcov_data(task: Task, workspace: Workspace, tasks: Mapping[str, Task]) -> Task:
    """The script is part of the command, and no program file: one of those would empty the mode's build tree."""
    # A test that has dependencies is taken to run what they built, so it need not wait for its turn in the folder.
    compiles_in_folder = not task.uses and not (task.kind == "test" and task.deps)
    upstream = (f"{data_folder(label)}/sums" for label in task.deps if collects(tasks[label]))
    lists = {
        # A build tree has the originals of any notes among the outputs.
        "outputs": () if task.uses and task.scratch else map(_absolute, _output_places(task)),
        "upstream": map(_absolute, upstream),
        "elsewhere": _not_its_own(task, workspace) if compiles_in_folder else (),
    }
    settings = [
        f"crossrig_data={_absolute(data_folder(task.label))}",
        f"crossrig_folder={shlex.quote(task.folder)}",
        f"crossrig_is_test={'1' if task.kind == 'test' else ''}",
        *(f"crossrig_{name}={shlex.quote(' '.join(words))}" for name, words in lists.items()),
    ]
    # The plan does not know these as outputs, so a pattern such as "**" would match them.
    hidden = (f"!//{DATA}", f"!//{REPORT}", *_without_new_notes(task, workspace))
    return extend_task(
        task,
        run=("sh", "-c", "\n".join([*settings, _script()]), "sh", *task.argv),
        outputs=(f"//{data_folder(task.label)}",),
        # Two that compile in one folder could not tell their notes apart.
        exclusive=(f"coverage in {workspace.root / task.folder}",) if compiles_in_folder else (),
        transparent=True,
        inputs=() if task.inputs == () else hidden,
        more_inputs=hidden if task.more_inputs else (),
    )


def with_python_data(task: Task, workspace: Workspace, library: Task) -> Task:
    """`library` is the task whose output is coverage.py."""
    wheels = filter(is_wheel, (workspace.plan.tasks[label] for label in task.deps))
    # As program files these are keyed, though the task's inputs may leave them out.
    paths = (workspace.root / task.folder / name for name in (".coveragerc", "setup.cfg", "tox.ini"))
    files = _PYTHON_FILES | {f"settings/{path.name}": str(path) for path in paths if path.is_file()}
    command = bare_program(
        None,
        "crossrig_tasks.coverage.programs.measure_python",
        f"--library={library.folder}/{library.outputs[0]}",
        f"--data={data_folder(task.label)}",
        *(word for wheel in wheels for word in ("--wheel", wheel.folder, wheel.source_folders[0])),
        "--",
        *task.argv,
    )
    # With a mode it has a scratch folder of its own, and leaves the usual venv alone.
    return extend_task(replace(task, mode=MODE), command, program=files, deps=(library.label,))


@cache
def _script() -> str:
    return re.sub(r"(?m)^#.*\n", "", (_HERE / "collect.sh").read_text())


def _absolute(path: str) -> str:
    return f'"$CROSSRIG_ROOT"/{shlex.quote(path)}'


def _without_new_notes(task: Task, workspace: Workspace) -> Iterator[str]:
    """Input patterns. While another task compiles, its notes lie among the sources. Those there already may be data."""
    yield "!//**/*.gcno"
    yield from (f"//{escape_glob(path)}" for path in workspace.inputs.files(task) if path.endswith(".gcno"))


def _output_places(task: Task) -> Iterator[str]:
    """The outputs that are whole files or folders."""
    globs = (parse_glob(task.folder, text) for text in task.outputs)
    return (glob.base for glob in globs if not glob.negated and glob.rest in ((), ("*",), ("**",), ("**", "*")))


def _not_its_own(task: Task, workspace: Workspace) -> Iterator[str]:
    """An expression of `find` for other packages, and for all outputs."""
    neighbours = (other for other in workspace.plan.tasks.values() if other.folder == task.folder)
    paths = {path for other in neighbours for path in _output_places(other)}
    paths |= {package for package in workspace.plan.packages if is_within(package, task.folder)}
    yield "-name .crossrig -o -name .git -o -name crossrig-out"
    for path in sorted(paths - {task.folder}):
        yield f"-o -path {_absolute(escape_glob(path))}"
