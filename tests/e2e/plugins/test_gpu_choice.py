"""Which GPU a task gets. No GPU is here: nvidia-smi is a script, and CUDA's driver is a few lines of C."""

import os
import subprocess

import pytest

from crossrig_tasks.api import DeviceSpec, Probe, claim_gpu
from crossrig_tasks.program_api.transport.route import DeviceFault, Route

UUIDS = {name: f"{digit * 8}-0000-0000-0000-000000000000" for name, digit in zip("abcxy", "abcef", strict=True)}
A, B, C, X, Y = (f"{'MIG' if name in 'xy' else 'GPU'}-{uuid}" for name, uuid in UUIDS.items())
NVIDIA_SMI = f"""#!/bin/sh
if [ "$1" = -L ]; then cat <<END
GPU 0: Tesla T4 (UUID: {A})
GPU 1: NVIDIA A10 (UUID: {B})
GPU 2: NVIDIA H100 80GB HBM3 (UUID: {C})
  MIG 3g.40gb     Device  0: (UUID: {X})
  MIG 1g.10gb     Device  1: (UUID: {Y})
END
else cat <<END
0, {A}, 7.5, 570.1, Tesla T4
1, {B}, 8.6, 570.1, NVIDIA A10
2, {C}, 9.0, 570.1, NVIDIA H100 80GB HBM3
END
fi
"""
# It shows the devices whose UUIDs start with the letters in $SHOWN, and fails without that.
DRIVER = """
#include <stdlib.h>
#include <string.h>
int cuInit(unsigned flags) { return getenv("SHOWN") ? 0 : 100; }
int cuDeviceGetCount(int *count) { *count = strlen(getenv("SHOWN")); return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
int cuDeviceGetUuid_v2(char *uuid, int device) {
  memset(uuid, 0, 16);
  memset(uuid, 0x11 * (getenv("SHOWN")[device] - 'a' + 10), 4);
  return 0;
}
"""


@pytest.fixture(scope="module")
def tools(need, tmp_path_factory):
    need("cc")
    folder = tmp_path_factory.mktemp("nvidia")
    (folder / "nvidia-smi").write_text(NVIDIA_SMI)
    (folder / "nvidia-smi").chmod(0o755)
    command = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", folder / "libcuda.so.1"]
    subprocess.run(command, input=DRIVER, text=True, check=True)
    return folder


@pytest.fixture
def claim(tools, monkeypatch):
    monkeypatch.setenv("PATH", f"{tools}:{os.environ['PATH']}")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tools))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)

    def run(visible=None, shown=None, gpu=None):
        for name, value in (("CUDA_VISIBLE_DEVICES", visible), ("SHOWN", shown)):
            if value is not None:
                monkeypatch.setenv(name, value)
        run.probe = Probe(DeviceSpec(targets=("cuda",), gpu=gpu), (), Route("gpu", "local"))
        return claim_gpu(run.probe, run.architecture) or run.probe.route.variables["CUDA_VISIBLE_DEVICES"]

    run.architecture = None
    return run


@pytest.mark.parametrize(("visible", "shown", "chosen"), [("0", "b", B), (None, "ba", B), ("2", "f", Y)])
def test_among_unlike_gpus_the_driver_says_which_one_an_index_means(claim, visible, shown, chosen):
    assert claim(visible, shown) == chosen


def test_a_declared_index_is_nvidia_smis(claim):
    assert claim("0", "b", gpu="0") == A


@pytest.mark.parametrize(
    ("visible", "chosen"),
    [(Y, Y), ("MIG-ff", Y), (C, X), ("2", X), ("1,0", B), ("GPU-bb", B), (f"MIG-{C}/2/0", f"MIG-{C}/2/0")],
)
def test_each_form_of_cuda_visible_devices_is_read(claim, visible, chosen):
    assert claim(visible) == chosen


def test_a_mig_device_is_a_device_of_its_own(claim):
    assert claim(gpu=Y) == Y
    assert claim.probe.exclusive == [Y] and claim.probe.resources.gpus == (Y,)
    assert claim.probe.description == ["NVIDIA H100 80GB HBM3 MIG 1g.10gb, sm_90, driver 570.1"]


@pytest.mark.parametrize("visible", ["", "-1", "-1,0", "NoDevFiles"])
def test_a_list_that_starts_with_no_device_hides_them_all(claim, visible):
    assert "hides them all" in claim(visible).reason


@pytest.mark.parametrize("visible", ["7,0", "GPU-", "MIG-", "MIG-dd"])
def test_an_absent_or_ambiguous_device_is_an_error_that_lists_them(claim, visible):
    with pytest.raises(DeviceFault, match="there is only GPU 0, Tesla T4"):
        claim(visible)


def test_an_invalid_entry_hides_those_after_it(claim):
    claim.architecture = "sm_75"
    assert claim("1,0") == A
    with pytest.raises(DeviceFault, match="must be an sm_75 GPU"):
        claim("1,-1,0")
