"""The live-range encoder's chain for one target: train, validate, evaluate, export, and embed a file."""

from collections.abc import Iterator
from typing import Any, get_args

import msgspec

from crossrig.api import ALL_CPUS, PlanContext, Task, escape_glob
from crossrig_tasks.artifact.layout import Product
from crossrig_tasks.artifact.verification import verification
from crossrig_tasks.devices.target import DeviceTarget
from crossrig_tasks.program import program
from crossrig_tasks.training.jax_module import JAX_IMAGE, JaxModule
from crossrig_tasks.training.live_ranges import collection_tasks
from crossrig_tasks.training.live_ranges.collection_tasks import FOLDER, ORIGIN, PACKAGE
from crossrig_tasks.training.live_ranges.compile_commands import TranslationUnit
from crossrig_tasks.training.live_ranges.settings import LiveRanges, Split

EMBEDDING = "embedding"
"""Not a section of the registry: `crossrig embed` amends the workspace with a `TranslationUnit` under this name."""
_PROGRAMS = "crossrig_tasks.training.live_ranges.programs"


def embeddings(target: str) -> Product:
    return Product(f"{PACKAGE}:embed@{target}", f"{FOLDER}/{target}/embeddings.jsonl")


def encoder_tasks(context: PlanContext, target: DeviceTarget) -> Iterator[Task]:
    if context.sections["live_ranges"] and target.jax:
        yield from _Chain(context, target).tasks(*target.jax)


class _Chain:
    def __init__(self, context: PlanContext, target: DeviceTarget) -> None:
        self._context = context
        self._target = target
        self._settings: LiveRanges = context.sections["live_ranges"]
        here = (
            one for one in target.inventory(context.sections) if one.spec.transport == "local" and not one.spec.manual
        )
        self._device = next(here, target.builtin_devices()[0])
        if __name__ not in context.notes:
            names = self._settings.projects
            context.notes[__name__] = {
                name: [*collection_tasks.project_tasks(context, self._settings, name)] for name in names
            }
        self._collections: dict[str, list[Task]] = context.notes[__name__]
        self._trained, self._exported = self._product("train", "trained"), self._product("export", "export")

    def tasks(self, image: str, jax_platform: str) -> Iterator[Task]:
        for tasks in self._collections.values():
            yield from tasks
        yield self._training(image, jax_platform)
        yield self._judging("validate", "validation")
        if any(project.split == "test" for project in self._settings.projects.values()):
            yield self._judging("evaluate", "test")
        yield self._using("export", self._exported, "write the encoder alone", f"--into={self._exported.path}")
        placing = (self._target, self._target.backends(self._device)[0], self._device)
        traced = JaxModule(self._context, "encoder", self._exported, placing, ORIGIN)
        yield from traced.preparation
        claim, verifying = verification(
            self._context, traced.module, traced.toolchain, traced.compiled, traced.fields, {"manual": True}
        )
        yield from (msgspec.structs.replace(task, kind="training") for task in verifying)
        if unit := self._context.sections.get(EMBEDDING):
            yield from self._embedding(unit, traced, claim)

    def _product(self, name: str, folder: str) -> Product:
        return Product(f"{PACKAGE}:{name}@{self._target.name}", f"{FOLDER}/{self._target.name}/{folder}")

    def _training(self, image: str, jax_platform: str) -> Task:
        settings, earlier = self._settings, self._settings.resume_from
        chosen = msgspec.json.encode({"model": settings.model, "training": settings.training}).decode()
        return self._task(
            "train",
            self._trained,
            f"train for {settings.training.steps} steps",
            [
                f"--settings={chosen}",
                f"--into={self._trained.name}",
                *([f"--resume-from={earlier}"] if earlier else []),
            ],
            inputs=(f"//{escape_glob(earlier)}",) if earlier else (),
            image=image,
            # Without these, JAX would fall back to the CPU, and a GPU would sum in another order each time.
            env={"JAX_PLATFORMS": jax_platform, "XLA_FLAGS": "--xla_gpu_deterministic_ops=true"},
            cpus=ALL_CPUS,
            checkpoint=True,
            on_device=True,
        )

    def _judging(self, name: str, split: Split) -> Task:
        report = self._product(name, f"{split}-report")
        arguments = (f"--split={split}", f"--into={report.name}")
        return self._using(
            "evaluate", report, f"set it against baselines, on the {split} split", *arguments, last=split
        )

    def _using(self, module: str, product: Product, description: str, *arguments: str, **fields: Any) -> Task:
        given = [f"--checkpoint={self._trained.path}/checkpoint.npz", *arguments]
        return self._task(module, product, description, given, self._trained.label, image=JAX_IMAGE, **fields)

    def _task(
        self,
        module: str,
        product: Product,
        description: str,
        arguments: list[str],
        *deps: str,
        last: Split = "validation",
        **fields: Any,
    ) -> Task:
        """It can read the splits up to `last`. So only the evaluation ever sees the test split."""
        splits = get_args(Split)[: get_args(Split).index(last) + 1]
        projects = {name: one.split for name, one in self._settings.projects.items() if one.split in splits}
        arguments += [f"--{split}={collection_tasks.ranges_folder(name)}" for name, split in projects.items()]
        deps += tuple(task.label for name in projects for task in self._collections[name] if ":collect+" in task.label)
        command = program(self._context, f"{_PROGRAMS}.{module}", *arguments)
        fields |= {"kind": "training", "manual": True, "device": self._device.entry(), "origin": ORIGIN}
        return product.task(command, description, deps=deps, **fields)

    def _embedding(self, unit: TranslationUnit, traced: JaxModule, claim: Product) -> Iterator[Task]:
        ranges, lines = Product(f"{PACKAGE}:collect-given", f"{FOLDER}/given.json"), embeddings(self._target.name)
        own = [f"//{text}" for project in self._settings.projects.values() for text in project.headers]
        headers = [*collection_tasks.header_patterns([unit]), *own]
        yield collection_tasks.collection(self._context, self._settings, unit, ranges, headers, origin=ORIGIN)
        command = program(
            self._context,
            f"{_PROGRAMS}.embed",
            *(f"--ranges={ranges.path}", f"--module={traced.compiled.path}", f"--output={lines.name}"),
            *(f"--vocabulary={self._exported.path}/vocabulary.json", f"--driver={traced.module.backend.driver}"),
        )
        deps = (*traced.fields["deps"], claim.label, ranges.label)
        yield lines.task(command, f"embed {unit.source}", **traced.fields | {"deps": deps})
