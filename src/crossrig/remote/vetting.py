"""Whether an entry from another machine may be restored here."""

import re

from crossrig.cache.entry import EMPTY_FOLDER, LINK, Entry
from crossrig.files.globs import ancestors, covered, parse_globs
from crossrig.files.ignore import NEVER
from crossrig.graph.task import Task

DIGEST = re.compile(r"[0-9a-f]{64}")
_LONGEST_NAME, _LONGEST_PATH = 255, 4095


def objection(entry: Entry, task: Task) -> str | None:
    """Restoring it must write only the task's declared outputs, and leave no link out of its package."""
    if entry.label != task.label:
        return f"it is the result of {entry.label!a}"
    if not all(map(DIGEST.fullmatch, (entry.key, *entry.blobs()))):
        return "it holds a digest that is not a SHA-256"
    globs = parse_globs(task.folder, task.outputs)
    for path, state in entry.outputs.items():
        names = path.split("/")
        if not _is_a_path(path) or {"", ".", ".."}.intersection(names):
            return f"{path!a} is not a plain relative path"
        if not covered(globs, path) or NEVER.intersection(path.lower().split("/")):
            return f"{path!a} is not among the task's outputs"
        if any(above in entry.outputs for above in ancestors(path) if above != path):
            return f"{path!a} lies beneath another of its files or links"
        if state.startswith(LINK):
            depth = len(names) - 1 - len(task.folder.split("/") if task.folder else ())
            if not _stays_within(state.removeprefix(LINK), depth):
                return f"the link {path!a} leads outside its package"
        elif state != EMPTY_FOLDER and state[64:] not in ("", "x"):
            return f"{path!a} is neither a file, a link nor a folder"
    if lacking := next((one for one in globs if not one.negated and not any(map(one.covers, entry.outputs))), None):
        return f'it lacks the output "{lacking.text}"'
    return None


def _is_a_path(text: str) -> bool:
    encoded = text.encode()
    fits = len(encoded) <= _LONGEST_PATH and max(map(len, encoded.split(b"/"))) <= _LONGEST_NAME
    return bool(text) and fits and "\0" not in text and not text.startswith("/")


def _stays_within(target: str, depth: int) -> bool:
    """After a name, ".." could climb from wherever another link leads. So it may only come first."""
    names = [name for name in target.split("/") if name not in ("", ".")]
    climbs = names.count("..")
    return _is_a_path(target) and climbs <= depth and ".." not in names[climbs:] and NEVER.isdisjoint(names)
