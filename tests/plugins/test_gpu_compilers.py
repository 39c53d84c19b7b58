"""Which tasks get the recipe that has nvcc."""

import json

import pytest

from crossrig.graph.workspace import Workspace
from crossrig.plugins.loading import load_plugins

MAKE = {"run": "make", "targets": ["cuda"]}
CMAKE = {"uses": "cmake", "targets": ["cuda"]}


def image_of(rig):
    return Workspace(rig.root, load_plugins()).plan.tasks["//p:t@cuda"].image


@pytest.mark.parametrize(
    ("task", "files", "expected"),
    [
        (MAKE, ["p/a.c", "other/k.cu", "k.cu", "p/ignored/k.cu"], "cuda"),
        (MAKE, ["p/src/deep/k.cu"], "nvcc"),
        (MAKE | {"run": "$NVCC generated.cu"}, [], "nvcc"),
        (CMAKE | {"source": "//other"}, ["other/CMakeLists.txt", "other/k.cu"], "nvcc"),
        (MAKE | {"image": "base"}, ["p/k.cu"], "base"),
        (MAKE | {"tools": ["nvcc"]}, ["p/k.cu"], "cuda"),
        (MAKE | {"env": {"NVCC": "/opt/nvcc"}}, ["p/k.cu"], "cuda"),
        (CMAKE | {"define": {"CMAKE_CUDA_COMPILER": "clang++"}}, ["p/CMakeLists.txt", "p/k.cu"], "cuda"),
        (MAKE, ["p/k.cu", "docker/cuda/Dockerfile"], "cuda"),
        (MAKE, ["p/k.cu", "docker/cuda/Dockerfile", "docker/nvcc/requirements.txt"], "nvcc"),
    ],
)
def test_only_a_task_with_cuda_code_and_no_nvcc_of_its_own_gets_the_recipe(rig, task, files, expected):
    rig.write(dict.fromkeys(files, "") | {"p/tasks.yaml": json.dumps({"tasks": {"t": task}}), ".gitignore": "ignored"})
    assert image_of(rig) == expected


def test_the_saved_plan_follows_the_first_and_the_last_cuda_file(rig):
    rig.write({"p/tasks.yaml": json.dumps({"tasks": {"t": MAKE}}), "p/src/a.c": ""})
    assert image_of(rig) == "cuda"
    rig.write({"p/src/k.cu": ""})
    assert image_of(rig) == "nvcc"
    (rig.root / "p/src/k.cu").unlink()
    assert image_of(rig) == "cuda"
