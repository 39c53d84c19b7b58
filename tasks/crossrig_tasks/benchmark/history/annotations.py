"""What a history holds beside results: verdicts on commits, and regressions that were accepted."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, ClassVar

import msgspec

from crossrig.api import Commits, UsageError
from crossrig_tasks.benchmark.results.series import SeriesKey

SCHEMA = 1


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Cause(msgspec.Struct, frozen=True):
    name: str
    share: float | None = None
    file: str = ""


class Profile(msgspec.Struct, frozen=True):
    notes: Sequence[str] = ()
    """They say how far the causes can be trusted."""


class SeriesVerdict(msgspec.Struct, frozen=True, kw_only=True):
    """The fields of a verdict that a history keeps."""

    id: str
    metric: str
    device: str | None = None
    verdict: str
    change: float | None = None
    interval: tuple[float, float] | None = None
    causes: Sequence[Cause] = ()
    profile: Profile | None = None


class PublishedVerdicts(msgspec.Struct, frozen=True, kw_only=True):
    FOLDER: ClassVar[str] = "verdicts"

    schema: int = SCHEMA
    tool: str
    commits: Sequence[str]
    """Those that the change lies in, if there is one. The oldest comes first."""
    benchmarks: Sequence[SeriesVerdict]
    date: str = msgspec.field(default_factory=_now)


class Acceptance(msgspec.Struct, frozen=True, kw_only=True):
    FOLDER: ClassVar[str] = "accepted"

    schema: int = SCHEMA
    commits: Sequence[str]
    series: Sequence[SeriesKey]
    reason: str
    date: str = msgspec.field(default_factory=_now)


class _BisectStep(msgspec.Struct, frozen=True):
    change: float | None = None
    interval: tuple[float, float] | None = None


class _Printed(msgspec.Struct, frozen=True):
    """What `ab --json` or `bisect --json` prints."""

    base_commit: str | None = None
    head_commit: str | None = None
    benchmarks: Sequence[SeriesVerdict] = ()
    benchmark: SeriesVerdict | None = None
    culprit: str | None = None
    candidates: Sequence[str] = ()
    steps: Sequence[_BisectStep] = ()
    causes: Sequence[Cause] = ()
    profile: Profile | None = None


def are_verdicts(content: Any) -> bool:
    return isinstance(content, dict) and any(
        content.keys() >= keys for keys in ({"base", "head"}, {"culprit", "steps"})
    )


def verdicts_to_publish(content: Any, commits: Commits, source: str) -> PublishedVerdicts:
    """`content` is the JSON of `ab` or `bisect`, and `source` is what to call it."""
    try:
        found = msgspec.convert(content, _Printed)
    except msgspec.ValidationError as error:
        raise UsageError(f"{source} is damaged: {error}.") from None
    if not (found.base_commit and found.head_commit):
        raise UsageError(f"{source} is not of two commits. Compare with --base, and commit your changes first.")
    base, head = (commits.require(one, source) for one in (found.base_commit, found.head_commit))
    if not (between := commits.first_parents(head, after=base)[::-1]):
        raise UsageError(f"{source} cannot be published, since its base is not an ancestor of its head.")
    if found.benchmark:
        own = [commit for commit in between if commit in found.candidates] or between
        # The last step compares the culprit with its parent.
        size = msgspec.structs.asdict(found.steps[-1]) if found.culprit and found.steps else {}
        benchmarks = [msgspec.structs.replace(found.benchmark, causes=found.causes, profile=found.profile, **size)]
        return PublishedVerdicts(tool="bisect", commits=own, benchmarks=benchmarks)
    return PublishedVerdicts(tool="ab", commits=between, benchmarks=found.benchmarks)
