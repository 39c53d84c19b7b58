"""Running both sides at once, on one core."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from crossrig.api import Step, write_atomically
from crossrig_tasks.benchmark.ab.arms import BenchmarkArm
from crossrig_tasks.benchmark.ab.guards import DuetTimes
from crossrig_tasks.devices.spec import spec_of
from crossrig_tasks.program_api.measuring.usage import READY

_CANNOT_SHARE = (
    ", in a duet. It passed alone, so it may not be able to run twice at once, as when it binds a port or writes a "
    'fixed file. Pass --method pairs, or take out "duet: true"'
)


def reason_not_to_share(arm: BenchmarkArm) -> str | None:
    """Why its sides must take turns, as far as is known before it runs."""
    step = arm.step
    target = arm.batch.workspace.targets.get(step.task.target)
    if _has_own_hardware(step, is_cpu=not target or bool(target.architecture)):
        return "its device cannot be shared"
    if step.worker:
        return "it runs on a cluster's worker"
    return f'it holds "{step.task.exclusive[0]}" alone' if step.task.exclusive else None


def take_duet(base: BenchmarkArm, head: BenchmarkArm, detail: str) -> dict[str, tuple[DuetTimes, DuetTimes]] | None:
    """The series for which both sides report CPU time. None if either has failed."""
    arms = random.sample([base, head], 2)
    starts = [arm.batch.workspace.root / arm.start_file for arm in arms]
    ready = [start.with_name(start.name + READY) for start in starts]
    for path in (*starts, *ready):
        path.unlink(missing_ok=True)
    with ThreadPoolExecutor(2) as threads:
        runs = {arm: threads.submit(arm.sample_in_duet, detail) for arm in arms}
        while not all(path.exists() for path in ready) and not any(run.done() for run in runs.values()):
            time.sleep(0.002)
        core = b"%d" % random.getrandbits(16)
        for start in starts:
            write_atomically(start, core)
    sides = []
    for arm in (base, head):
        taken = runs[arm].result()
        if taken.sample and (errors := taken.sample.errors.keys() - arm.first_errors):
            problem = f"reported an error in {min(errors)}: {taken.sample.errors[min(errors)]}"
            taken = taken._replace(sample=None, problem=problem)
        if (sample := arm.accept(taken, _CANNOT_SHARE)) and taken.usage:
            timed = {
                arm.own_name(name): one for name, one in sample.series.items() if one.times_ns and one.cpu_times_ns
            }
            sides.append(
                {
                    name: DuetTimes(median(one.times_ns), median(one.cpu_times_ns), taken.usage)
                    for name, one in timed.items()
                }
            )
    if base.problem or head.problem:
        return None
    return {name: (sides[0][name], sides[1][name]) for name in sides[0] if name in sides[1]} if len(sides) == 2 else {}


def _has_own_hardware(step: Step, *, is_cpu: bool) -> bool:
    if step.resources.gpus or (step.task.device and spec_of(step.task.device).remote):
        return True
    return bool(step.device and not step.device.emulated and not is_cpu)
