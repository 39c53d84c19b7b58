"""The fused kernel on PoCL, here and through adb."""

import json
import os
import shutil
from pathlib import Path

import pytest

import crossrig_mali
import phones

SHAPES = {"thin": {"size": 9, "channels": 6, "outputs": 7, "stride": 2}}
CHECK = "//mali:check+pocl@mali"


@pytest.fixture(autouse=True)
def pocl(lacking):
    if not os.path.exists("/etc/OpenCL/vendors/pocl.icd"):
        lacking("needs pocl-opencl-icd")


def test_both_forms_agree_with_numpy_on_random_cases_and_are_timed_beside_the_rule(rig, declare, results):
    declare(models={}, fused_convolutions={"shapes": SHAPES, "random_kernels": 8})
    printed = rig("run", "//mali:fusion", "--device", "pocl", "--no-skip").stdout
    assert "Verified: both forms agree with NumPy in 66 cases." in printed
    assert "pocl (software): measured beside predicted" in printed
    found = results("pocl")
    assert (found["emulated"], found["software"]) == (True, True)
    assert {name: entry["predicted"] for name, entry in found["benchmarks"].items()} == {
        "fusion/thin/image-half/fused": "the rule allows it on Mali-G78",
        "fusion/thin/image-half/separate": None,
        "fusion/thin/buffer-f32/fused": None,
        "fusion/thin/buffer-f32/separate": "it is f32, not half; a buffer does not read as zero outside",
    }
    cases = [line.split()[2:] for line in rig.read("build/mali/cases/random.txt").splitlines()]
    image, half, channels, outputs, *geometry = ({int(word) for word in column} for column in zip(*cases, strict=True))
    assert image == half == {0, 1}
    assert all(any(count % 4 for count in counts) for counts in (channels, outputs))
    assert all(len(values) > 1 for values in geometry)


def test_a_kernel_that_repeats_the_edge_in_place_of_padding_is_caught(rig, declare):
    copy = shutil.copytree(Path(crossrig_mali.__file__).parent, rig.outside / "site/crossrig_mali")
    kernels = copy / "kernels.cl"
    kernels.write_text(kernels.read_text().replace("CLK_ADDRESS_CLAMP", "CLK_ADDRESS_CLAMP_TO_EDGE"))
    declare(models={}, fused_convolutions={"shapes": SHAPES, "random_kernels": 1})
    result = rig("run", "//mali:fusion+pocl", status=1, variables={"PYTHONPATH": str(copy.parent)})
    assert result.having("failed") == {CHECK}
    assert "fused differs from NumPy" in result.stdout


def test_the_launcher_goes_to_a_phone_and_the_rule_is_for_its_gpu(rig, declare, phone, provide, results):
    """The phone's OpenCL is PoCL, and the NDK's compiler is this machine's, since neither can be had here."""
    declare(models={}, fused_convolutions={"shapes": SHAPES, "random_kernels": 1})
    command = ("run", "//mali:fusion", "--device", "mali-phone")
    assert "needs the Android NDK" in rig(*command).tasks["//mali:fusion@mali"]["reason"]
    ndk = rig.outside / "ndk"
    provide("aarch64-linux-android29-clang", 'exec cc "$@"', ndk / "toolchains/llvm/prebuilt/linux-x86_64/bin")
    (ndk / "source.properties").write_text("Pkg.Revision = 1\n")
    phone.write("vkjson", json.dumps({"deviceName": "Mali-G77 MC9"}))
    rig(*command, "--no-skip", variables={"ANDROID_NDK_HOME": str(ndk)})
    entry = results("mali-phone")["benchmarks"]["fusion/thin/image-half/separate"]
    assert (entry["verified"], entry["predicted"]) == (True, "Mali-G77 MC9 is Valhall 1, before Valhall 2")


def test_vulkan_compiles_and_then_needs_a_valhall_gpu_and_the_users_tools(rig, declare, phone, provide):
    def outcome(gpu, status):
        phone.write("vkjson", json.dumps({"deviceName": gpu}))
        result = rig("run", "//models:convnet-b1-outputs@mali", status=status)
        assert (rig.root / "build/models/convnet/b1/mali/default/module.vmfb").exists()
        return result.stdout

    assert "needs IREE's tools, built for mali-phone" in outcome("Mali-G710", 0)
    assert "must have a Mali GPU, but it has Adreno (TM) 730" in outcome("Adreno (TM) 730", 1)
    assert "the Mali-G71 of mali-phone is Bifrost 1" in outcome("Mali-G71", 1)
    for name in ("iree-run-module", "iree-benchmark-module"):
        provide(name, 'echo "given $1 and $(ls)"; exit 1', rig.root / "tools")
    declare(devices={"pixel": {"targets": ["mali"], "adb": phones.SERIAL, "iree_tools": "tools"}})
    assert "given --device=vulkan and input-0.npy" in outcome("Mali-G78", 1)
