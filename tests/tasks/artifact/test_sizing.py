import json

import pytest

from crossrig import UsageError
from crossrig.graph.workspace import Workspace
from crossrig.plugins.loading import load_plugins
from crossrig_tasks.benchmark.measure.measurement import measurement_of

TEXT = {"path": "m.onnx", "tokenizer": "t.json", "sentences": ["one"], "dimensions": {"length": 8}}
HUB = {"huggingface": "a/b", "revision": "1" * 40}
MEASURED, USUAL = {"--measure", "--min-agreement=0.7"}, {"--min-cosine=0.95", "--max-error=0.32"}
ANY = "0" * 64
RUNTIMES = {name: {"toolchain": name} for name in ("iree", "onnxruntime", "openvino", "litert")}


@pytest.fixture
def plan(rig):
    def make(models, **sections):
        registry = json.dumps({"version": 1, "targets": ["x86"], "models": models, **sections}, indent=1)
        rig.write({"registry.yaml": registry, **dict.fromkeys(["m.onnx", "q.onnx", "m.tflite", "t.json", "m.py"], "")})
        return Workspace(rig.root, load_plugins()).plan.tasks

    return make


def benchmarks(tasks):
    return {
        label[len("//models:") : -len("@x86")]: task
        for label, task in tasks.items()
        if not task.manual and task.kind == "benchmark"
    }


def test_lists_of_sizes_and_threads_give_a_benchmark_and_an_id_for_each(plan):
    model = TEXT | {"dimensions": {"length": [32, 128], "past": 0}}
    tasks = plan({"m": model}, run_configs={"default": {"threads": [1, 2]}})
    found = benchmarks(tasks)
    assert set(found) == {f"m-b1-length-{size}+default,threads-{count}" for size in (32, 128) for count in (1, 2)}
    assert len({measurement_of(task).id for task in found.values()}) == 4
    assert {"--dimension=length=32", "--dimension=past=0"} <= {*tasks["//models:m-b1-length-32-onnx"].run}
    assert "--threads=2" in found["m-b1-length-32+default,threads-2"].run


def test_a_group_that_names_a_batch_size_holds_all_its_shapes(plan):
    model = TEXT | {"dimensions": {"length": [4, 8]}, "batches": [1, 2]}
    tasks = plan({"m": model}, groups={"small": ["*-b1"]}, suites={"s": {"groups": ["small"]}})
    assert set(benchmarks(tasks)) == {"m-b1-length-4+default", "m-b1-length-8+default"}


def test_each_model_goes_to_the_runtimes_that_read_it(plan):
    models = {
        "o": {"path": "m.onnx"},
        "t": {"path": "m.tflite", "format": "tflite"},
        "p": {"path": "m.py", "format": "torch"},
    }
    for_onnx = {f"{name}-b1+{runtime}" for name in "op" for runtime in ("iree", "onnxruntime", "openvino")}
    for_tflite = {f"t-b1+{runtime}" for runtime in ("iree", "openvino", "litert")}
    assert set(benchmarks(plan(models, compile_configs=RUNTIMES))) == for_onnx | for_tflite


def test_a_runtimes_environment_is_needed_only_by_the_models_that_it_runs(plan):
    tasks = plan({"o": {"path": "m.onnx"}}, compile_configs={name: RUNTIMES[name] for name in ("iree", "litert")})
    assert {task.image for task in tasks.values()} == {None, "iree", "iree-runtime"}


def test_a_model_takes_its_sizes_and_several_inputs_from_its_reference(plan):
    tasks = plan({"m": TEXT | {"batches": [2]}, "q": {"path": "q.onnx", "reference": "m"}})
    assert "//models:m-b2-reference" in tasks["//models:q-b2-reference"].deps
    assert sum(word.startswith("--sentence=") for word in tasks["//models:m-b2-reference"].run) == 4
    assert sum("outputs" in label for label in tasks["//models:q-b2-verify+default@x86"].deps) == 2


def test_a_model_with_inputs_of_its_own_gets_its_own_run_of_the_reference(plan):
    own = {"reference": "m", "precision": "int8", "sentences": ["a", "b"], "dimensions": {"length": 4}}
    tasks = plan({"m": TEXT, "q": own})
    assert tasks["//models:q-b1-onnx"].deps == ("//models:m-b1-for-q-onnx",)
    assert {"--sentence=b", "--dimension=length=4"} <= {*tasks["//models:m-b1-for-q-reference"].run}


