"""`uses: acme-sample`: a task type with a coordinator, which takes each task's samples and shows them."""

import msgspec

from acme.diary import members, note
from crossrig import TaskType, hookimpl
from crossrig.config.fields import Count
from crossrig.errors import Cancelled
from crossrig.running.events import Table

STEP = "task.label selected sandboxed interactive key forwarded resources.memory"


class Options(msgspec.Struct, frozen=True):
    samples: Count = 2
    debugger: tuple[str, ...] = ()


def describe(task, options, context):
    return [msgspec.structs.replace(task, details=msgspec.json.encode(options).decode())]


def coordinate(batch):
    _note_batch(batch)
    waiting = [step for step in batch.steps if step.outcome is None]
    try:
        with batch.alone():
            rows = [[step.task.label, _measure(batch, step)] for step in waiting]
    except Cancelled:
        for step in waiting:
            if step.outcome is None:
                batch.finish(step=step, outcome=step.conclude(status="cancelled", reason="the sampler was stopped"))
        return
    batch.events.emit(Table("Acme's samples", ["task", "printed"], rows, ["Take them with salt."]))
    batch.events.note("The sampler is done.")
    batch.events.warn("The sampler is tired.")


def _measure(batch, step):
    options = msgspec.json.decode(step.task.details, type=Options)
    if options.debugger:
        ended = batch.interact(step, options.debugger, {"ACME_DEBUG": "on"})
        batch.finish(step, step.conclude("ran", exit_code=ended.code))
        return "debugged"
    root, stdout, extra, printed = batch.workspace.root, "build/acme/stdout", "build/acme/extra", []
    (root / stdout).parent.mkdir(parents=True, exist_ok=True)
    for at in range(options.samples):
        note("timeline", did=f"sample {step.task.label}")
        if at == 0:
            attempt = batch.sample(step, stdout, "the first")
        else:
            attempt = batch.sample(step=step, stdout=stdout, detail="another", paths={"ACME_EXTRA": extra})
        note("attempt", label=step.task.label, **members(attempt, "exit.code exit.problem seconds log changed"))
        if attempt.exit.problem:
            batch.finish(step, step.conclude("failed", "it fell over", exit_code=attempt.exit.code, log=attempt.log))
            return "nothing"
        printed.append((root / stdout).read_text().strip())
    batch.finish(step, step.conclude("ran", seconds=12.5, metrics={"samples": len(printed)}))
    return " and ".join(printed)


def _note_batch(batch):
    note(
        "batch",
        targets={name: target.description for name, target in batch.workspace.targets.items()},
        planned={label: task.kind for label, task in batch.workspace.plan.tasks.items()},
        environments=[environment.description for environment in batch.environments],
        shards=dict(batch.shards or {}),
        **members(batch, "resume temporary workspace.root workspace.state"),
    )
    for step in batch.steps:
        found = batch.device(step) if step.task.on_device else None
        note(
            "step",
            status=step.outcome and step.outcome.status,
            device=step.device and step.device.name,
            found=found and found.name,
            worker=step.worker and step.worker.name,
            environment=step.environment and step.environment.description,
            tools=list(step.tools),
            seconds={label: batch.seconds(label) for label in step.task.deps},
            **members(step, STEP),
        )


@hookimpl
def crossrig_task_types():
    yield TaskType(name="acme-sample", kind="benchmark", options=Options, describe=describe, coordinator=coordinate)
