import shutil
from pathlib import Path

import pytest

from crossrig import UsageError
from crossrig.plugins.loading import load_plugins
from crossrig.workspace import Workspace

OURS = Path(__file__).parents[2] / "registry.yaml"


@pytest.mark.parametrize(
    ("old", "new", "line_of", "expected"),
    [
        ("34c2154c194f829b11125337b98c8f5f9965ff19", "main", "revision: main", "since a branch can move"),
        ("9c6061af", "9c6061", "model.safetensors", "a SHA-256"),
        ("onnx/model.onnx", "../model.onnx", "../model.onnx", "a relative path"),
        ("photo: cat", "photo: cta", "photo: cta", 'Did you mean "cat"?'),
        ("photo: cat", "phto: cat", "phto", 'Did you mean "photo"?'),
        ("tokenizer.json", "vocab.txt", "Xenova", "must also pin tokenizer.json"),
        ("toolchain: onnxruntime", "toolchain: onnxrt", "onnxrt", 'Did you mean "onnxruntime"?'),
        ("toolchain: onnxruntime", "toolchain: onnxruntime\n    flags: [-x]", "[-x]", "takes no flags"),
        ("--iree-opt-data-tiling", "--iree-llvmcpu-target-cpu=host", "cpu=host", "remove this flag"),
    ],
)
def test_a_fault_in_a_model_or_config_is_named_with_its_line(rig, old, new, line_of, expected):
    text = OURS.read_text().replace(old, new)
    rig.write({"registry.yaml": text})
    with pytest.raises(UsageError) as caught:
        Workspace(rig.root, load_plugins())
    line = text[: text.index(line_of)].count("\n") + 1
    assert str(caught.value).startswith(f"registry.yaml:{line}: ")
    assert expected in str(caught.value)


def test_a_task_carries_the_source_of_its_program_and_no_more(rig):
    shutil.copy(OURS, rig.root)
    task = Workspace(rig.root, load_plugins()).plan.tasks["//models:minilm-b1+tuned@x86"]
    assert {Path(name).stem for name in task.program} == {
        "__init__",
        "__main__",
        "iree_run",
        "iree_tools",
        "inputs",
        "sampling",
    }


def test_a_target_that_is_not_enabled_has_no_tasks(rig):
    rig.write({"registry.yaml": OURS.read_text() + "targets: [arm64]\n"})
    assert {task.target for task in Workspace(rig.root, load_plugins()).plan.tasks.values()} == {"host", "arm64"}