@pytest.mark.parametrize(
    ("keys", "limits"),
    [
        ({}, {"--tolerance=0.0001"}),
        ({"tolerance": 0.05}, {"--tolerance=0.05"}),
        ({"reference": "m"}, MEASURED | USUAL | {"--classifier-top-k=5"}),
        ({"reference": "m", "tolerance": 0.0001}, MEASURED | {"--tolerance=0.0001"}),
        ({"min_cosine": 0.999}, MEASURED | {"--min-cosine=0.999", "--max-error=0.1"}),
        ({"reference": "m", "top_k": 3}, MEASURED | USUAL | {"--top-k=3"}),
    ],
)
def test_the_looser_measures_apply_only_with_a_reference_or_when_asked_for(plan, keys, limits):
    verify = plan({"m": TEXT, "q": TEXT | keys})["//models:q-b1-verify+default@x86"]
    others = ("--name", "--outputs", "--reference", "--against", "--claim", "--accuracy")
    assert {word for word in verify.run if word.startswith("--") and not word.startswith(others)} == limits


def test_a_references_outputs_are_not_used_for_other_inputs(plan, rig):
    rig.write(dict.fromkeys(["x.npy", "y.npy", "other.npy"], ""))
    given = {"path": "m.onnx", "inputs": ["x.npy"], "outputs": ["y.npy"]}
    tasks = plan({"m": given, "q": {"path": "q.onnx", "reference": "m", "inputs": ["other.npy"]}})
    command = tasks["//models:m-b1-for-q-reference"].run
    assert "--run" in command and "--expected=y.npy" not in command


def test_a_models_inputs_do_not_go_by_the_end_of_its_name(plan, rig):
    rig.write({"qwen2.5/config.json": "{}", "old.bin": ""})
    models = {"q": {"path": "qwen2.5", "format": "torch"}, "o": {"path": "old.bin"}}
    tasks = plan(models | {"p": {"path": "m.py", "format": "torch"}})
    assert [tasks[f"//models:{name}-b1-onnx"].inputs for name in "qop"] == [
        ("//qwen2.5/**",),
        ("//old.bin*",),
        ("//m.py*", "//*.py"),
    ]


def test_a_config_that_a_runtime_cannot_honour_is_named(plan):
    flagged = {"fast": {"flags": ["--x"]}}
    found = benchmarks(plan({"m": TEXT}, compile_configs=RUNTIMES, run_configs=flagged))
    assert set(found) == {"m-b1+iree,fast"}
    reason = 'onnxruntime cannot honour the "flags" of the run config "fast".'
    assert reason in measurement_of(found["m-b1+iree,fast"]).inference.left_out
    with pytest.raises(UsageError, match=reason):
        plan({"m": TEXT}, compile_configs={"o": RUNTIMES["onnxruntime"]}, run_configs=flagged)
    with pytest.raises(UsageError, match='"iree" takes no providers'):
        plan({"m": TEXT}, compile_configs={"i": {"providers": ["CPUExecutionProvider"]}})


def test_a_provider_for_cuda_is_for_that_target_alone(plan):
    configs = {"gpu": {"toolchain": "onnxruntime", "providers": ["CUDAExecutionProvider"]}}
    tasks = plan({"m": TEXT}, compile_configs=configs, targets=["x86", "cuda"])
    assert {label: task.image for label, task in tasks.items() if task.kind == "benchmark"} == {
        "//models:m-b1+gpu@cuda": "onnxruntime-gpu"
    }


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ({"path": "m.tflite"}, 'needs "format: tflite"'),
        ({"path": "m.onnx", "format": "tflit"}, 'Did you mean "tflite"?'),
        ({"format": "Convnet"}, 'Only the formats convnet and matmul need none, and not "Convnet"'),
        ({"path": "q.onnx", "reference": "n"}, 'there is no model "n"'),
        ({"path": "q.onnx", "reference": "q"}, "has a reference itself"),
        ({"precision": "int8"}, 'Name that one as "reference"'),
        ({"precision": "int8", "reference": "m", "path": "q.onnx"}, 'takes no "path"'),
        ({"precision": "int8", "reference": "t"}, "derives a model from ONNX"),
        ({"path": "q.onnx", "reference": "t", "sentences": ["a"]}, 'its reference "t" cannot take its inputs'),
        (TEXT | {"dimensions": {"length": [4, 4]}}, "has a size twice"),
        (TEXT | {"dimensions": {"length": -1}}, "from 0 up"),
        (TEXT | {"dimensions": {name: list(range(40)) for name in "abcdef"}}, "limit of 1000"),
        (TEXT | {"min_cosine": 2}, "at most 1"),
        ({"path": "m.onnx", "prompt": "a"}, "tokenizer"),
        ({"path": "m.onnx", "function": "f"}, '"function" is not for'),
        ({"path": "m.onnx", "inputs": ["a.npy", ["b.npy"]]}, "not a mix"),
        (HUB | {"format": "torch", "files": {"config.json": ANY, "pytorch_model.bin": ANY}}, '"allow_pickle: true"'),
    ],
)
def test_a_fault_in_an_entry_is_named(plan, entry, expected):
    with pytest.raises(UsageError, match=r"^registry\.yaml:\d+: ") as caught:
        plan({"m": TEXT, "t": {"path": "m.tflite", "format": "tflite"}, "q": entry})
    assert expected in str(caught.value)
