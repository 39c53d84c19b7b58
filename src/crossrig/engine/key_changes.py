"""Saying how a key differs from the one with which its task last succeeded."""

from collections.abc import Collection, Iterator

from crossrig.engine.records import Parts
from crossrig.model.content import digest_in, is_executable

_SUBJECTS = {
    "outputs": "its list of outputs",
    "unkeyed variables": "its list of unkeyed variables",
    "task": "the cache's format",
    "device": "its device",
    "portability": '"portable: true"',
}


def key_changes(before: Parts | None, now: Parts, unknown: Collection[str]) -> Iterator[str]:
    """Both are `parts_with_details`. `unknown` are the dependencies whose outputs are not known yet."""
    if before is None:
        yield "it has not yet succeeded in this workspace"
        return
    differing = sorted(name for name in before.keys() | now.keys() if before.get(name) != now.get(name))
    for name in differing:
        kind, _, subject = name.partition(" ")
        if kind == "dependency" and subject not in unknown and name in before and name in now:
            prefix = f"from {subject}\0"
            files = [(other, other.removeprefix(prefix)) for other in differing if other.startswith(prefix)]
            for other, path in files:
                yield f"{path}, from the dependency {subject}, {_change(before.get(other), now.get(other))}"
            if not files:
                yield f"what the dependency {subject} gives it has changed"
        elif kind == "dependency" and (name not in before or name not in now):
            yield f"the {name} {_change(before.get(name), now.get(name))}"
        elif name in ("environment", "described"):
            if name == "environment":
                yield f"its environment was {before.get('described')}, and is {now['described']}"
        elif name == "command":
            yield f"its command was {before.get(name)}, and is {now[name]}"
        elif kind not in ("dependency", "from", "inputs"):
            yield f"{_SUBJECTS.get(name, f'the {name}')} {_change(before.get(name), now.get(name))}"


def _change(before: str | None, now: str | None) -> str:
    if before is None or now is None:
        return "is new" if before is None else "is gone"
    if digest_in(before) == digest_in(now) and is_executable(before) != is_executable(now):
        return "is now executable" if is_executable(now) else "is no longer executable"
    return "has changed"
