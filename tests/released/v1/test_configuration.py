"""Each key of `registry.yaml` and `tasks.yaml`, and each word that one offers. A later release may add to both."""

import json
import shutil
from pathlib import Path

import pytest

KINDS = "build test artifact benchmark training"
EFFORT = "runs repetitions min_time timeout"
# In a place, `*` is any name and `[]` is an item of a list.
TASK_KEYS = """
    run uses description kind targets image inputs data outputs overwrite_tracked deps export env pass_env unkeyed_env
    secret_env tools timeout cpus shards retries memory gpus device_files exclusive network on_device cache manual
    scratch checkpoint caches matrix
    format runs verify id
    test include_labels exclude_labels source preset build_type define build install test_args
    patterns flags startup_flags
    python lock extras groups args
    session noxfile
"""
TASK_WORDS = {
    "uses": "benchmark cmake bazel pytest python nox",
    "kind": KINDS,
    "format": "time google-benchmark pytest-benchmark hyperfine",
    "gpus": "all",
}
KEYS = {
    "tasks": {"": "tasks", "tasks *": TASK_KEYS, "tasks * matrix * *": TASK_KEYS},
    "registry": {
        "": """
            version targets ignore presets templates ci fused_convolutions models groups toolchains compile_configs
            run_configs suites measuring devices prebuilt target_options thresholds history sgd live_ranges
        """,
        "presets *": "description tasks",
        "templates *": "packages tasks",
        "templates * tasks *": TASK_KEYS,
        "ci": "jobs presets runners shards ignore affected",
        "ci jobs *": "stage tasks kinds targets devices presets pull_requests paths external",
        "fused_convolutions": "shapes gpu random_kernels",
        "fused_convolutions shapes *": "size channels outputs kernel stride dilation padding",
        "models *": """
            id path deps url sha256 huggingface revision files format function external_weights targets on_request
            batches dimensions photo shows sentences inputs outputs verify tolerance
        """,
        "toolchains *": "release folder task on_host",
        "compile_configs *": "toolchain flags inputs targets id ids",
        "run_configs *": "driver threads flags id",
        "suites *": "targets groups compile_configs run_configs devices manual presets statistics traces measuring",
        "suites * measuring": EFFORT,
        "measuring": EFFORT,
        "devices *": """
            targets id manual experimental part_of expect target_cpu adb ssh ssh_options emulator arch gpu
            gpu_architecture iree_tools cores pin_frequencies max_temperature cooling_time patience folder
        """,
        "devices * expect": "cpu features cpus gpu phone",
        "target_options *": "toolchain_file emulator bazel_flags include_labels exclude_labels",
        "thresholds []": "limit benchmarks devices metric",
        "history": "store commit_url",
        "sgd": "problems optimizers steps learning_rate tolerance compile_config",
        "live_ranges": "projects clang llc model training resume_from",
        "live_ranges projects *": "split pypi url sha256 compile_commands folder files flags headers deps",
        "live_ranges model": "opcode_width layers heads key_size feed_forward embedding head_width dropout",
        "live_ranges training": "seed steps batch learning_rate weight_decay masking weights checkpoint_every",
        "live_ranges training weights": "opcode features spill",
    },
}
WORDS = {
    "tasks": {f"tasks * {key}": words for key, words in TASK_WORDS.items()},
    "registry": {
        **{f"templates * tasks * {key}": words for key, words in TASK_WORDS.items()},
        "ci jobs * kinds []": KINDS,
        "models * format": "onnx stablehlo linalg resnet convnet matmul",
        "run_configs * driver": "local-task local-sync vulkan cuda",
        "thresholds [] metric": "time file_bytes dispatch_bytes constant_bytes vm_bytes dispatch_count",
        "sgd problems []": "regression spiral",
        "sgd optimizers []": "sgd momentum adam",
        "live_ranges projects * split": "train validation test",
    },
}


def branches(schema, node):
    """A node, and all that it refers to or chooses among, so that it does not matter how a schema is laid out."""
    if not isinstance(node, dict):
        return
    yield node
    if "$ref" in node:
        referred = schema
        for name in node["$ref"].split("/")[1:]:
            referred = referred[name]
        yield from branches(schema, referred)
    alternatives = [one for key in ("anyOf", "oneOf", "allOf") for one in node.get(key, ())]
    for inner in (*alternatives, node.get("then"), node.get("else")):
        yield from branches(schema, inner)


def children(node, step):
    if step == "*":
        return [node.get("additionalProperties"), *node.get("patternProperties", {}).values()]
    return [node.get("items") if step == "[]" else node.get("properties", {}).get(step)]


def nodes_at(schema, place):
    nodes = list(branches(schema, schema))
    for step in place.split():
        nodes = [found for node in nodes for child in children(node, step) for found in branches(schema, child)]
    return nodes


def offers(node, word):
    """It names the word, or takes any text."""
    if "enum" in node or "const" in node:
        return word in node.get("enum", [node.get("const")])
    return "string" in node.get("type", ())


@pytest.mark.parametrize("file", KEYS)
def test_the_schema_has_each_key_and_word(rig, file):
    schema, lost = json.loads(rig("schema", file).stdout), []
    for place, keys in KEYS[file].items():
        known = {key for node in nodes_at(schema, place) for key in node.get("properties", ())}
        lost += [f"{place}: {key}" for key in keys.split() if key not in known]
    for place, words in WORDS[file].items():
        nodes = nodes_at(schema, place)
        lost += [f"{place}: {word}" for word in words.split() if not any(offers(node, word) for node in nodes)]
    assert lost == []


def test_a_workspace_that_uses_each_key_gives_the_tasks_that_it_gave(rig):
    folder = Path(__file__).with_name("configured")
    shutil.copytree(folder, rig.root, dirs_exist_ok=True, copy_function=shutil.copyfile)
    listed = {task["label"] for task in json.loads(rig("list", "--json").stdout)}
    assert listed >= set((folder / "labels.txt").read_text().split())
    assert [label for label in listed if label.startswith(("//ignored:", "//own:lint", "//plain:every"))] == []
    wheel, *_ = json.loads(rig("list", "//project:python-wheel", "--json").stdout)
    assert "//plain:tool" in wheel["deps"]


@pytest.mark.parametrize(
    ("file", "text", "line", "suggestion"),
    [
        ("lib/tasks.yaml", "tasks:\n  t:\n    ouputs: [a]\n", 3, "outputs"),
        ("lib/tasks.yaml", "tasks:\n  t:\n    kind: tset\n", 3, "test"),
        ("lib/tasks.yaml", "tasks:\n  t:\n    uses: cmaek\n", 3, "cmake"),
        ("lib/tasks.yaml", "tasks:\n  build: {run: ls}\n  t:\n    deps: [':biuld']\n", 4, ":build"),
        ("registry.yaml", "version: 1\ntargets: [rsicv]\n", 2, "riscv"),
        ("registry.yaml", "version: 1\nmeasuring:\n  repetitoins: 1\n", 3, "repetitions"),
    ],
)
def test_a_misspelling_is_refused_with_its_file_its_line_and_a_suggestion(rig, file, text, line, suggestion):
    rig.write({file: text})
    said = rig("list", status=2).stderr
    assert f"{file}:{line}" in said and suggestion in said
