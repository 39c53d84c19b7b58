"""`models` in `registry.yaml`. docs/reference/registry-yaml.md has each key."""

import posixpath
import re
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


def _parse_length(text: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", text):
        raise ValueError("a whole number, from 0 up")
    return int(text)


_Length = Annotated[int, _parse_length]

GENERATED = ("convnet", "matmul")
MLIR = ("stablehlo", "linalg")
RESNET_FILES = ("model.safetensors", "config.json")
SAMPLES = ("photo", "sentences", "inputs", "prompt")
"""The keys that say what a model is run on."""
_SOURCES = {"huggingface": ("revision", "files"), "url": ("sha256",), "path": ()}
_SOURCE_KEYS = (*_SOURCES, "revision", "files", "sha256", "deps", "data")
_TOLERANCE = 1e-4


class Model(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """An entry of `models`. In a `SizedModel`, each of its `dimensions` has one size."""

    id: Id | None = None
    path: FileName | None = None
    data: tuple[Text, ...] = ()
    deps: tuple[Text, ...] = ()
    url: Url | None = None
    sha256: Sha256 | None = None
    huggingface: Repository | None = None
    revision: Revision | None = None
    files: dict[FileName, Sha256] = {}
    format: Name = "onnx"
    function: Annotated[str, matching(r"[\w.$-]+", "a function's name")] = "main"
    image: Name | None = None
    trust_remote_code: bool = False
    allow_pickle: bool = False
    external_weights: bool = False
    reference: Name | None = None
    precision: Literal["fp16", "int8", "int8-static"] | None = None
    targets: tuple[Name, ...] | None = None
    on_request: tuple[Name, ...] = ()
    batches: tuple[Count, ...] | None = None
    dimensions: dict[Text, _Length | tuple[_Length, ...]] = {}
    dynamic: bool = False
    photo: Text | tuple[Text, ...] | None = None
    preprocessor: FileName | None = None
    shows: tuple[Text, ...] = ()
    sentences: tuple[Text, ...] = ()
    tokenizer: FileName | None = None
    prompt: Text | None = None
    new_tokens: Count = 32
    inputs: tuple[_Input | tuple[_Input, ...], ...] = ()
    outputs: tuple[_Array, ...] = ()
    verify: bool = True
    tolerance: float = _TOLERANCE
    min_cosine: float | None = None
    max_error: float | None = None
    top_k: Count | None = None
    min_agreement: float | None = None

    def __post_init__(self) -> None:
        self._check_sizes()
        self._check_measures()
        if self.precision:
            if not self.reference:
                raise ValueError('"precision" derives a model from another. Name that one as "reference".')
            self._refuse((*_SOURCE_KEYS, "external_weights", "dynamic"), "it is derived from its reference")
        elif self.format in GENERATED:
            self._refuse((*_SOURCE_KEYS, *SAMPLES, "shows", "outputs"), f"a {self.format} is generated, with its input")
        else:
            self._check_source()
        self._check_sample()
        if self.format in MLIR:
            keys = ("dimensions", "dynamic", "external_weights", "photo", "sentences", "prompt")
            self._refuse(keys, "MLIR is compiled as it is")
            if len(self.sizes) > 1:
                raise ValueError('MLIR is compiled as it is, so "batches" can hold only the one size that it has.')

    @property
    def sizes(self) -> tuple[int, ...]:
        """Its batch sizes."""
        return self.batches or (1,)

    @property
    def verified(self) -> bool:
        """Whether there is an output to compare with."""
        return self.verify and (self.format not in MLIR or bool(self.outputs or self.reference))

    @property
    def has_tolerance(self) -> bool:
        """Whether the entry gives one. A number that was read is another object than the default, even if equal."""
        return self.tolerance is not _TOLERANCE

    @property
    def measures_accuracy(self) -> bool:
        """Whether its output may differ from the expected one, by an amount that is reported."""
        return bool(self.reference or self.min_cosine or self.max_error or self.top_k or self.min_agreement)

    @property
    def photos(self) -> tuple[str, ...]:
        """`photo`, as a list."""
        return (self.photo,) if isinstance(self.photo, str) else self.photo or ()

    @property
    def input_lists(self) -> list[tuple[str, ...]]:
        """`inputs`, as a list for each inference."""
        flat = tuple(one for one in self.inputs if isinstance(one, str))
        return [flat] if flat else [one for one in self.inputs if not isinstance(one, str)]

    @property
    def sources(self) -> tuple[str, ...]:
        """The downloads that the graph is made from."""
        if self.url:
            return ("model.mlir" if self.format in MLIR else f"model.{self.format}",)
        if self.format == "resnet":
            return RESNET_FILES
        suffixes = (".mlir", ".mlirbc") if self.format in MLIR else (".onnx",) if self.format == "onnx" else ("",)
        return tuple(name for name in self.files if name.endswith(suffixes))

    @property
    def suffix(self) -> str:
        """That of its `path` or `url`."""
        return posixpath.splitext(self.path or (self.url or "").partition("?")[0])[1]

    def _refuse(self, keys: tuple[str, ...], why: str) -> None:
        if given := next((key for key in keys if getattr(self, key)), None):
            raise ValueError(f'{why}, so it takes no "{given}".')

    def _check_sizes(self) -> None:
        for key, sizes in {"batches": self.batches, **self.dimensions}.items():
            if isinstance(sizes, tuple) and not 0 < len(sizes) == len(set(sizes)):
                raise ValueError(f'"{key}" is empty.' if not sizes else f'"{key}" has a size twice.')

    def _check_measures(self) -> None:
        if not 0 <= self.tolerance < 1:
            raise ValueError('"tolerance" is a share of the largest output, so it must be from 0 to below 1.')
        for key in ("min_cosine", "max_error", "min_agreement"):
            if (least := getattr(self, key)) is not None and not 0 < least <= 1:
                raise ValueError(f'"{key}" must be above 0, and at most 1.')
        if self.reference:
            self._refuse(("outputs",), "it is compared with its reference")

    def _check_source(self) -> None:
        given = [key for key in _SOURCES if getattr(self, key)]
        if len(given) != 1:
            generated = f' Only the formats {" and ".join(GENERATED)} need none, and not "{self.format}".' * (not given)
            raise ValueError(f'give one of "path", "url" and "huggingface", to say where it comes from.{generated}')
        for source, keys in _SOURCES.items():
            for key in keys:
                if bool(getattr(self, key)) != (source in given):
                    raise ValueError(f'it needs the key "{key}".' if source in given else f'"{key}" needs "{source}".')
        if self.deps and not self.path:
            raise ValueError('"deps" names the tasks that write its "path", but there is no "path".')
        if self.suffix in (".mlir", ".mlirbc") and self.format not in MLIR:
            raise ValueError('an MLIR file needs "format: stablehlo" or "format: linalg".')
        if not self.huggingface and self.format == "resnet":
            raise ValueError('a resnet is made from the files of "huggingface".')
        if self.huggingface and self.format in ("onnx", *MLIR) and len(self.sources) != 1:
            raise ValueError(f'"files" must hold exactly one {".mlir" if self.format in MLIR else ".onnx"} file.')
        if self.huggingface and (absent := [name for name in self.sources if name not in self.files]):
            raise ValueError(f'"files" must also pin {absent[0]}.')

    def _check_sample(self) -> None:
        if sum(bool(getattr(self, key)) for key in SAMPLES) > 1:
            raise ValueError('give only one of "photo", "sentences", "prompt" and "inputs", as what it is run on.')
        if len({isinstance(one, str) for one in self.inputs}) > 1:
            raise ValueError('"inputs" is a list of files, or a list of such lists, but not a mix.')
        if self.shows and not self.photo:
            raise ValueError('"shows" says what is in the photo, but there is no "photo".')
        if self.outputs and not (self.inputs and all(str(text).endswith(".npy") for text in self.inputs)):
            raise ValueError('"outputs" needs the .npy files that they are the result of, as one list of "inputs".')
        if self.inputs and len(self.sizes) > 1:
            raise ValueError('"inputs" have one shape, so "batches" can hold only one size.')
        if self.prompt:
            self._refuse(
                ("dimensions", "external_weights", "min_cosine", "max_error", "top_k"), 'it generates from a "prompt"'
            )
            if self.new_tokens < 2:
                raise ValueError('"new_tokens" must be at least 2: one from the prefill, and one that is decoded.')
            if self.sizes != (1,):
                raise ValueError('it generates from one "prompt", so its batch size is 1.')
        if self.reference:
            return  # Its inputs are made with the reference's files.
        if (self.sentences or self.prompt) and not (self.tokenizer or "tokenizer.json" in self.files):
            raise ValueError('"files" must also pin tokenizer.json, or "tokenizer" name such a file in the workspace.')
        if self.shows and "config.json" not in self.files:
            raise ValueError('"files" must also pin config.json, from "huggingface". It names the classes.')
