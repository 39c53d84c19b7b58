"""What reads a model's format, and the built-in ones, which give ONNX."""

from collections.abc import Mapping

from crossrig.api import PlanContext
from crossrig_tasks.artifact.layout import IMAGE, ONNX, SizedModel
from crossrig_tasks.artifact.model_spec import GENERATED, Model


class Importer:
    """What `format: <name>` means for a model: a program that turns its files into a graph that toolchains read.

    Subclass it, and set `name` and `converter`. The program takes the arguments of `program_api.import_parser`.
    """

    name: str
    converter: str
    """The program's Python module."""
    image = IMAGE
    """Its environment. The built-in one has NumPy and onnx."""
    suffixes: tuple[str, ...] = ()
    """Those of the files that `crossrig models add` takes for this format."""
    writes = ONNX
    """The graph's format. For another than `onnx`, the program also writes `signature.json` beside the graph."""
    framework: str | None = None
    """What the program can run the original with, to give the expected outputs. If None, onnxruntime runs the graph."""
    describes = False
    """Whether the program takes `--describe`."""

    def check(self, model: Model) -> None:
        """Raise ValueError if the entry cannot be imported. The message follows the model's name."""
        if model.function != "main":
            raise ValueError(f'"function" is not for a model in the format {self.name}, which has only one.')

    def arguments(self, sized: SizedModel) -> list[str]:
        """More arguments for the program."""
        return []


class OnnxImporter(Importer):
    converter = "crossrig_tasks.artifact.programs.import_model"
    describes = True

    def __init__(self, name: str) -> None:
        self.name, self.suffixes = name, (".onnx",) if name == ONNX else ()

    def arguments(self, sized: SizedModel) -> list[str]:
        return [f"--format={self.name}"]


BUILT_IN_IMPORTERS = [OnnxImporter(name) for name in (ONNX, "resnet", *GENERATED)]


def importers(context: PlanContext) -> Mapping[str, Importer]:
    if __name__ not in context.notes:
        context.notes[__name__] = context.collect("crossrig_importers", "model format")
    found: Mapping[str, Importer] = context.notes[__name__]
    return found
