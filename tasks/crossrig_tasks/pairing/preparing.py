"""Building and verifying all that both sides need, so that they can then be sampled in any order."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing

import msgspec

from crossrig.cancel import Cancel
from crossrig.errors import Cancelled
from crossrig.graph.selection import Selection, closure
from crossrig.running.batch import Batch
from crossrig.running.options import Options
from crossrig.running.run import Run
from crossrig_tasks.pairing.narration import Narration
from crossrig_tasks.pairing.sides import Side, Sides


def with_both_prepared(
    sides: Sides, options: Options, passed: Sequence[str], cancel: Cancel, use: Callable[[Batch, Batch], None]
) -> None:
    """`use` is given the base's batch and the head's. Raises Cancelled if it is never reached."""
    base, head, matches = sides
    bases = [match.base for match in matches if match.base and match.head]
    heads = [match.head for match in matches if match.head]
    reached = []

    def prepare(side: Side, prefix: str, labels: Iterable[str], then: Callable[[Batch], None]) -> None:
        chosen = frozenset(labels)
        selection = Selection(chosen, closure(side.workspace.plan.tasks, chosen)).with_arguments(passed)
        own = msgspec.structs.replace(options, keep_going=True, own_paths=True, temporary=bool(side.origin))
        run = Run(side.workspace, selection, own, [narration.listener(prefix, side.workspace.root)], cancel)
        run.perform(then) if chosen else then(Batch(run, []))

    def ready(base_batch: Batch, head_batch: Batch) -> None:
        cancel.check()
        reached.append(True)
        use(base_batch, head_batch)

    def prepare_base(head_batch: Batch) -> None:
        cancel.check()
        prepare(base, f"{base.name} ", bases, lambda base_batch: ready(base_batch, head_batch))

    with closing(Narration()) as narration:
        if base.workspace is head.workspace:
            prepare(head, "", [*bases, *heads], lambda batch: ready(batch, batch))
        else:
            prepare(head, f"{head.name} ", heads, prepare_base)
    if not reached:
        raise Cancelled
