"""What is done about NVIDIA GPUs before one is used. No GPU is here, so nvidia-smi is a script."""

import json
import re

import pytest

from clusters import Cluster

T4, H100, A10 = (
    "0, GPU-aa-11, 7.5, 570.1, Tesla T4",
    "1, GPU-bb-22, 9.0, 570.1, NVIDIA H100",
    "2, GPU-cc-33, 8.6, 570.1, NVIDIA A10",
)
SHOW = {"run": "echo on $CUDA_VISIBLE_DEVICES", "kind": "test", "cache": False}


@pytest.fixture
def gpus(provide):
    return lambda *rows, **where: provide(
        "nvidia-smi", "printf '%s\\n' " + " ".join(f"'{row}'" for row in rows), **where
    )


def ptx_target(rig, folder):
    return re.search(rb"\.target (sm_\d+)", (rig.root / f"build/models/convnet/b1/{folder}/module.vmfb").read_bytes())[
        1
    ].decode()


def test_without_a_gpu_both_targets_compile_and_skip_the_rest(rig, declare, provide):
    provide("nvidia-smi", "echo No devices were found; exit 6")
    result = rig("run", "//...", "--target", "cuda", "--target", "x86-turing", "--no-skip", status=1)
    assert {task["reason"] for task in result.tasks.values()} == {
        None,
        "needs an NVIDIA GPU, and nvidia-smi finds none",
    }
    assert {task["kind"] for task in result.tasks.values() if task["reason"]} == {"test", "benchmark"}
    assert (ptx_target(rig, "cuda/default"), ptx_target(rig, "x86-turing/default/cuda")) == ("sm_80", "sm_75")
    assert (
        b"\x03\x02\x23\x07" in (rig.root / "build/models/convnet/b1/x86-turing/default/vulkan/module.vmfb").read_bytes()
    )


def test_cuda_compiles_for_the_chosen_gpu_or_the_nearest_that_iree_knows(rig, declare, gpus):
    gpus(T4, H100, A10)
    for chosen, expected in (("2", "sm_86"), ("GPU-bb", "sm_89")):
        rig("run", "//models:convnet-b1-module@cuda", variables={"CUDA_VISIBLE_DEVICES": chosen})
        assert ptx_target(rig, "cuda/default") == expected


def test_a_cuda_task_goes_to_a_worker_that_has_the_gpu(rig, declare, gpus, tmp_path_factory):
    declare(models={})
    rig.write({"tasks.yaml": json.dumps({"tasks": {"t": SHOW | {"targets": ["cuda"], "image": "base"}}})})
    paths = {}
    for name, gpu in (("none", "No devices were found"), ("a", A10), ("b", H100)):
        gpus(gpu, folder=rig.outside / name)
        paths[name] = f"{rig.outside / name}:{rig.variables['PATH']}"
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:

        def run():
            return rig("run", ":t", "--executor=dask", variables=cluster.variables).stdout

        cluster.add("none", PATH=paths["none"])
        assert 'the cluster has no worker for "cuda-gpu"' in run()
        cluster.add("a", PATH=paths["a"])
        assert "on GPU-cc-33" in run()
        cluster.add("b", PATH=paths["b"], options=["--resources=cuda-gpu=1"])
        assert "on GPU-bb-22" in run()


def test_turing_finds_its_gpu_among_others_and_fails_if_there_are_only_others(rig, declare, gpus):
    declare(models={})
    rig.write({"tasks.yaml": json.dumps({"tasks": {"t": SHOW | {"targets": ["x86-turing", "cuda"]}}})})
    gpus(H100, T4)
    assert "on GPU-aa-11" in rig("run", ":t@x86-turing").stdout
    gpus(H100)
    tasks = rig("run", ":t", status=1).tasks
    assert (
        tasks["//:t@x86-turing"]["reason"] == "turing-gpu must be an sm_75 GPU, but it is GPU 1, NVIDIA H100 (sm_90)."
    )
    assert tasks["//:t@cuda"]["status"] == "ran"
    assert 'should be the GPU "7"' in rig("run", ":t@cuda", status=1, variables={"CUDA_VISIBLE_DEVICES": "7"}).stdout
    assert rig("run", ":t@cuda", variables={"CUDA_VISIBLE_DEVICES": ""}).statuses == {"//:t@cuda": "skipped"}


def test_each_gpu_has_one_task_at_a_time_and_two_gpus_work_at_once(rig, declare, gpus):
    gpus(T4, A10)
    declare(models={}, devices={name: {"targets": ["cuda"], "gpu": number} for name, number in (("a", 0), ("b", 2))})
    # It needs its GPU to itself, and cannot end until the other GPU has started too.
    script = """
        mkdir "<outside>/busy-$CUDA_VISIBLE_DEVICES" || exit
        touch "<outside>/seen-$CUDA_VISIBLE_DEVICES"
        until test -e <outside>/seen-GPU-aa-11 -a -e <outside>/seen-GPU-cc-33; do sleep 0.02; done
        sleep 0.3; rmdir "<outside>/busy-$CUDA_VISIBLE_DEVICES"
    """
    task = SHOW | {"run": "sh t.sh", "targets": ["cuda"], "timeout": "30s"}
    rig.write({"t.sh": script, "tasks.yaml": json.dumps({"tasks": {"t": task, "u": task}})})
    assert len(rig("run", "//:all", "-j", "4").having("ran")) == 4


def test_each_gpu_of_a_box_has_its_own_folder_and_a_hung_driver_fails_in_time(rig, declare, gpus, box, provide):
    gpus(T4, A10, folder=rig.outside / "box/bin")
    provide("nvidia-smi", "exec sleep 600")
    devices = {"a10": {"gpu_architecture": "sm_86", **box}, "t4": {"gpu": 0, **box}, "hung": {"patience": "1s"}}
    declare(models={}, devices={name: {"targets": ["cuda"], **keys} for name, keys in devices.items()})
    task = SHOW | {"run": "echo on $CUDA_VISIBLE_DEVICES in $PWD", "targets": ["cuda"]}
    rig.write({"tasks.yaml": json.dumps({"tasks": {"t": task}})})
    result = rig("run", ":t", status=1)
    assert sorted(re.findall(r"on (GPU\S+) in .*/\1/", result.stdout)) == ["GPU-aa-11", "GPU-cc-33"]
    assert result.tasks["//:t+hung@cuda"]["reason"] == "hung has hung: it did not answer for 1s."
    provide("nvidia-smi", "exec sleep 600", rig.outside / "box/bin")
    declare(models={}, devices={"t4": {"targets": ["cuda"], "patience": "3s", **box}})
    assert "t4 has hung" in rig.start("run", ":t").wait(60).stdout


def test_a_gpu_that_is_declared_beside_an_archive_gets_its_module(rig, declare, gpus):
    rig("run", "//models:archive@cuda", variables={"CUDA_VISIBLE_DEVICES": ""})
    command = ("benchmark", "build/artifacts/cuda.tar", "--", "--dry-run")
    rig(*command)
    with open(rig.root / "benchmark-cuda/registry.yaml", "a") as registry:
        registry.write("devices: {second: {targets: [cuda], gpu: 1}}\n")
    assert "//models:convnet-b1+default,second@cuda" in rig(*command).stdout
