"""`uses: pytest`."""

from collections.abc import Iterator
from pathlib import Path

from crossrig import PlanContext, Task
from crossrig.files.globs import ancestors, join
from crossrig_tasks import wrapping
from crossrig_tasks.plugin import RECIPES
from crossrig_tasks.program import bare_program
from crossrig_tasks.python.projects import projects_of
from crossrig_tasks.python.venv import in_venv
from crossrig_tasks.task_types import PytestOptions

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
_SHARDS = {"plugins/crossrig_shards.py": str(Path(__file__).parents[1] / "programs/pytest_shards.py")}


def describe(task: Task, options: PytestOptions, context: PlanContext) -> Iterator[Task]:
    wrapping.refuse_command(task, context)
    above = [join(folder, name) for folder in ancestors(task.folder) for name in _CONFIGURATION]
    task = wrapping.extend(
        wrapping.with_subpackages(task, context),
        more_inputs=wrapping.existing(context, above),
        program=_SHARDS,
        description=task.description or "run pytest",
        scratch=True,
        env={"CROSSRIG_FORGETFUL": "1"}
        if task.secret_env
        else {},  # pytest's cache would keep one that is in a test's id.
    )
    pyproject = projects_of(context).at(task.folder)
    named_image = task.image not in (None, getattr(context.targets.get(task.target), "image", None))
    asked = [key for key in ("python", "lock", "extras", "groups") if getattr(options, key)]
    if named_image and asked:
        problem = (
            f'"{asked[0]}" is for the package\'s own venv, but {task.spoken} names an image, which has its own Python.'
        )
        raise task.origin.at(asked[0]).error(context.root, problem)
    if asked or (
        pyproject and (pyproject.project or pyproject.build_system or pyproject.dependency_groups) and not named_image
    ):
        task = wrapping.extend(task, program={"pytest-requirements.txt": str(RECIPES / IMAGE / "requirements.txt")})
        chosen = any(b"import-mode" in (context.read(path) or b"") for path in above)
        yield from in_venv(
            task, options, context, ["--pytest", *([] if chosen else ["--choose-import-mode"])], options.args
        )
    else:
        command = bare_program(context, "crossrig_tasks.programs.pytest_run", *options.args)
        yield wrapping.extend(task, command, image=task.image or IMAGE)
