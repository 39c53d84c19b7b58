"""`uses: pytest`."""

from collections.abc import Iterator
from pathlib import Path

from crossrig.api import PlanContext, Task, TaskType, ancestors, join_path
from crossrig_tasks.build.python.projects import projects_of
from crossrig_tasks.build.python.tasks import PythonOptions, in_venv
from crossrig_tasks.program import bare_program
from crossrig_tasks.recipes_folder import RECIPES
from crossrig_tasks.task_edits import existing_inputs, extend_task, refuse_command, with_subpackages

IMAGE = "pytest"
_CONFIGURATION = (
    "conftest.py",
    "pytest.toml",
    ".pytest.toml",
    "pytest.ini",
    ".pytest.ini",
    "pyproject.toml",
    "tox.ini",
    "setup.cfg",
)
_PLUGINS = {
    "plugins/crossrig_choice.py": str(Path(__file__).parent / "programs/choice_plugin.py"),
    "plugins/crossrig_shards.py": str(Path(__file__).parent / "programs/shard_plugin.py"),
    "plugins/crossrig_workers.py": str(Path(__file__).parent / "programs/worker_plugin.py"),
}
_FILE_SESSIONS = Path(__file__).parent / "programs/file_sessions"


class PytestOptions(PythonOptions, frozen=True):
    args: tuple[str, ...] = ()
    incremental: bool = False


def describe(task: Task, options: PytestOptions, context: PlanContext) -> Iterator[Task]:
    refuse_command(task, context)
    above = [join_path(folder, name) for folder in ancestors(task.folder) for name in _CONFIGURATION]
    task = extend_task(
        with_subpackages(task, context),
        more_inputs=existing_inputs(context, above),
        program=_PLUGINS,
        description=task.description or "run pytest",
        scratch=True,
        accepts=("test", "under"),
        env={"CROSSRIG_FORGETFUL": "1"}
        if task.secret_env
        else {},  # pytest's cache would keep one that is in a test's id.
    )
    if options.incremental:
        files = {f"plugins/crossrig_file_sessions/{path.name}": str(path) for path in _FILE_SESSIONS.glob("*.py")}
        task = extend_task(task, incremental=True, program=files, env={"CROSSRIG_SHARD_EACH_FILE": "1"})
    pyproject = projects_of(context).at(task.folder)
    named_image = task.image not in (None, getattr(context.targets.get(task.target), "image", None))
    asked = [key for key in ("python", "lock", "extras", "groups") if getattr(options, key)]
    if named_image and asked:
        problem = (
            f'"{asked[0]}" is for the package\'s own venv, '
            f"but {task.display_name} names an image, which has its own Python."
        )
        raise task.origin.at(asked[0]).error(context.root, problem)
    if asked or (
        pyproject and (pyproject.project or pyproject.build_system or pyproject.dependency_groups) and not named_image
    ):
        task = extend_task(task, program={"pytest-requirements.txt": str(RECIPES / IMAGE / "requirements.txt")})
        chosen = any(b"import-mode" in (context.read(path) or b"") for path in above)
        yield from in_venv(
            task, options, context, ["--pytest", *([] if chosen else ["--choose-import-mode"])], options.args
        )
    else:
        command = bare_program(context, "crossrig_tasks.build.python.programs.run_pytest", *options.args)
        yield extend_task(task, command, image=task.image or IMAGE)


PYTEST = TaskType(name="pytest", kind="test", options=PytestOptions, describe=describe)
