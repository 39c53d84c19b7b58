"""The tasks that pin a model's files and read its inputs. They are planned only for `crossrig models add`."""

from typing import NamedTuple

from crossrig.api import PlanContext, Task
from crossrig_tasks.artifact.importers import importers
from crossrig_tasks.artifact.layout import ROOT, Product, SizedModel
from crossrig_tasks.artifact.model_tasks import DOWNLOADING, HUGGING_FACE, fetch_tasks, importing, reading_sources
from crossrig_tasks.program import bare_program, program

ADDING = "adding a model"
"""As an amended section, a `Pinning` or a `SizedModel`."""
ANSWER = Product("//models:add", f"{ROOT}/added.json")


class Pinning(NamedTuple):
    is_url: bool
    arguments: tuple[str, ...]


def adding_tasks(context: PlanContext) -> list[Task]:
    asked, output = context.sections[ADDING], f"--output={ANSWER.name}"
    if isinstance(asked, Pinning):
        make, name, fields = (
            (bare_program, "url", DOWNLOADING) if asked.is_url else (program, "huggingface", HUGGING_FACE)
        )
        command = make(context, f"crossrig_tasks.artifact.add.programs.pin_{name}", *asked.arguments, output)
        return [ANSWER.task(command, "download it, to pin it", cache=False, inputs=(), **fields)]
    sized: SizedModel = asked
    importer = importers(context)[sized.model.format]
    command = importing(context, importer, sized, f"--describe={ANSWER.name}")
    reading = ANSWER.task(command, "read its inputs", image=importer.image, **reading_sources(context, sized))
    return [*fetch_tasks(context, sized), reading]
