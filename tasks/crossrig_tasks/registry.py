"""The sections of `registry.yaml` that describe models and how they are measured. docs/models.md has each key."""

from typing import Annotated, Literal

import msgspec

from crossrig import Section
from crossrig.config.fields import Count, Duration, Name, Text, matching
from crossrig_tasks.devices.spec import DeviceSpec

_PART = r"(?!\.\.?(?:/|$))[^/\\\n]+"
Repository = Annotated[str, matching(r"[\w][\w.-]*(/[\w.-]+)?", 'a repository such as "microsoft/resnet-50"')]
Revision = Annotated[str, matching("[0-9a-f]{40}", "a commit's 40 hexadecimal digits, since a branch can move")]
Sha256 = Annotated[str, matching("[0-9a-f]{64}", "a SHA-256 of 64 lower-case hexadecimal digits")]
FileName = Annotated[str, matching(f"{_PART}(?:/{_PART})*", 'a relative path with no "." or ".." in it')]

GENERATED = ("convnet", "matmul")
_DOWNLOAD = ("huggingface", "revision", "files")
RESNET_FILES = ("model.safetensors", "config.json")


class Model(msgspec.Struct, frozen=True, kw_only=True):
    huggingface: Repository | None = None
    revision: Revision | None = None
    files: dict[FileName, Sha256] = {}
    format: Literal["onnx", "resnet", "convnet", "matmul"] = "onnx"
    targets: tuple[Name, ...] | None = None
    on_request: tuple[Name, ...] = ()
    batches: tuple[Count, ...] = (1,)
    dimensions: dict[Text, Count] = {}
    photo: Text | None = None
    shows: tuple[Text, ...] = ()
    sentences: tuple[Text, ...] = ()
    tolerance: float = 1e-4

    def __post_init__(self) -> None:
        if not self.batches:
            raise ValueError('"batches" is empty.')
        if not 0 <= self.tolerance < 1:
            raise ValueError('"tolerance" is a share of the largest output, so it must be from 0 to below 1.')
        if self.format not in GENERATED:
            self._check_download()
            return
        for key in (*_DOWNLOAD, "photo", "shows", "sentences"):
            if getattr(self, key):
                raise ValueError(f'a {self.format} is generated, with its input, so it takes no "{key}".')

    def _check_download(self) -> None:
        for key in _DOWNLOAD:
            if not getattr(self, key):
                raise ValueError(f'it needs the key "{key}".')
        if bool(self.photo) == bool(self.sentences):
            raise ValueError('give either "photo" or "sentences", as the input that the model is checked on.')
        if self.shows and not self.photo:
            raise ValueError('"shows" says what is in the photo, but there is no "photo".')
        if len(self.sources) != 1 and self.format == "onnx":
            raise ValueError('"files" must hold exactly one .onnx file.')
        needed = [*self.sources, "preprocessor_config.json" if self.photo else "tokenizer.json"]
        for name in [*needed, "config.json"] if self.shows else needed:
            if name not in self.files:
                raise ValueError(f'"files" must also pin {name}.')

    @property
    def sources(self) -> tuple[str, ...]:
        """The files that the graph is made from."""
        return RESNET_FILES if self.format == "resnet" else tuple(name for name in self.files if name.endswith(".onnx"))


class CompileConfig(msgspec.Struct, frozen=True):
    toolchain: Name = "iree"
    flags: tuple[Text, ...] = ()
    inputs: tuple[Text, ...] = ()
    targets: tuple[Name, ...] | None = None


class Measuring(msgspec.Struct, frozen=True):
    runs: Count = 5
    repetitions: Count = 3
    min_time: Duration = 0.2
    timeout: Duration = 600.0


SECTIONS = (
    Section("models", dict[Name, Model], {}),
    Section("compile_configs", dict[Name, CompileConfig], {"default": CompileConfig()}),
    Section("measuring", Measuring, Measuring()),
    Section("devices", dict[Name, DeviceSpec], {}),
    Section("prebuilt", FileName),
)
