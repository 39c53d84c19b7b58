import re
import shutil
from pathlib import Path

import pytest

from checkout import ROOT
from crossrig import UsageError
from crossrig.graph.workspace import Workspace
from crossrig.plugins.loading import load_plugins

OURS = ROOT / "registry.yaml"


@pytest.mark.parametrize(
    ("old", "new", "line_of", "expected"),
    [
        ("34c2154c194f829b11125337b98c8f5f9965ff19", "main", "revision: main", "since a branch can move"),
        ("9c6061af", "9c6061", "model.safetensors", "a SHA-256"),
        ("onnx/model.onnx", "../model.onnx", "../model.onnx", "a relative path"),
        ("photo: cat", "photo: cta", "photo: cta", 'Did you mean "cat"?'),
        ("photo: cat", "phto: cat", "phto", 'Did you mean "photo"?'),
        ("tokenizer.json", "vocab.txt", "id: minilm", "must also pin tokenizer.json"),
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
    modules = {name for name in task.program if not name.endswith(("__init__.py", "__main__.py"))}
    assert {Path(name).stem for name in modules} == {
        *("dispatch_times", "operations", "profiles", "latencies", "usage", "thread_states", "subprocesses"),
        *("run", "tracy", "iree_tools", "inputs", "sampling"),
        *("connect", "connection", "cooling", "remote", "remote_shell", "route"),
    }


def test_a_target_that_is_not_enabled_has_no_tasks(rig):
    rig.write({"registry.yaml": OURS.read_text() + "targets: [arm64]\n"})
    assert {task.target for task in Workspace(rig.root, load_plugins()).plan.tasks.values()} == {"host", "arm64"}


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("p: {targets: [andriod], adb: x}", 'Did you mean "android"?'),
        ("p: {targets: [android], ssh: box}", 'reached by "adb" or "emulator"'),
        ("p: {targets: [android]}", 'reached by "adb" or "emulator"'),
        ("p: {targets: [android], adb: x, ssh: y}", "at most one"),
        ("p: {targets: [x86], ssh: -oProxyCommand=x}", 'does not start with "-"'),
        ("p: {targets: [android], adb: x, cores: fast}", '"big", "little"'),
        ("p: {targets: [cuda], cores: big}", 'reached by "adb" or "ssh"'),
        ("p: {targets: [riscv], ssh: b, arch: rv46}", "an arch that riscv does not have"),
        ("pixel: {targets: [android], emulator: [qemu-aarch64]}", 'must start with "qemu-"'),
        ("local: {targets: [cuda], gpu: 0}", "already uses"),
        ("tuned: {targets: [cuda], gpu: 0}", "a compile config"),
        ("p: {targets: []}", "for no target"),
    ],
)
def test_a_fault_in_a_device_is_named_with_its_line(rig, entry, expected):
    rig.write({"registry.yaml": f"version: 1\ncompile_configs: {{tuned: {{}}}}\ndevices:\n  {entry}\n"})
    with pytest.raises(UsageError) as caught:
        Workspace(rig.root, load_plugins())
    assert str(caught.value).startswith("registry.yaml:4: ")
    assert expected in str(caught.value)


def test_the_devices_in_the_manual_get_tasks_that_depend_on_their_own(rig):
    devices = re.search(
        r"```yaml\n(.*?)```", OURS.with_name("docs").joinpath("guides/devices.md").read_text(), re.DOTALL
    )[1]
    tasks = """
        tasks:
          a: {run: a, kind: test, targets: [android, cuda]}
          b: {run: b, kind: test, targets: [android], deps: [':a']}
    """
    without_ids = re.sub(r"(?m)^    ids:\n(      .*\n)+", "", OURS.read_text())
    rig.write({"registry.yaml": re.sub(r"(?m)^devices:\n( .*\n)+", devices, without_ids), "tasks.yaml": tasks})
    plan = Workspace(rig.root, load_plugins()).plan
    assert {label: task.deps for label, task in plan.tasks.items() if label.startswith("//:")} == {
        **{f"//:a+{name}": () for name in ("qemu-aarch64@android", "pixel@android", "second-gpu@cuda", "gpu-box@cuda")},
        **{f"//:b+{name}@android": (f"//:a+{name}@android",) for name in ("qemu-aarch64", "pixel")},
    }
    assert "--flag=--iree-cuda-target=sm_86" in plan.tasks["//models:minilm-b1-module+default,sm_86@cuda"].run
    assert plan.tasks["//models:minilm-b1-module+default,rv64-vmfb@riscv"].outputs[0] == "module.vmfb"
    assert 'Did you mean "pixel"?' in rig("list", "--device", "pixle", status=2).stderr


def test_no_line_of_the_core_names_a_target():
    # Docker's and macOS's name for an architecture happens to be one too.
    names = "|".join(re.escape(name) for name in load_plugins().targets if name != "arm64")
    for path in OURS.with_name("src").rglob("*.py"):
        assert not re.findall(rf"(?i)\b(?:{names}|turing)\b(?!-64)", path.read_text()), path
