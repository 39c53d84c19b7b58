import pytest
import yaml

from crossrig import UsageError
from crossrig_tasks.artifact.add.programs.file_choice import choose_files
from crossrig_tasks.artifact.add.proposal import Companions, for_graph, for_torch
from crossrig_tasks.artifact.add.registry_text import with_entry
from crossrig_tasks.artifact.add.sources import default_name
from crossrig_tasks.program_api import Tensor

FORMATS = {".onnx": "onnx", ".tflite": "tflite", ".safetensors": "torch", ".bin": "torch"}
ENTRY = {"path": "it's: {odd} #1.onnx", "revision": "1" * 40, "batches": [1], "dimensions": {"past + 1": 0}}


@pytest.mark.parametrize(
    "text",
    [
        "version: 1",
        "version: 1 # the last line\n",
        "version: 1\nmodels:\nsuites: {}\n",
        "version: 1\nmodels: {}\n",
        "version: 1\nmodels: # none yet\n",
        "version: 1\nmodels:\n    a: {path: a.onnx} # first\n\n# About groups.\ngroups: {}\n",
        "version: 1\nmodels:\n  a:\n    sentences:\n    - |\n      two\n      lines\ngroups: {}\n",
        "version: 1\nmodels:\n  a: &a\n    path: a.onnx\n  b:\n    <<: *a\n",
        "version: 1\nmodels:\n  a: &a\n    path: a.onnx\n  b: {}\n  c: *a\n",
        "version: 1\nmodels: {a: {path: a.onnx},}\n",
        '{\n  "version": 1,\n  "models": {"a": {"path": "ä.onnx"}}\n}\n',
        '{"version": 1}',
        "\ufeff---\r\nversion: 1\r\nmodels:\r\n  a:\r\n    path: a.onnx\r\n...\r\n",
    ],
)
def test_an_entry_is_one_insertion_at_the_end_of_its_section(text):
    edited = with_entry(text, "models", "new", ENTRY)
    before, after = yaml.safe_load(text), yaml.safe_load(edited)
    assert list(after["models"].items()) == [*(before.get("models") or {}).items(), ("new", ENTRY)]
    added = len(edited) - len(text)
    assert any(edited[:at] + edited[at + added :] == text for at in range(len(text) + 1))
    assert "\r" not in text or edited.count("\n") == edited.count("\r\n")


def test_a_comment_stays_above_the_section_that_it_is_about():
    edited = with_entry("models:\n  a: {}\n\n# About groups.\ngroups: {}\n", "models", "new", {"path": "x"})
    assert edited == "models:\n  a: {}\n  new: {path: x}\n\n# About groups.\ngroups: {}\n"


def test_a_registry_that_cannot_be_added_to_gets_the_lines_to_add():
    with pytest.raises(UsageError, match=r"Add this yourself:\n\nmodels:\n  new: {path: x}"):
        with_entry("groups: &none {}\nmodels: *none\n", "models", "new", {"path": "x"})


@pytest.mark.parametrize(
    ("names", "file", "expected"),
    [
        ("onnx/model.onnx onnx/model_int8.onnx model.safetensors config.json", None, "onnx/model.onnx config.json"),
        ("model.onnx b.onnx b.onnx_data b.onnx.json tokenizer.json", "b.onnx", "b.onnx b.onnx_data tokenizer.json"),
        ("64.tflite model.safetensors pytorch_model.bin config.json own.py", None, "model.safetensors config.json"),
        ("README.md net.tflite", None, "net.tflite"),
    ],
)
def test_the_files_of_one_model_are_chosen_from_a_repository(names, file, expected):
    assert choose_files(names.split(), FORMATS, file, pickles=False, code=False)[1] == expected.split()


def test_pickles_and_code_are_pinned_only_on_request():
    names = ["pytorch_model.bin", "config.json", "modeling.py"]
    assert choose_files(names, FORMATS, None, pickles=True, code=True) == ("torch", names)
    with pytest.raises(SystemExit, match="--allow-pickle"):
        choose_files(names, FORMATS, None, pickles=False, code=True)


def test_a_choice_between_graphs_is_left_to_the_user():
    with pytest.raises(SystemExit, match=r"--file:\n  a\.onnx\n  b\.onnx"):
        choose_files(["a.onnx", "b.onnx"], FORMATS, None, pickles=False, code=False)


@pytest.mark.parametrize(
    ("shapes", "dimensions", "sample"),
    [
        ({"input_ids": ["n", "seq"], "attention_mask": ["n", "seq"]}, {"seq": 128}, "sentences"),
        ({"x": ["n", "num_channels", "height", "width"]}, {"num_channels": 3, "height": 96, "width": 64}, "photo"),
        ({"x": [1, "x_1", "x_2", 3]}, {"x_1": 96, "x_2": 96}, "photo"),
        ({"input_values": ["n", "length"]}, {"length": 16_000}, None),
        ({"input_ids": ["n", "seq"], "past_key_values.0.key": ["n", 2, "past", 4]}, None, "prompt"),
    ],
)
def test_sizes_and_a_sample_are_proposed_from_a_graphs_inputs(shapes, dimensions, sample):
    beside = Companions({}, {"size": {"height": 96, "width": 64}}, has_tokenizer=True)
    entry = for_graph([Tensor(name, shape, "") for name, shape in shapes.items()], beside, is_reduced=False)
    assert entry.pop("dimensions", None) == dimensions
    assert entry.keys() - {"batches"} == {sample} - {None}


@pytest.mark.parametrize(
    ("config", "sample"),
    [({"architectures": ["GPT2LMHeadModel"]}, "prompt"), ({"pretrained_cfg": {}}, "photo"), ({}, "sentences")],
)
def test_a_sample_is_proposed_from_a_pytorch_models_config(config, sample):
    assert sample in for_torch(Companions(config, has_tokenizer=True))


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("timm/resnet18.a1_in1k", "resnet18-a1_in1k"),
        ("https://example.com/My%20Net/onnx/model.onnx?download=true", "my-net"),
        ("nets/Face.tflite", "face"),
    ],
)
def test_a_model_is_named_after_its_source(source, name):
    assert default_name(source, FORMATS) == name
