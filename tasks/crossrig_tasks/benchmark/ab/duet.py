"""Running both sides at once, on one core."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from crossrig.api import write_atomically
from crossrig_tasks.benchmark.ab.arms import BenchmarkArm
from crossrig_tasks.benchmark.ab.guards import NO_CPU_TIME, DuetTimes
from crossrig_tasks.benchmark.measure.sampler import SampleAttempt
from crossrig_tasks.devices.spec import spec_of
from crossrig_tasks.program_api.measuring.usage import READY, Usage

_CANNOT_SHARE = (
    ", in a duet. It passed alone, so it may not be able to run twice at once, as when it binds a port or writes a "
    'fixed file. Pass --method pairs, or take out "duet: true"'
)


class Duet:
    def __init__(self, base: BenchmarkArm, head: BenchmarkArm) -> None:
        self._arms = base, head
        self.has_harness = any(arm.format and arm.format.name != "time" for arm in self._arms)
        self.reason_not_to_share = _reason_not_to_share(base) or _reason_not_to_share(head)
        """As far as is known before it runs."""

    @property
    def usages(self) -> tuple[Usage, Usage] | None:
        """Those of the last runs alone, if their threads could be watched."""
        base, head = (arm.usage for arm in self._arms)
        return (base, head) if base and head and None not in (base.blocked_ns, head.blocked_ns) else None

    def cpu_times(self, series: str) -> tuple[float, float] | None:
        """Those of the last runs alone."""
        base, head = (arm.cpu_times.get(series) for arm in self._arms)
        return (base, head) if base and head else None

    def obstacle(self, series: str) -> str | None:
        """After a run alone of each side."""
        can_switch = all(arm.format and arm.format.for_cpu_time for arm in self._arms)
        return self.reason_not_to_share or (None if can_switch or self.cpu_times(series) else NO_CPU_TIME)

    def take(self, detail: str) -> dict[str, tuple[DuetTimes, DuetTimes]]:
        """The series for which both sides report CPU time."""
        arms = random.sample(self._arms, 2)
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
        base, head = (_times(arm, runs[arm].result()) for arm in self._arms)
        return {name: (base[name], head[name]) for name in base if name in head}


def _times(arm: BenchmarkArm, taken: SampleAttempt) -> dict[str, DuetTimes]:
    if taken.sample and (errors := taken.sample.errors.keys() - arm.first_errors):
        problem = f"reported an error in {min(errors)}: {taken.sample.errors[min(errors)]}"
        taken = taken._replace(sample=None, problem=problem)
    if not ((sample := arm.accept(taken, _CANNOT_SHARE)) and taken.usage):
        return {}
    return {
        arm.own_name(name): DuetTimes(median(one.times_ns), median(one.cpu_times_ns), taken.usage)
        for name, one in sample.series.items()
        if one.times_ns and one.cpu_times_ns
    }


def _reason_not_to_share(arm: BenchmarkArm) -> str | None:
    step, target = arm.step, arm.batch.workspace.targets.get(arm.step.task.target)
    is_remote = step.task.device and spec_of(step.task.device).remote
    is_gpu = step.resources.gpus or (step.device and not step.device.emulated and target and not target.architecture)
    if is_remote or is_gpu:
        return "its device cannot be shared"
    if step.worker:
        return "it runs on a cluster's worker"
    return f'it holds "{step.task.exclusive[0]}" alone' if step.task.exclusive else None
