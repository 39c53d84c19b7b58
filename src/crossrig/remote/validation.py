"""Whether an entry from another machine may be restored here."""

import re

from crossrig.cache.entry import CacheEntry
from crossrig.files.gitignore import ALWAYS_IGNORED
from crossrig.files.globs import ancestors, covered, parse_globs, unmatched
from crossrig.model.content import EMPTY_FOLDER, is_plain_file, link_target
from crossrig.model.task import Task

DIGEST = re.compile(r"[0-9a-f]{64}")
_LONGEST_NAME, _LONGEST_PATH = 255, 4095


def reason_to_reject(entry: CacheEntry, task: Task) -> str | None:
    """Restoring it must write only the task's declared outputs, and leave no link out of its package."""
    if entry.label != task.label:
        return f"it is the result of {entry.label!a}"
    if not all(map(DIGEST.fullmatch, (entry.key, *entry.blobs()))):
        return "it holds a digest that is not a SHA-256"
    globs = parse_globs(task.folder, task.outputs)
    for path, content in entry.outputs.items():
        names = path.split("/")
        if not _is_a_path(path) or {"", ".", ".."}.intersection(names):
            return f"{path!a} is not a plain relative path"
        if not covered(globs, path) or ALWAYS_IGNORED.intersection(path.lower().split("/")):
            return f"{path!a} is not among the task's outputs"
        if any(above in entry.outputs for above in ancestors(path) if above != path):
            return f"{path!a} lies beneath another of its files or links"
        if (target := link_target(content)) is not None:
            depth = len(names) - 1 - len(task.folder.split("/") if task.folder else ())
            if not _stays_within(target, depth):
                return f"the link {path!a} leads outside its package"
        elif content != EMPTY_FOLDER and not is_plain_file(content):
            return f"{path!a} is neither a file, a link nor a folder"
    if missing := unmatched(globs, entry.outputs):
        return f'it lacks the output "{missing[0]}"'
    return None


def _is_a_path(text: str) -> bool:
    encoded = text.encode()
    fits = len(encoded) <= _LONGEST_PATH and max(map(len, encoded.split(b"/"))) <= _LONGEST_NAME
    return bool(text) and fits and "\0" not in text and not text.startswith("/")


def _stays_within(target: str, depth: int) -> bool:
    """After a name, ".." could climb from wherever another link leads. So it may only come first."""
    names = [name for name in target.split("/") if name not in ("", ".")]
    climbs = names.count("..")
    return _is_a_path(target) and climbs <= depth and ".." not in names[climbs:] and ALWAYS_IGNORED.isdisjoint(names)
