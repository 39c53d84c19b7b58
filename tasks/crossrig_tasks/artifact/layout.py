"""The labels and folders of the model pipeline. Both are made to be read and browsed."""

from typing import Any

import msgspec

from crossrig.api import Origin, Task
from crossrig_tasks.artifact.model_spec import MLIR, Model
from crossrig_tasks.artifact.sections import DEFAULT, CompileConfig, RunConfig
from crossrig_tasks.artifact.series_ids import benchmark_id, module_id
from crossrig_tasks.devices.backend import Backend
from crossrig_tasks.devices.spec import DeclaredDevice
from crossrig_tasks.devices.target import DeviceTarget
from crossrig_tasks.program import Program

ROOT = "build/models"
RECORD = "module.json"
IMAGE = "iree"
RUNTIME_IMAGE = "iree-runtime"
"""The environment with NumPy, onnxruntime and IREE's runtime, and no compiler for models."""
ONNX, TFLITE, MLIR_GRAPH, DECODER = "onnx", "tflite", "mlir", "onnx-decoder"
"""The formats of graphs. The last is a language model in ONNX, with a KV cache."""
SIGNATURE = "signature.json"


class Product(msgspec.Struct, frozen=True):
    """A file or folder, relative to the workspace's root, and the task that writes it."""

    label: str
    path: str
    beside: tuple[str, ...] = ()
    """The names of more files in the same folder."""

    def task(self, program: Program, description: str, **fields: Any) -> Task:
        """The task that writes it. `program` runs in its folder. `fields` are more fields of `Task`, such as `deps`.

        Unless they say otherwise, it is an artifact task in the environment `iree`.
        """
        folder, _, name = self.path.rpartition("/")
        fields = {"kind": "artifact", "image": IMAGE, **fields}
        return program.task(self.label, folder, outputs=(name, *self.beside), description=description, **fields)

    @property
    def paths(self) -> list[str]:
        """Its path, and those of the files beside it."""
        return [self.path, *(f"{self.path.rpartition('/')[0]}/{name}" for name in self.beside)]

    @property
    def name(self) -> str:
        """The path as its own task spells it."""
        return self.path.rpartition("/")[2]


class SizedModel(msgspec.Struct, frozen=True):
    """A model at one batch size, and one size of each dimension."""

    model_name: str
    model: Model
    batch: int
    package: str = "models"
    shape: str = ""
    """What its name says of the dimensions that have several sizes, such as `-sequence_length-32`."""
    imported_as: str = ONNX
    """What its importer writes."""
    original: "SizedModel | None" = None
    """Its `reference`, at the same sizes."""
    input_sets: int = 1
    """How many inferences it is verified on."""
    input_set: int = 0
    """The one that `reference` is the folder of."""

    @property
    def name(self) -> str:
        """Such as `resnet50-b1`."""
        return f"{self.model_name}-{self._size}"

    @property
    def id(self) -> str:
        stem = self.model.id or self.model_name
        return (f"{stem}-batch-{self.batch}" if self.model.batches else stem) + self.shape

    @property
    def origin(self) -> Origin:
        return Origin().at("models", self.model_name)

    @property
    def files(self) -> Product:
        return self.shared("files", "files")

    @property
    def weights(self) -> Product:
        """With `external_weights`: the file, and beside it the graph with its shapes still open."""
        return self.shared("weights", "weights.bin", "graph.onnx")

    @property
    def onnx(self) -> Product:
        """The model as ONNX. Its shapes are fixed, unless it is `dynamic` or a language model."""
        own = self.product("onnx", "model.onnx")
        # ONNX lets a model's weights be only in its own folder, or beneath.
        return Product(own.label, self.shared("", f"{self._size}.onnx").path) if self.model.external_weights else own

    @property
    def graph_format(self) -> str:
        """`onnx`, `tflite`, `mlir`, one that an importer has added, or for a language model `onnx-decoder`."""
        return MLIR_GRAPH if self.model.format in MLIR else DECODER if self.model.prompt else self.imported_as

    @property
    def graph(self) -> Product:
        """What its importer writes, and a toolchain reads. MLIR is not imported, and has none."""
        if self.graph_format in (ONNX, DECODER):
            return self.onnx
        own = self.product(self.graph_format, f"model.{self.graph_format}")
        return msgspec.structs.replace(own, beside=(SIGNATURE,))

    @property
    def sources(self) -> list[str]:
        """The files that the graph is made from, relative to the root."""
        return [self.model.path] if self.model.path else [f"{self.files.path}/{name}" for name in self.model.sources]

    @property
    def reference(self) -> Product:
        """The folder of its inputs and expected outputs."""
        return self.product("reference", f"reference/{self.input_set + 1}" if self.input_set else "reference")

    def shared(self, stage: str, name: str, *beside: str) -> Product:
        """One that all its batch sizes share."""
        return Product(f"//models:{self.model_name}-{stage}", f"{ROOT}/{self.model_name}/{name}", beside)

    def product(self, stage: str, name: str) -> Product:
        """A file that every target and config shares. `stage` goes in its task's label."""
        return Product(f"//models:{self.name}-{stage}", f"{ROOT}/{self.model_name}/{self._size}/{name}")

    @property
    def _size(self) -> str:
        return f"b{self.batch}{self.shape}"


