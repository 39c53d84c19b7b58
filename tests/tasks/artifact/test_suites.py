"""What the shipped registry plans, and what edits of it do."""

import json

import pytest
import yaml

from checkout import ROOT
from crossrig import UsageError
from crossrig.graph.selection import select
from crossrig.graph.workspace import Workspace
from crossrig.plugins.loading import load_plugins
from crossrig_tasks.benchmark.measure.measurement import measurement_of

OURS = (ROOT / "registry.yaml").read_text()
BATCHES = (1, 8, 64, 128, 256)


def benchmarks(rig, text=OURS, **selectors):
    """The measurements that are selected, by name."""
    rig.write({"registry.yaml": text})
    selection = select(Workspace(rig.root, load_plugins()), ["//..."], kinds=["benchmark"], **selectors)
    return {found.name: found for found in (measurement_of(selection.tasks[label]) for label in selection.chosen)}


def edited(old, new):
    assert old in OURS
    return OURS.replace(old, new)


def test_ids_are_those_of_irees_suite(rig):
    registry = yaml.safe_load(OURS)
    model = {"id": "9a5a8b8c-6e7a-4b51-bb4f-84e738957238", "path": "r.mlir", "format": "stablehlo", "batches": [64]}
    registry["models"]["tf"] = model
    registry["groups"]["cpu"].append("tf")
    rig.write({"r.mlir": ""})
    found = benchmarks(rig, json.dumps(registry), devices=["c2-standard-60"], presets=["threads"])
    measurement = found["tf-b64+default,cascadelake,8-threads,c2-standard-60@x86"]
    assert measurement.module.id == "3407fbbc5cb24c7ef432987ec1af9b01dc3626dbe40278bda37c3b3d7c5ac000"
    assert measurement.id == "15a1d002a84baf1785097d18025a87276572f647baae164a865b166e72dcab7f"


def test_new_names_and_flags_keep_every_id(rig):
    def ids(text, device):
        found = benchmarks(rig, text, presets=["x86", "threads"], devices=["local", device])
        return {name: measurement.id for name, measurement in found.items()}

    before, text = ids(OURS, "c2-standard-16"), edited("opt-level=O3", "opt-level=O1").replace("[tuned]", "[quick]")
    for old, new in {"minilm": "bert", "tuned": "quick", "1-thread": "alone", "c2-standard-16": "cloud"}.items():
        text = text.replace(f"\n  {old}:", f"\n  {new}:")
    after = ids(text.replace(" 1-thread,", " alone,"), "cloud")
    assert (
        after["bert-b1+quick,cascadelake,alone,cloud@x86"]
        == (before["minilm-b1+tuned,cascadelake,1-thread,c2-standard-16@x86"])
    )
    assert sorted(after.values()) == sorted(set(before.values()))


def test_the_main_job_is_the_two_real_models_on_this_machine(rig):
    assert set(benchmarks(rig, targets=["x86"])) == {
        f"{model}-b1+{config}@x86" for model in ("resnet50", "minilm") for config in ("default", "tuned", "onnxruntime")
    }


def test_large_batches_are_selected_only_by_their_presets(rig):
    assert {found.items for found in benchmarks(rig).values() if found.model} == {1}
    assert set(benchmarks(rig, presets=["x86-large"])) == {f"resnet50-b{size}+tuned@x86" for size in BATCHES}
    assert set(benchmarks(rig, presets=["cuda-large"])) == {f"resnet50-b{size}+default@cuda" for size in BATCHES}
    for kind in ("artifact", "test"):
        assert not [
            name for name in select(Workspace(rig.root, load_plugins()), ["//..."], kinds=[kind]).tasks if "-b8" in name
        ]


def test_one_entry_gives_a_device_every_suite_of_its_kind(rig):
    text = edited("\ndevices:\n", "\ndevices:\n  new: {targets: [x86], ssh: new, target_cpu: cascadelake}\n")
    presets = ["x86", "threads", "x86-large"]
    new, old = (benchmarks(rig, text, presets=presets, devices=[name]) for name in ("new", "c2-standard-16"))
    assert "resnet50-b256+tuned,cascadelake,new@x86" in new
    assert {name.replace(",new", ",c2-standard-16") for name in new} == {
        name for name in old if "onnxruntime" not in name
    }


def test_a_phone_is_selected_whole_or_by_its_parts(rig):
    whole = benchmarks(rig, devices=["pixel-6-pro"], names=["minilm"])
    assert sorted(name.rpartition("pro-")[2] for name in whole) == ["big@android", "gpu@mali", "little@android"]
    assert len(benchmarks(rig, devices=["pixel-6-pro-big"], names=["mini*android"])) == 1


@pytest.mark.parametrize(
    ("selectors", "expected"),
    [
        ({"presets": ["x86-larg"]}, 'no preset "x86-larg".\nDid you mean "x86-large"?'),
        ({"devices": ["c2-standard-61"]}, 'Did you mean "c2-standard-6'),
        ({"names": ["resnet5O"]}, 'Did you mean "resnet50-b1"?'),
        ({"presets": ["cuda-large"], "targets": ["x86"]}, "selects no task"),
    ],
)
def test_selecting_nothing_is_an_error(rig, selectors, expected):
    with pytest.raises(UsageError) as caught:
        benchmarks(rig, **selectors)
    assert expected in str(caught.value)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("large: [resnet50]", "large: [resnet5]", 'Did you mean "resnet50"?'),
        ("large: [resnet50]", "large: [resnet50, '!*']", "holds no model"),
        ("groups: [large]", "groups: [lage]", 'Did you mean "large"?'),
        ("presets: [x86-large]", "presets: [x86-lrge]", 'Did you mean "x86-large"?'),
        ("compile_configs: [tuned]", "compile_configs: [tunde]", 'Did you mean "tuned"?'),
        ("[sync, 1-thread", "[snyc, 1-thread", 'Did you mean "sync"?'),
        ("groups: [large]", "devices: [c3-*]\n    groups: [large]", "matches no device"),
        ("id: minilm", "id: resnet50", "would share one history"),
        ("id: tuned", "id: default", "would share one history"),
        ("id: tesla-t4", "id: local", "would share one history"),
        ("cuda/sm_80: 0", "cuda/sm80: 0", 'Did you mean "cuda/sm_80"?'),
        ("driver: local-sync}", "driver: local-sync, threads: 2}", "no threads to choose"),
    ],
)
def test_a_fault_in_a_suite_is_named_with_its_line(rig, old, new, expected):
    with pytest.raises(UsageError) as caught:
        benchmarks(rig, text := edited(old, new))
    line = text[: text.index(new, OURS.index(old))].count("\n") + 1
    assert str(caught.value).startswith(f"registry.yaml:{line}: ")
    assert expected in str(caught.value)


def test_instructions_are_counted_for_models_on_this_cpu_and_under_qemu(rig):
    rig.write({"registry.yaml": OURS + "measuring: {record: [instructions]}\n"})
    tasks = Workspace(rig.root, load_plugins()).plan.tasks
    counted = {measurement_of(task).counts for task in tasks.values() if task.kind == "benchmark"} - {None}
    assert counted <= tasks.keys() and all(measurement_of(tasks[label]).runs for label in counted)
    assert {"android", "riscv"} < {tasks[label].target for label in counted} <= {"android", "riscv", "x86", "arm64"}
