"""A user's own CUDA code, built by the real nvcc. No GPU is here, so where one is needed, nvidia-smi is a script."""

import json
import re

import pytest

KERNEL = """
    __global__ void twice(int *value) { *value *= 2; }
    int main() {
      int *value;
      if (cudaMallocManaged(&value, sizeof *value)) return 2;
      *value = 21;
      twice<<<1, 1>>>(value);
      return cudaDeviceSynchronize() || *value != 42;
    }
"""
PROJECT = """
    cmake_minimum_required(VERSION 3.21)
    project(k CUDA CXX)
    find_package(CUDAToolkit REQUIRED)
    add_executable(k k.cu)
    add_executable(version version.cpp)
    target_link_libraries(version CUDA::cudart)
    enable_testing()
    add_test(NAME k COMMAND k)
"""
VERSION = """
    #include <cstdio>
    #include <cuda_runtime.h>
    int main() { int version; cudaRuntimeGetVersion(&version); printf("runtime %d\\n", version); }
"""
NO_TOOLKIT = {"CUDA_PATH": "/nonexistent"}
LISTS = "cuobjdump --list-elf --list-ptx"


@pytest.fixture
def tasks(rig, declare, need, hide):
    need("c++")
    declare(models={})
    hide("nvcc", "nvidia-smi")
    return lambda **tasks: rig.write({"tasks.yaml": json.dumps({"tasks": tasks})})


def code_in(listing):
    return set(re.findall(r"\.sm_(\d+\.(?:cubin|ptx))$", listing, re.MULTILINE))


def test_a_cmake_kernel_is_built_for_sm_75_and_sm_80_and_its_test_is_skipped_without_a_gpu(rig, tasks, need):
    need("cmake")
    cuda = {"targets": ["cuda"], "env": NO_TOOLKIT}
    tasks(
        k=cuda | {"uses": "cmake", "outputs": ["out"]},
        show=cuda | {"run": f"out/version && {LISTS} out/k", "deps": [":k"]},
    )
    rig.write({"k.cu": KERNEL, "CMakeLists.txt": PROJECT, "version.cpp": VERSION})
    result = rig("run", "//:all", "--logs", "all")
    assert result.statuses == {"//:k@cuda": "ran", "//:show@cuda": "ran", "//:k-test@cuda": "skipped"}
    assert "needs an NVIDIA GPU" in result.tasks["//:k-test@cuda"]["reason"]
    assert code_in(result.stdout) == {f"{number}.{kind}" for number in (75, 80, 90) for kind in ("cubin", "ptx")}
    assert "runtime 13000" in result.stdout
    assert rig("run", ":k").statuses == {"//:k@cuda": "cached"}


@pytest.mark.parametrize(
    ("target", "command", "variables", "expected"),
    [
        ("x86-turing", "nvcc", {}, {"75.cubin", "75.ptx"}),
        ("cuda", "$NVCC", {}, {"86.cubin", "86.ptx"}),
        ("cuda", "nvcc -arch sm_89", {}, {"89.cubin", "89.ptx"}),
        ("cuda", "nvcc", {"CUDAARCHS": "80-real;90-virtual"}, {"80.cubin", "90.ptx"}),
    ],
)
def test_a_plain_command_compiles_for_its_devices_unless_it_chooses(
    rig, tasks, declare, target, command, variables, expected
):
    declare(models={}, devices={"a10": {"targets": ["cuda"], "gpu_architecture": "sm_86"}})
    tasks(k={"targets": [target], "env": NO_TOOLKIT | variables, "run": f"{command} k.cu -o k && {LISTS} k"})
    rig.write({"k.cu": KERNEL})
    assert code_in(rig("run", ":k", "--logs", "all").stdout) == expected


def test_ptx_is_made_for_the_lowest_architecture(rig, tasks):
    tasks(k={"targets": ["cuda"], "image": "nvcc", "run": "nvcc -ptx k.cu", "outputs": ["k.ptx"]})
    rig.write({"k.cu": KERNEL})
    rig("run", ":k")
    assert ".target sm_75" in rig.read("k.ptx")


def test_an_installed_nvcc_comes_first_is_keyed_and_gets_only_architectures_that_it_knows(rig, tasks, provide):
    """The script stands for CUDA 11.1, which has no wheel, behind a launcher that stays the same."""
    provide(
        "nvcc", f'case $1 in --list-gpu-code) printf "sm_%s\\n" 52 75 80 86 ;; *) cat {rig.outside}/release ;; esac'
    )
    run = {"targets": ["cuda"], "run": 'echo "for $CUDAARCHS"; $NVCC --version'}
    tasks(own=run, pinned=run | {"image": "nvcc"})
    for release in ("11.1.0", "11.1.1"):
        (rig.outside / "release").write_text(release)
        result = rig("run", ":own", "--logs", "all")
        assert result.statuses == {"//:own@cuda": "ran"}
        assert "for 52;75;80;86\n" in result.stdout and release in result.stdout
    assert "release 13.0" in rig("run", ":pinned", "--logs", "all").stdout


def test_a_toolkit_that_is_not_on_the_path_comes_first_too(rig, tasks, provide):
    provide("nvcc", "echo the installed one", rig.outside / "cuda/bin")
    tasks(k={"targets": ["cuda"], "env": {"CUDA_HOME": f"{rig.outside}/cuda"}, "run": "sh build.sh"})
    rig.write({"k.cu": KERNEL, "build.sh": "nvcc k.cu"})
    assert "the installed one" in rig("run", ":k", "--logs", "all").stdout


def test_a_project_with_its_own_architecture_flags_gets_no_others(rig, tasks, need):
    need("cmake")
    tasks(k={"uses": "cmake", "targets": ["x86-turing"], "image": "nvcc"})
    lists = 'cmake_minimum_required(VERSION 3.16)\nproject(k NONE)\nmessage("for <$ENV{CUDAARCHS}>")\n'
    for start, expected in (("# ", "for <75>"), ("", "for <>")):
        rig.write({"CMakeLists.txt": f"{lists}{start}set(CMAKE_CUDA_FLAGS -arch=sm_80)"})
        assert expected in rig("run", ":k", "--logs", "all").stdout


def test_an_image_without_nvcc_skips_a_task_that_calls_it(rig, tasks):
    tasks(k={"targets": ["cuda"], "image": "base", "env": NO_TOOLKIT, "run": "$NVCC k.cu"})
    assert 'needs "nvcc"' in rig("run", ":k").tasks["//:k@cuda"]["reason"]


def test_unlabelled_tests_run_on_the_gpu_unless_the_project_labels_some_for_it(rig, tasks, provide, need):
    need("cmake")
    provide("nvidia-smi", "echo '0, GPU-aa-11, 7.5, 570.1, Tesla T4'")
    tasks(k={"uses": "cmake", "targets": ["cuda"]})
    lists = "cmake_minimum_required(VERSION 3.21)\nproject(k NONE)\nenable_testing()\n"
    lists += "".join(f"add_test(NAME {name} COMMAND true)\n" for name in ("plain", "kernel", "metal"))
    lists += "set_tests_properties(metal PROPERTIES LABELS driver=metal)\n"
    labelled = "set_tests_properties(kernel PROPERTIES LABELS requires-gpu)\n"
    for more, expected in (("", {"plain", "kernel"}), (labelled, {"kernel"})):
        rig.write({"CMakeLists.txt": lists + more})
        printed = rig("run", ":k-test", "--logs", "all").stdout
        assert set(re.findall(r"Start +\d+: (\w+)", printed)) == expected
    assert "2 of 3 tests are left out" in printed
