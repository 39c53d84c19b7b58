"""Giving a declared task nvcc or glslc. `nvcc.sh` and `glslc.sh` do so when the task runs."""

import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from crossrig.api import PlanContext, Task, join_path
from crossrig_tasks.task_edits import extend_task, with_prelude

_NVCC_IMAGE = "nvcc"
_ANY_GPU = ("52?", "75", "80", "90")
"""sm_52 is the default of CUDA 11 and 12. With it, what they build runs wherever it would without this list."""
_NAMES_NVCC = re.compile(r"\b(nvcc|NVCC)\b")
_SETS_NVCC = re.compile(r"(-D|(?i:set)\s*\(\s*)CMAKE_CUDA_COMPILER[\s:=]")
# CMake would add its architectures to those in such flags, and PTX or OptiX IR can be made for only one.
_SETS_ARCHITECTURES = re.compile(r"-(gencode|generate-code|gpu-architecture)|-arch[= ](sm_|compute_)|CUDA_(PTX|OPTIX)_")
_REQUIRES_GLSLC = re.compile(
    r"^[ \t]*(?i:find_program|find_package)\s*\((?=[^)]*\bglslc\b)(?=[^)]*\bREQUIRED\b)", re.MULTILINE
)


def with_nvcc(task: Task, context: PlanContext, architectures: Iterable[str | None]) -> Task:
    """For `with_toolchain`: give nvcc to a task that has CUDA code.

    `architectures` are those of the target's devices, such as `sm_75`. None stands for a GPU that is not known.
    """
    own_image = task.image != context.targets[task.target].image
    if not (own_image or _has_cuda_code(task, context)):
        return task
    text = f"{_command(task)}\n{_cmake_lists(task, context)}"
    if _SETS_NVCC.search(text) or task.env.get("CUDACXX") or task.env.get("NVCC"):
        return extend_task(task, tools=("$CUDACXX", "$NVCC"))
    numbers = {number for one in architectures for number in ([one.removeprefix("sm_")] if one else _ANY_GPU)}
    home = task.env.get("CUDA_PATH") or task.env.get("CUDA_HOME") or "/usr/local/cuda"
    task = _sourcing(
        task,
        "nvcc.sh",
        architectures=" ".join(sorted(numbers, key=lambda number: (int(number.rstrip("?")), number))),
        own_architectures=task.uses == "cmake" and bool(_SETS_ARCHITECTURES.search(text)),
        own_image=own_image,
        calls_nvcc=_calls(task, "nvcc"),
    )
    has_own_nvcc = own_image or any(map(_NAMES_NVCC.search, task.tools)) or _replaces_image(task, context)
    return extend_task(
        task,
        image=task.image if has_own_nvcc else _NVCC_IMAGE,
        # An installed nvcc is often a script that stays the same from one release to the next.
        tools=("$CUDACXX", "$NVCC", *(f"{shlex.quote(path)} --version?" for path in ("nvcc", f"{home}/bin/nvcc"))),
        hints={"nvcc": 'Install CUDA, or take nvcc out of "tools" to get the pinned one.'},
    )


def with_glslc(task: Task, context: PlanContext, vulkan: str) -> Task:
    """For `with_toolchain`: give a task glslc, for a version of Vulkan such as `1.1`."""
    required = _calls(task, "glslc") or _REQUIRES_GLSLC.search(_cmake_lists(task, context))
    task = _sourcing(task, "glslc.sh", vulkan=vulkan, needs_glslc=bool(required))
    # The compiler itself is in a shared library, so only its version shows an upgrade.
    return extend_task(task, tools=("glslc --version?", "$GLSLC"))


def _has_cuda_code(task: Task, context: PlanContext) -> bool:
    has_files = any(folder in context.folders_with(".cu") for folder in (task.folder, *task.source_folders))
    return has_files or bool(_NAMES_NVCC.search(_command(task)))


def _replaces_image(task: Task, context: PlanContext) -> bool:
    """Whether the workspace has its own recipe for the target, and none for nvcc."""
    files = ("Dockerfile", "requirements.txt")
    target, nvcc = (any(context.consult(f"docker/{name}/{one}") for one in files) for name in (task.image, _NVCC_IMAGE))
    return target and not nvcc


def _command(task: Task) -> str:
    return task.run if isinstance(task.run, str) else " ".join(task.run)


def _calls(task: Task, program: str) -> bool:
    """Whether its own command starts this program, without asking whether or where it is installed."""
    command = _command(task)
    asks = re.search(rf"\b(which|type|command -v) {program}\b", command)
    return not asks and bool(re.search(rf"(^|[;&]|\b(do|then)\b)\s*{program}\s", command, re.MULTILINE))


def _cmake_lists(task: Task, context: PlanContext) -> str:
    """The top one, without its comments."""
    if task.uses != "cmake":
        return ""
    source = next((word.partition("=")[2] for word in task.run if word.startswith("--source=")), task.folder)
    return re.sub(r"#.*", "", (context.read(join_path(source, "CMakeLists.txt")) or b"").decode(errors="replace"))


def _sourcing(task: Task, script: str, **settings: str | bool) -> Task:
    """A setting that is false is empty."""
    lines = [f"crossrig_{name}={shlex.quote(str(value or ''))}" for name, value in settings.items()]
    return extend_task(
        with_prelude(task, [*lines, f'. "$CROSSRIG_PROGRAM/setup/{script}"']),
        program={f"setup/{script}": str(Path(__file__).parent / script)},
    )
