"""Profiling a module by dispatch."""

from msgspec.structs import replace

from crossrig.api import PlanContext, Task
from crossrig_tasks.artifact.layout import DECODER, Module
from crossrig_tasks.artifact.runtimes.iree.toolchain import Iree
from crossrig_tasks.benchmark.measure.profilers import ProfiledWork, Profiler
from crossrig_tasks.benchmark.results.metrics import FILE_BYTES
from crossrig_tasks.task_edits import extend_task

_TRACER = "crossrig_tasks.artifact.runtimes.iree.programs.dispatch_origins"


def _supports(work: ProfiledWork) -> bool:
    generates = isinstance(work.module, Module) and work.module.sized.graph_format == DECODER
    return isinstance(work.toolchain, Iree) and not generates and work.metric != FILE_BYTES


def _describe(work: ProfiledWork, context: PlanContext) -> list[Task]:
    assert isinstance(work.toolchain, Iree) and isinstance(work.module, Module)
    argv = (*work.task.argv, "--profile")
    if context.sections["prebuilt"]:  # There is no source to trace its dispatches to.
        return [extend_task(work.task, run=argv)]
    origins = work.module.product("dispatches", "dispatches.json")
    profiled = extend_task(work.task, run=(*argv, f"--dispatches={origins.path}"), deps=(origins.label,))
    if context.notes.setdefault(__name__, {}).setdefault(origins.label, work.task.label) != work.task.label:
        return [profiled]  # Another run config or device has the same module.
    tracing = work.toolchain.compile_tasks(context, work.module, origins, _TRACER)[-1]
    return [replace(tracing, description="find what each dispatch computes", equivalent="", manual=True), profiled]


IREE_PROFILER = Profiler("iree", _supports, _describe)
