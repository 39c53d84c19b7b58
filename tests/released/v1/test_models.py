"""A stranger's toolchain and a stranger's `Platform`, in the model pipeline."""

import json
import tarfile

import pytest

PRODUCT = {"format": "matmul", "dimensions": {"m": 2, "k": 3, "n": 4}, "batches": [2]}
EMULATOR = {"targets": ["acme-chip"], "id": "emulated", "emulator": ["env", "UNDER=the emulator"]}


@pytest.fixture
def declare(rig, acme, shared_cache, linux_x86):
    def write(target, **sections):
        measuring = {"runs": 1, "repetitions": 2, "min_time": "1ms"}
        content = {"version": 1, "targets": [target], "measuring": measuring} | sections
        rig.write({"registry.yaml": json.dumps(content, indent=2)})

    return write


def results(rig, device):
    return json.loads(rig.read(f"build/results/benchmark-results-{device}.json"))


def test_a_toolchain_compiles_verifies_and_times_the_models_that_it_supports(rig, acme, declare, holds):
    declare(
        "x86",
        models={"product": PRODUCT, "net": {"format": "convnet", "dimensions": {"size": 16}}},
        compile_configs={"good": {"toolchain": "acme"}, "wrong": {"toolchain": "acme", "flags": ["--factor=2"]}},
        run_configs={"pair": {"threads": 2}},
    )
    result = rig("run", "//...", "--kind", "benchmark", status=1)
    assert result.having("failed") == {"//models:product-b2-verify+wrong,pair@x86"}
    assert not [label for label in result.statuses if ":net" in label]

    good = {"name": "product-b2+good,pair@x86", "status": "ran", "verified": True, "runs_ns": [[250, 250]]}
    good |= {"model": "product", "batch": 2, "peak_memory_bytes": 4096, "tools": {"acme-runtime": "1.0"}}
    wrong = {"name": "product-b2+wrong,pair@x86", "status": "failed", "median_ns": None}
    compiled = {"name": "product-b2+good@x86", "file_bytes": 1, "dispatch_count": 7, "tools": {"acme-compiler": "1.0"}}
    holds(measured := results(rig, "local"), {"benchmarks": [good, wrong], "modules": [compiled]})

    module = {
        "name": good["name"],
        "compiled_name": compiled["name"],
        "id": next(entry["id"] for entry in measured["benchmarks"] if entry["name"] == good["name"]),
        "config_name": "good",
        "config.toolchain": "acme",
        "run_name": "pair",
        "run.threads": 2,
        "platform.name": "x86",
        "backend.driver": "local-task",
        "device.name": "local",
        "device.stand_in": False,
        "device.spec.form": "local",
        "sized.name": "product-b2",
        "sized.id": "product-batch-2",
        "sized.model_name": "product",
        "sized.batch": 2,
        "sized.model.dimensions": PRODUCT["dimensions"],
        "runs": 1,
        "repetitions": 2,
        "min_time": 0.001,
    }
    holds(acme.notes("module"), [module])


def test_a_toolchains_modules_are_traced_and_packed(rig, declare, holds):
    declare(
        "x86",
        models={"product": PRODUCT},
        compile_configs={"good": {"toolchain": "acme"}},
        groups={"all": ["product"]},
        suites={"everyday": {"targets": ["x86"], "groups": ["all"], "traces": ["traces"]}},
        presets={"traces": {}},
    )
    rig("run", "//...", "--preset", "traces")
    (trace,) = rig.root.glob("build/models/**/trace.tracy")
    assert trace.read_text() == "traced module.acme\n"
    rig("run", "//models:archive@x86")
    with tarfile.open(rig.root / "build/artifacts/x86.tar") as archive:
        assert archive.extractfile("product/b2/x86/good/module.acme").read() == b"1"
        assert [name for name in archive.getnames() if name.endswith("/weights.acme")]


def test_a_toolchain_sees_the_defaults_of_the_registry_and_may_refuse_a_config(rig, acme, declare, holds):
    declare("x86", models={"product": PRODUCT}, compile_configs={"good": {"toolchain": "acme"}}, measuring={})
    rig("list")
    defaults = {"runs": 5, "repetitions": 3, "min_time": 0.2, "timeout": 600, "config.flags": [], "config.inputs": []}
    defaults |= {"run_name": "default", "run.threads": None, "run.driver": None, "run.flags": []}
    defaults |= {"sized.model.function": "main", "sized.model.external_weights": False, "sized.model.tolerance": 1e-4}
    holds(acme.notes("module"), [defaults])

    declare("x86", models={"product": PRODUCT}, compile_configs={"bad": {"toolchain": "acme", "flags": ["-a", "-b"]}})
    said = rig("list", status=2).stderr
    assert "registry.yaml:" in said and "Acme takes one flag." in said


