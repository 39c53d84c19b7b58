import json

import numpy as np
import pytest

from checkout import DATA
from crossrig import machine

NATIVE, FOREIGN = ("x86", "arm64") if machine.architecture() == "x86_64" else ("arm64", "x86")
RESULTS = "build/results/benchmark-results-local.json"
CONFIGS = {"default": {}, "tuned": {"flags": ["--iree-opt-level=O3"]}, "ort": {"toolchain": "onnxruntime"}}


def benchmark(rig, target=NATIVE, **options):
    return rig("run", "//...", "--kind", "benchmark", "--target", target, **options)


def results(rig):
    return {entry["name"].removesuffix(f"@{NATIVE}"): entry for entry in json.loads(rig.read(RESULTS))["benchmarks"]}


def test_a_second_run_only_measures_and_a_changed_flag_recompiles_only_its_module(rig, registry, hub):
    registry(configs=CONFIGS)
    assert "Verified: text-b1 agrees with the same model in onnxruntime." in benchmark(rig).stdout
    first = results(rig)
    assert list(first) == [f"text-b1+{name}" for name in CONFIGS]
    for entry in first.values():
        assert (entry["status"], entry["verified"], list(map(len, entry["runs_ns"]))) == ("ran", True, [2, 2])
        assert entry["peak_memory_bytes"] > 1e6
    assert list(first["text-b1+tuned"]["tools"]) == ["iree-base-compiler", "iree-base-runtime"]

    hub.requests.clear()
    assert benchmark(rig).having("ran") == {f"//models:text-b1+{name}@{NATIVE}" for name in CONFIGS}
    assert hub.requests == []
    assert results(rig)["text-b1+default"]["runs_ns"] != first["text-b1+default"]["runs_ns"]

    registry(configs=CONFIGS | {"tuned": {"flags": ["--iree-opt-level=O2"]}})
    again = rig("run", "//...", "--kind", "artifact", "--target", NATIVE)
    assert again.having("ran") == {f"//models:text-b1-module+tuned@{NATIVE}", f"//models:archive@{NATIVE}"}


def test_a_module_with_wrong_weights_fails_with_no_timing_and_the_others_are_timed(rig, registry):
    registry(configs={"wrong": {"toolchain": "wrong-weights"}, "default": {}})
    result = benchmark(rig, status=1, variables={"PYTHONPATH": str(DATA / "wrong_weights")})
    assert result.having("failed") == {f"//models:text-b1-verify+wrong@{NATIVE}"}
    assert "Output 0 disagrees with the same model in onnxruntime" in result.stdout
    wrong, right = results(rig).values()
    assert (wrong["status"], wrong["verified"], wrong["runs_ns"], wrong["median_ns"]) == ("failed", False, [], None)
    assert (right["status"], right["verified"]) == ("ran", True)


def test_a_classifier_must_name_what_is_in_the_photo(rig, registry):
    registry("resnet", batches=[2])
    assert 'sees "tabby" in the photo' in benchmark(rig).stdout
    entry = results(rig)["resnet-b2+default"]
    assert entry["items_per_second"] == pytest.approx(2e9 / entry["median_ns"])
    photos = np.load(rig.root / "build/models/resnet/b2/reference/input-0.npy")
    assert photos.shape == (2, 3, 32, 32)
    assert photos[0, 0].mean() > photos[0, 2].mean(), "a ginger cat is more red than blue"
    assert not np.array_equal(*photos)

    registry("resnet", batches=[2], shows=["pug"])
    assert 'sees "tabby, tabby cat" in the photo, which shows: pug' in benchmark(rig, status=1).stdout
    assert results(rig)["resnet-b2+default"]["runs_ns"] == []


def test_a_photo_of_the_users_own_is_an_input(rig, registry):
    path = "build/models/resnet/b1/reference/input-0.npy"
    for colour, expected in ((b"\xff\0\0", [2, -2, -2]), (b"\0\0\xff", [-2, -2, 2])):
        rig.write({"my [1].ppm": b"P6 1 1 255\n" + colour})
        registry("resnet", photo="my [1].ppm")
        rig("run", "//models:resnet-b1-reference")
        assert np.load(rig.root / path)[0, :, 5, 5].tolist() == expected


def test_sentences_are_tokenised_padded_and_repeated_to_fill_the_batch(rig, registry):
    registry(batches=[3])
    rig("run", "//models:text-b3-reference")
    tokens = np.load(rig.root / "build/models/text/b3/reference/input-0.npy")
    assert tokens.tolist() == [[1, 2, 3, 0, 0, 0], [3, 0, 0, 0, 0, 0], [1, 2, 3, 0, 0, 0]]


def test_the_other_architecture_compiles_skips_the_rest_and_keeps_earlier_results(rig, registry):
    registry()
    rig.write({RESULTS: "earlier"})
    result = benchmark(rig, FOREIGN)
    assert result.having("skipped") == {
        f"//models:text-b1{stage}+default@{FOREIGN}" for stage in ("-outputs", "-verify", "")
    }
    assert f"nox -s benchmark-{NATIVE}" in result.stdout
    module = (rig.root / f"build/models/text/b1/{FOREIGN}/default/module.vmfb").read_bytes()
    elf_machine = module[module.index(b"\x7fELF") + 18]
    assert elf_machine == {"x86": 62, "arm64": 183}[FOREIGN]
    assert rig.read(RESULTS) == "earlier"


@pytest.mark.parametrize(
    "flag", ["--iree-no-such-flag", "--iree-preprocessing-pass-pipeline=builtin.module(no-such-pass)"]
)
def test_a_flag_that_the_compiler_rejects_or_passes_over_fails(rig, registry, flag):
    registry(configs={"odd": {"flags": [flag]}})
    result = benchmark(rig, status=1)
    assert result.having("failed") == {f"//models:text-b1-module+odd@{NATIVE}"}
    assert result.stdout.count("no-such") > 1


def test_a_file_that_a_flag_names_is_keyed(rig, registry):
    registry(configs={"file": {"flags": ["@tuning/flags"], "inputs": ["tuning/flags"]}})
    label = f"//models:text-b1-module+file@{NATIVE}"
    rig.write({"tuning/flags": "--iree-opt-level=O2"})
    rig("run", label)
    rig.write({"tuning/flags": "--iree-no-such-flag"})
    assert "--iree-no-such-flag" in rig("run", label, status=1).stdout


def test_an_open_dimension_is_named(rig, registry):
    registry(dimensions={"lenght": 6})
    assert 'has the open dimension "length"' in benchmark(rig, status=1).stdout
