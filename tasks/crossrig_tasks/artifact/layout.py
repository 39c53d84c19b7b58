"""The labels and folders of the model pipeline. Both are made to be read and browsed."""

from typing import Any

import msgspec

from crossrig import Origin, Task
from crossrig_tasks.cpu import Cpu
from crossrig_tasks.program import Program
from crossrig_tasks.registry import CompileConfig, Model

ROOT = "build/models"
IMAGE = "iree"


class Product(msgspec.Struct, frozen=True):
    """A file or folder, relative to the workspace's root, and the task that writes it."""

    label: str
    path: str

    def task(self, program: Program, description: str, **fields: Any) -> Task:
        folder, _, name = self.path.rpartition("/")
        fields = {"kind": "artifact", "image": IMAGE, **fields}
        return Task(
            label=self.label,
            folder=folder,
            outputs=(name,),
            run=program.argv,
            program=program.files,
            description=description,
            **fields,
        )

    @property
    def name(self) -> str:
        """The path as its own task spells it."""
        return self.path.rpartition("/")[2]


class SizedModel(msgspec.Struct, frozen=True):
    """A model at one batch size."""

    model_name: str
    model: Model
    batch: int

    @property
    def name(self) -> str:
        return f"{self.model_name}-b{self.batch}"

    @property
    def origin(self) -> Origin:
        return Origin().at("models", self.model_name)

    @property
    def files(self) -> Product:
        return Product(f"//models:{self.model_name}-files", f"{ROOT}/{self.model_name}/files")

    @property
    def onnx(self) -> Product:
        return self.product("onnx", "model.onnx")

    @property
    def reference(self) -> Product:
        return self.product("reference", "reference")

    def product(self, stage: str, name: str) -> Product:
        return Product(f"//models:{self.name}-{stage}", f"{ROOT}/{self.model_name}/b{self.batch}/{name}")


class Module(msgspec.Struct, frozen=True):
    """A sized model, compiled with one config for one target."""

    sized: SizedModel
    config_name: str
    config: CompileConfig
    cpu: Cpu

    @property
    def name(self) -> str:
        return f"{self.sized.name}+{self.config_name}@{self.cpu.name}"

    @property
    def origin(self) -> Origin:
        return Origin().at("compile_configs", self.config_name)

    @property
    def folder(self) -> str:
        return self.sized.product("", f"{self.cpu.name}/{self.config_name}").path

    def product(self, stage: str, name: str) -> Product:
        label = f"//models:{self.sized.name}-{stage}+{self.config_name}@{self.cpu.name}"
        return Product(label, f"{self.folder}/{name}")