def test_a_platform_runs_models_on_each_device_with_that_devices_back_end(rig, acme, declare, holds):
    declare("acme-chip", models={"product": PRODUCT}, devices={"emulator-acme": EMULATOR})
    rig("run", "//...", "--kind", "benchmark", "--no-skip")
    driver, emulator = results(rig, "acme-driver"), results(rig, "emulator-acme")
    by_iree = {"name": "product-b2+default@acme-chip", "verified": True, "tools": {"iree-base-runtime": "<text>"}}
    holds(driver, {"emulated": True, "software": True, "benchmarks": [by_iree]})
    by_acme = {"name": "product-b2+default,by-hand,emulator-acme@acme-chip", "verified": True, "median_ns": 250}
    holds(emulator, {"emulated": True, "software": False, "benchmarks": [by_acme]})
    assert "Acme's driver" in driver["device_description"]

    holds(
        acme.notes("device"),
        [
            {"name": "acme-driver", "id": "acme-driver", "variant": "", "stand_in": True, "spec.form": "local"},
            {"name": "emulator-acme", "id": "emulated", "variant": "emulator-acme", "entry": "emulator-acme"},
        ],
    )
    here = {"name": "acme-driver", "form": "local", "remote": False, "needs": ["a driver"], "emulated": False}
    there = {"name": "emulator-acme", "form": "emulator", "command": EMULATOR["emulator"], "needs": ["a multiplier"]}
    holds(acme.notes("probe"), [here | {"status": 3, "text": "alive\n", "patience": 30}, there | {"emulated": True}])


def test_a_platform_has_training_tasks_for_its_training_back_ends(rig, declare):
    declare("acme-chip", sgd={"problems": ["spiral"]})
    listed = json.loads(rig("list", "--kind", "training", "--json").stdout)
    assert "//sgd:spiral+sgd,learner@acme-chip" in [task["label"] for task in listed]


def test_a_platforms_examination_keys_skips_or_fails_a_task(rig, declare):
    declare("acme-chip")
    task = "{kind: test, run: 'echo \"with $ACME_DRIVER\"', targets: [acme-chip]}"
    rig.write({"examined/tasks.yaml": f"tasks: {{t: {task}}}"})

    def run(silicon, status=0):
        result = rig("run", "//examined:t", variables={"ACME_SILICON": silicon}, status=status)
        return result.tasks["//examined:t@acme-chip"]

    first = run("A")
    assert "with Acme's driver" in rig.read(first["log"]) and run("B")["key"] != first["key"]
    absent, fake = run("none"), run("fake", status=1)
    assert absent["status"] == "skipped" and "needs Acme's silicon" in absent["reason"]
    assert fake["status"] == "failed" and "acme-driver is a fake." in fake["reason"]


def test_a_platform_builds_and_chooses_native_tests_its_own_way(rig, declare, need):
    need("cmake")
    declare("acme-chip")
    project = """
        cmake_minimum_required(VERSION 3.21)
        project(native NONE)
        enable_testing()
        add_test(NAME sdk COMMAND test "${ACME_SDK}" = sdk-for-acme64)
        add_test(NAME endless COMMAND false)
        set_tests_properties(endless PROPERTIES LABELS slow)
    """
    rig.write({"c/CMakeLists.txt": project, "c/tasks.yaml": "tasks: {c: {uses: cmake, targets: [acme-chip]}}"})
    tests = rig("run", "//c:c-test", "--no-skip").tasks["//c:c-test@acme-chip"]["tests"]
    assert (tests["passed"], tests["failed"]) == (1, 0)


def test_a_program_places_runs_and_fetches_on_its_device(rig, declare):
    declare("acme-chip", devices={"emulator-acme": EMULATOR})
    rig("run", "//acme:visit", "--no-skip")
    for kind in ("bare", "housed"):
        for device, under in (("acme-driver", ""), ("emulator-acme", "the emulator")):
            assert json.loads(rig.read(f"build/acme/visit/{kind}/{device}/visit.json")) == {
                "status": 5,
                "stdout": "printed\n",
                "answer": f"Acme's driver, {under}, flowers\n",
                "device": device,
                "silicon": "A",
            }
