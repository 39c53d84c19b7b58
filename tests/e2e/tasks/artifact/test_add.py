"""`crossrig models add`, from each kind of source."""

import hashlib
import shutil

import pytest
import yaml


def entry(rig, name):
    return yaml.safe_load(rig.read("registry.yaml"))["models"][name]


def test_two_commands_take_a_model_on_the_hub_to_a_verified_time(rig, hub):
    (rig.root / "registry.yaml").unlink(missing_ok=True)
    next_step = rig("models", "add", "tiny/text").stdout.partition("Next: crossrig ")[2].split()
    files = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in (hub.folder / "tiny/text").iterdir()}
    added = entry(rig, "text")
    assert (added["revision"], added["files"], added["dimensions"]) == ("1" * 40, files, {"length": 128})
    rig.write(
        {"registry.yaml": rig.read("registry.yaml").replace("{inferences", "{runs: 1, min_time: 1ms, inferences")}
    )
    said = rig(*next_step).stdout
    assert "Verified: text-b1 agrees with the same model in onnxruntime." in said
    assert ["model", "iree", "onnxruntime", "openvino"] in map(str.split, said.splitlines())


def test_a_file_elsewhere_is_copied_in_with_its_tokenizer_and_an_address_is_pinned(rig, hub):
    mine = "version: 1 # Mine.\nmodels:\n  net: {format: convnet, dimensions: {size: 8}}\n"
    rig.write({"registry.yaml": mine})
    source = shutil.copytree(hub.folder / "tiny/text", rig.outside / "words") / "model.onnx"
    rig("models", "add", str(source))
    assert (entry(rig, "words")["path"], entry(rig, "words")["tokenizer"]) == (
        "models/words/model.onnx",
        "models/words/tokenizer.json",
    )
    rig("models", "add", f"{hub.address}/tiny/text/model.onnx", "--reference=words")
    assert entry(rig, "text")["sha256"] == hashlib.sha256(source.read_bytes()).hexdigest()
    assert rig.read("registry.yaml").startswith(mine) and "compile_configs" not in rig.read("registry.yaml")
    rig("run", "//models:text-b1-reference")


def test_an_exported_folder_is_added_with_its_weights(rig, hub, maker):
    rig("models", "add", str(maker.root / "exported"))
    assert entry(rig, "exported")["data"] == ["models/exported/weights.bin"]
    assert "warning" not in rig("run", "//models:exported-b1-onnx").stdout


@pytest.mark.parametrize(
    ("source", "status", "expected"),
    [
        ("tiny/absent", 1, "there is no such model"),
        ("tiny/gated", 1, "it is gated"),
        ("page.onnx", 1, "It looks like a web page"),
        ("pgae.onnx", 2, 'Did you mean "page.onnx"?'),
        ("weights.pt", 2, "weights alone are no model"),
        (".", 2, "This entry was not added"),
        ("notes.txt", 2, "Pass --format"),
    ],
)
def test_a_source_that_is_no_model_says_why_and_nothing_is_added(rig, hub, source, status, expected):
    rig.write({"registry.yaml": "version: 1\n", "page.onnx": "<!doctype html>", "weights.pt": "", "notes.txt": ""})
    rig.write({"config.json": "{}"})
    result = rig("models", "add", source, status=status)
    assert expected in result.stdout + result.stderr
    assert rig.read("registry.yaml") == "version: 1\n"
