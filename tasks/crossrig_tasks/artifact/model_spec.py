"""`models` in `registry.yaml`. docs/reference/registry-yaml.md has each key."""

import posixpath
from typing import Annotated, Literal

import msgspec

from crossrig.api import Count, Name, Text, matching
from crossrig_tasks.id_field import Id

_PART = r"(?!\.\.?(?:/|$))[^/\\\n]+"
_PATH = f"{_PART}(?:/{_PART})*"
Repository = Annotated[str, matching(r"[\w][\w.-]*(/[\w.-]+)?", 'a repository such as "microsoft/resnet-50"')]
Revision = Annotated[str, matching("[0-9a-f]{40}", "a commit's 40 hexadecimal digits, since a branch can move")]
Sha256 = Annotated[str, matching("[0-9a-f]{64}", "a SHA-256 of 64 lower-case hexadecimal digits")]
FileName = Annotated[str, matching(_PATH, 'a relative path with no "." or ".." in it')]
Url = Annotated[str, matching(r"https?://[^\s/@]+/\S+", "an http or https address with no password in it")]
_Array = Annotated[str, matching(rf"{_PATH}\.npy", "the path of a .npy file, from the workspace's root")]
_Input = Annotated[
    str,
    matching(
        rf"{_PATH}\.npy|([1-9]\d*x)*(f16|f32|f64|i1|u?i8|u?i16|u?i32|u?i64)",
        'the path of a .npy file, or a type such as "1x224x224x3xf32"',
    ),
]

GENERATED = ("convnet", "matmul")
MLIR = ("stablehlo", "linalg")
RESNET_FILES = ("model.safetensors", "config.json")
_SOURCES = {"huggingface": ("revision", "files"), "url": ("sha256",), "path": ()}
_SAMPLES = ("photo", "sentences", "inputs")


class Model(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: Id | None = None
    path: FileName | None = None
    deps: tuple[Text, ...] = ()
    url: Url | None = None
    sha256: Sha256 | None = None
    huggingface: Repository | None = None
    revision: Revision | None = None
    files: dict[FileName, Sha256] = {}
    format: Literal["onnx", "stablehlo", "linalg", "resnet", "convnet", "matmul"] = "onnx"
    function: Annotated[str, matching(r"[\w.$-]+", "a function's name")] = "main"
    external_weights: bool = False
    targets: tuple[Name, ...] | None = None
    on_request: tuple[Name, ...] = ()
    batches: tuple[Count, ...] | None = None
    dimensions: dict[Text, Count] = {}
    photo: Text | None = None
    shows: tuple[Text, ...] = ()
    sentences: tuple[Text, ...] = ()
    inputs: tuple[_Input, ...] = ()
    outputs: tuple[_Array, ...] = ()
    verify: bool = True
    tolerance: float = 1e-4

    def __post_init__(self) -> None:
        if self.batches is not None and not 0 < len(self.batches) == len(set(self.batches)):
            raise ValueError('"batches" is empty.' if not self.batches else '"batches" has a size twice.')
        if not 0 <= self.tolerance < 1:
            raise ValueError('"tolerance" is a share of the largest output, so it must be from 0 to below 1.')
        if self.format in GENERATED:
            keys = (*_SOURCES, "revision", "files", "sha256", "deps", *_SAMPLES, "shows", "outputs")
            self._refuse(keys, f"a {self.format} is generated, with its input")
        else:
            self._check_source()
            self._check_sample()
        if self.format in MLIR:
            self._refuse(("dimensions", "external_weights", "photo", "sentences"), "MLIR is compiled as it is")
            if len(self.sizes) > 1:
                raise ValueError('MLIR is compiled as it is, so "batches" can hold only the one size that it has.')
        elif self.function != "main":
            raise ValueError('"function" is for MLIR. Other models have only one.')

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.batches or (1,)

    @property
    def verified(self) -> bool:
        """Whether there is an output to compare with."""
        return self.verify and (self.format not in MLIR or bool(self.outputs))

    @property
    def sources(self) -> tuple[str, ...]:
        """The downloads that the graph is made from."""
        if self.url:
            return ("model.mlir" if self.format in MLIR else "model.onnx",)
        if self.format == "resnet":
            return RESNET_FILES
        suffixes = (".mlir", ".mlirbc") if self.format in MLIR else (".onnx",)
        return tuple(name for name in self.files if name.endswith(suffixes))

    def _refuse(self, keys: tuple[str, ...], why: str) -> None:
        if given := next((key for key in keys if getattr(self, key)), None):
            raise ValueError(f'{why}, so it takes no "{given}".')

    def _check_source(self) -> None:
        given = [key for key in _SOURCES if getattr(self, key)]
        if len(given) != 1:
            raise ValueError('give one of "path", "url" and "huggingface", to say where it comes from.')
        for source, keys in _SOURCES.items():
            for key in keys:
                if bool(getattr(self, key)) != (source in given):
                    raise ValueError(f'it needs the key "{key}".' if source in given else f'"{key}" needs "{source}".')
        if self.deps and not self.path:
            raise ValueError('"deps" names the tasks that write its "path", but there is no "path".')
        suffix = posixpath.splitext(self.path or (self.url or "").partition("?")[0])[1]
        if suffix in (".mlir", ".mlirbc") and self.format not in MLIR:
            raise ValueError('an MLIR file needs "format: stablehlo" or "format: linalg".')
        if not self.huggingface and self.format == "resnet":
            raise ValueError('a resnet is made from the files of "huggingface".')
        if self.huggingface and self.format != "resnet" and len(self.sources) != 1:
            raise ValueError(f'"files" must hold exactly one {".mlir" if self.format in MLIR else ".onnx"} file.')

    def _check_sample(self) -> None:
        if sum(bool(getattr(self, key)) for key in _SAMPLES) > 1:
            raise ValueError('give only one of "photo", "sentences" and "inputs", as what the model is run on.')
        if self.shows and not self.photo:
            raise ValueError('"shows" says what is in the photo, but there is no "photo".')
        if self.outputs and not (self.inputs and all(text.endswith(".npy") for text in self.inputs)):
            raise ValueError('"outputs" needs the .npy files that they are the result of, as "inputs".')
        if self.inputs and len(self.sizes) > 1:
            raise ValueError('"inputs" have one shape, so "batches" can hold only one size.')
        needed = {"photo": "preprocessor_config.json", "sentences": "tokenizer.json", "shows": "config.json"}
        names = [name for key, name in needed.items() if getattr(self, key)]
        for name in [*self.sources, *names] if self.huggingface else names:
            if name not in self.files:
                source = "" if self.huggingface else ', from "huggingface"'
                raise ValueError(f'"files" must also pin {name}{source}.')