class Module(msgspec.Struct, frozen=True):
    """A sized model, compiled with one config for one back end, and run with one config on one device."""

    sized: SizedModel
    config_name: str
    config: CompileConfig
    target: DeviceTarget
    backend: Backend
    device: DeclaredDevice
    run_name: str = DEFAULT
    run: RunConfig = RunConfig()

    @property
    def name(self) -> str:
        """The name of its benchmark."""
        return f"{self.sized.name}+{self._variant(self._run_values)}@{self.target.name}"

    @property
    def platform(self) -> DeviceTarget:
        """The first release's name for `target`."""
        return self.target

    @property
    def compiled_name(self) -> str:
        return f"{self.sized.name}+{self._variant([])}@{self.target.name}"

    @property
    def compiled_id(self) -> str:
        place = self.backend.place(self.target.name)
        config = self.config.ids.get(place) or f"{self.config.id or self.config_name}@{place}"
        return module_id(self.sized.id, self.sized.model.format, config)

    @property
    def id(self) -> str:
        return benchmark_id(self.compiled_id, self.run.id or self.run_name, self.device.id)

    @property
    def origin(self) -> Origin:
        """Where its compile config is declared."""
        return Origin().at("compile_configs", self.config_name)

    @property
    def on_request(self) -> bool:
        return not {self.target.name, self.device.name}.isdisjoint(self.sized.model.on_request)

    def product(self, stage: str, name: str) -> Product:
        """A file that all run configs and devices share. `stage` goes in its task's label."""
        return self._product(stage, [], name)

    def compiled(self, name: str) -> Product:
        """The compiled file, for a task that also writes `module.json` beside it, which gives it statistics.

        That is an object with `flags`, `tools` (their versions, by name), and any of `dispatch_count`, `vm_bytes`,
        `constant_bytes` and `dispatch_bytes`.
        """
        return msgspec.structs.replace(self.product("module", name), beside=(RECORD,))

    def result(self, stage: str, name: str) -> Product:
        """One of this run config's and this device's own."""
        return self._product(stage, self._run_values, name)

    @property
    def _run_values(self) -> list[str]:
        return [value for value in ("" if self.run_name == DEFAULT else self.run_name, self.device.variant) if value]

    def _product(self, stage: str, values: list[str], name: str) -> Product:
        path = "/".join(filter(None, [self.target.name, self.config_name, self.backend.name, *values, name]))
        label = f"//{self.sized.package}:{self.sized.name}-{stage}+{self._variant(values)}@{self.target.name}"
        return Product(label, self.sized.product("", path).path)

    def _variant(self, values: list[str]) -> str:
        # A back end that is detected has its device's name.
        own = (value for value in values if value != self.backend.name)
        return ",".join(filter(None, [self.config_name, self.backend.name, *own]))
