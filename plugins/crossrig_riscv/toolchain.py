"""IREE's kernels without its runtime: a model becomes one static program, which takes the flags of IREE's tools."""

from pathlib import Path

import msgspec

from crossrig.api import PlanContext
from crossrig_tasks.api import Compiled, Iree, Measuring, Module, Product, Program, program

ZIG_CACHE = {"ZIG_GLOBAL_CACHE_DIR": "zig"}
"""Zig builds its C library when it first links for an architecture, which takes about a minute."""
_CPUS = {"rv64": "baseline_rv64+v", "rv32": "baseline_rv32"}
"""As in zig.sh, so that one build of that library serves both."""


class LinkedKernels(Iree):
    def supports(self, module: Module) -> bool:
        """It has one thread, and no driver."""
        is_plain = module.run.driver != "local-task" and module.run.threads in (None, 1) and not module.run.flags
        return is_plain and super().supports(module)

    def compile(self, context: PlanContext, module: Module) -> Compiled:
        kernels, linked = module.product("kernels", "kernels"), module.compiled("module.elf")
        tasks = self.compile_tasks(context, module, kernels, "crossrig_riscv.programs.compile_kernels")
        tasks[-1] = msgspec.structs.replace(tasks[-1], equivalent="")  # It takes more than one command.
        arch = module.backend.name
        command = program(
            context,
            "crossrig_riscv.programs.link",
            f"--kernels={kernels.path}",
            f"--flag=--target={module.target.archs[arch]}-linux-musl",
            f"--flag=-mcpu={_CPUS[arch]}",
            f"--output={linked.name}",
        )
        sources = {name: str(Path(__file__).parent / name) for name in ("harness.c", "harness.h")}
        linking = linked.task(
            msgspec.structs.replace(command, files=command.files | sources),
            "link its kernels into a program",
            image=module.target.image,
            caches=ZIG_CACHE,
            deps=(kernels.label,),
            origin=module.origin,
        )
        return Compiled(linked, [*tasks, linking])

    def needs(self, module: Module) -> tuple[str, ...]:
        return ()

    def sample(self, context: PlanContext, module: Module, compiled: Product, measuring: Measuring) -> Program:
        return msgspec.structs.replace(super().sample(context, module, compiled, measuring), equivalent=())

    def run(self, context: PlanContext, module: Module, compiled: Product, folder: str) -> Program:
        return msgspec.structs.replace(super().run(context, module, compiled, folder), equivalent=())
