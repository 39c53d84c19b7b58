"""The labels and folders of the model pipeline. Both are made to be read and browsed."""

from typing import Any

import msgspec

from crossrig import Origin, Task
from crossrig_tasks.artifact.backend import Backend
from crossrig_tasks.devices.spec import Declared
from crossrig_tasks.platform import Platform
from crossrig_tasks.program import Program
from crossrig_tasks.registry import CompileConfig, Model

ROOT = "build/models"
IMAGE = "iree"
RUNTIME_IMAGE = "iree-runtime"
"""It has no compiler for models. The recipes of the targets with devices of their own build on it."""


class Product(msgspec.Struct, frozen=True):
    """A file or folder, relative to the workspace's root, and the task that writes it."""

    label: str
    path: str
    beside: tuple[str, ...] = ()
    """The names of more files in the same folder."""

    def task(self, program: Program, description: str, **fields: Any) -> Task:
        folder, _, name = self.path.rpartition("/")
        fields = {"kind": "artifact", "image": IMAGE, **fields}
        return Task(
            label=self.label,
            folder=folder,
            outputs=(name, *self.beside),
            run=program.argv,
            program=program.files,
            description=description,
            **fields,
        )

    @property
    def paths(self) -> list[str]:
        return [self.path, *(f"{self.path.rpartition('/')[0]}/{name}" for name in self.beside)]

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
    """A sized model, compiled with one config for one back end, on one of the devices that can run that."""

    sized: SizedModel
    config_name: str
    config: CompileConfig
    platform: Platform
    backend: Backend
    device: Declared

    @property
    def name(self) -> str:
        return f"{self.sized.name}+{self._variant(self.device.variant)}@{self.platform.name}"

    @property
    def origin(self) -> Origin:
        return Origin().at("compile_configs", self.config_name)

    @property
    def on_request(self) -> bool:
        return not {self.platform.name, self.device.name}.isdisjoint(self.sized.model.on_request)

    def product(self, stage: str, name: str) -> Product:
        """One that all those devices share."""
        return self._product(stage, "", name)

    def compiled(self, name: str) -> Product:
        """The module itself, with the record of its flags and tools."""
        return msgspec.structs.replace(self.product("module", name), beside=("module.json",))

    def result(self, stage: str, name: str) -> Product:
        """One of this device's own."""
        return self._product(stage, self.device.variant, f"{self.device.variant}/{name}".lstrip("/"))

    def _product(self, stage: str, device: str, name: str) -> Product:
        folder = "/".join(filter(None, [self.platform.name, self.config_name, self.backend.name]))
        label = f"//models:{self.sized.name}-{stage}+{self._variant(device)}@{self.platform.name}"
        return Product(label, self.sized.product("", f"{folder}/{name}").path)

    def _variant(self, device: str) -> str:
        # A back end that is detected has its device's name.
        own = [] if device == self.backend.name else [device]
        return ",".join(filter(None, [self.config_name, self.backend.name, *own]))
