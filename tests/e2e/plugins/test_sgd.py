"""Whole training steps, compiled by IREE, against JAX."""

import re

import numpy as np
import pytest


def training(target, *more):
    return "run", "//...", "--kind", "training", "--target", target, *more


def agreeing(result):
    """The comparisons that were made. Each must have shown twenty steps of learning."""
    found = {label[6:]: task["metrics"] for label, task in result.tasks.items() if task["metrics"]}
    for metrics in found.values():
        assert metrics["steps"] == 20
        assert 0 < metrics["last_loss"] < metrics["first_loss"]
        assert metrics["largest_difference"] < 1e-5
    return set(found)


def both(*variants):
    return {f"{problem}+{variant}" for problem in ("regression", "spiral") for variant in variants}


def test_x86_agrees_with_jax_compiled_and_interpreted(rig, declare):
    declare(sgd={})
    assert agreeing(rig(*training("x86", "--no-skip"))) == both("sgd@x86", "sgd,vmvx@x86")
    with np.load(rig.root / "build/sgd/regression/x86/sgd/trace.npz") as trace:
        found = {name: (trace[name].dtype, trace[name].shape) for name in trace}
    assert found == {"weights": ("f4", (20, 8, 2)), "biases": ("f4", (20, 2)), "loss": ("f4", (20,))}


def test_momentum_and_adam_agree_too_and_take_other_paths(rig, declare):
    declare(sgd={"problems": ["spiral"], "optimizers": ["sgd", "momentum", "adam"]})
    labels = [f"spiral+{optimizer}@x86" for optimizer in ("sgd", "momentum", "adam")]
    result = rig("run", *(f"//sgd:{label}" for label in labels))
    assert agreeing(result) == set(labels)
    assert len({round(result.tasks[f"//sgd:{label}"]["metrics"]["last_loss"], 4) for label in labels}) == 3


def test_swiftshader_agrees_with_jax(rig, declare, swiftshader):
    declare(sgd={})
    assert agreeing(rig(*training("swiftshader", "--no-skip"))) == both("sgd@swiftshader")


@pytest.mark.parametrize(
    ("target", "variants"),
    [("android", ["sgd,qemu-aarch64@android"]), ("riscv", ["sgd,rv64@riscv", "sgd,rv32@riscv"])],
)
def test_other_cpus_agree_with_jax_under_qemu(rig, declare, need, target, variants):
    need("qemu-aarch64", "qemu-riscv64", "aarch64-linux-gnu-gcc")
    declare(sgd={"problems": ["spiral"]})
    assert agreeing(rig(*training(target))) == {f"spiral+{variant}" for variant in variants}


def test_the_state_stays_on_a_phone_from_step_to_step(rig, declare, phone):
    declare(sgd={"problems": ["regression"]})
    assert agreeing(rig(*training("android", "--device", "phone", "--no-skip"))) == {"regression+sgd@android"}


def test_without_its_gpu_a_target_compiles_and_skips_the_rest(rig, declare, provide):
    provide("nvidia-smi", "echo No devices were found; exit 6")
    declare(sgd={"problems": ["spiral"]})
    result = rig(*training("cuda", "--target", "x86-turing", "--target", "mali"))
    variants = ("sgd@cuda", "sgd,vulkan@x86-turing", "sgd,cuda@x86-turing", "sgd@mali")
    assert {f"//sgd:spiral-module+{variant}" for variant in variants} <= result.having("ran") | result.having("cached")
    assert {f"//sgd:spiral+{variant}" for variant in variants} <= result.having("skipped")


def test_a_gradient_that_is_one_percent_wrong_is_caught(rig, declare):
    # The derivative of a square brings the step's only 2.
    compiler = """#!/bin/sh
        sed 's/dense<2.000000e+00>/dense<2.02>/' "$1" > "$TMPDIR/wrong.mlir" && shift
        exec iree-compile "$TMPDIR/wrong.mlir" "$@"
    """
    rig.write({"tools/iree-compile": compiler})
    (rig.root / "tools/iree-compile").chmod(0o755)
    configs = {"default": {}, "mine": {"toolchain": "mine"}}
    sgd = {"problems": ["regression"], "compile_config": "mine"}
    declare(sgd=sgd, toolchains={"mine": {"folder": "tools"}}, compile_configs=configs)
    printed = rig("run", "//sgd:regression+sgd@x86", status=1).stdout
    said = re.search(r'llvm-cpu on x86 \(local\) disagrees with JAX at step 1, in "(\w+)".* is (\S+), and', printed)
    ours, theirs = (dict(np.load(rig.root / path)) for path in re.findall(r"\S+trace\.npz", printed))
    assert ours["loss"][0] == pytest.approx(theirs["loss"][0])
    assert float(said[2]) == pytest.approx(abs(ours[said[1]][0] - theirs[said[1]][0]).max(), rel=0.01)
