"""Labels name one task. Patterns, which follow Bazel's, name any number."""

import posixpath
import re
from typing import NamedTuple

NAME_PATTERN = r"\w[\w.-]*"
"""The regular expression for the name of a task, a target or a device."""
HOST = "host"
"""The target of a task that has none."""
_TASK = re.compile(rf"(?P<name>{NAME_PATTERN}|\*)(?:\+(?P<variant>[\w.,=-]+))?(?:@(?P<target>{NAME_PATTERN}))?")


class Label(NamedTuple):
    """The parts of `//package:name+variant@target`. `str` joins them."""

    package: str
    name: str
    variant: str | None = None
    target: str | None = None

    @property
    def values(self) -> set[str]:
        """Its matrix values. A variant is these, and then its shard, joined by commas."""
        return {value for value in (self.variant or "").split(",") if not re.fullmatch(r"(\d+-of-\d+)?", value)}

    def with_value(self, value: str) -> "Label":
        """This label with one more value in its variant."""
        return self._replace(variant=",".join(filter(None, [self.variant, value])) or None)

    def has_variant(self, wanted: str | None) -> bool:
        return wanted is None or set(wanted.split(",")) <= set((self.variant or "").split(","))

    def __str__(self) -> str:
        variant = f"+{self.variant}" if self.variant else ""
        target = f"@{self.target}" if self.target else ""
        return f"//{self.package}:{self.name}{variant}{target}"


def parse_label(text: str, package: str = "") -> Label:
    """A label written in `package`. Raises ValueError if it is none."""
    folder, colon, task = text.rpartition(":")
    if not colon and text.startswith("//"):
        folder, task = text, text.rpartition("/")[2]
    match = _TASK.fullmatch(task)
    if not match or task.startswith("*") or (folder and not folder.startswith("//")):
        raise ValueError('a label such as "//libs/math:build" or ":build"')
    return Label(folder[2:].rstrip("/") if folder else package, *match.groups())


class Pattern(NamedTuple):
    package: str
    recursive: bool
    name: str | None
    variant: str | None
    target: str | None

    @property
    def wildcard(self) -> bool:
        return self.recursive or self.name is None

    def matches(self, label: Label) -> bool:
        beneath = self.recursive and (not self.package or label.package.startswith(self.package + "/"))
        return (
            (beneath or label.package == self.package)
            and self.name in (None, label.name)
            and label.has_variant(self.variant)
            and self.target in (None, label.target or HOST)
        )


def parse_pattern(text: str, folder: str = "", package: str = "") -> Pattern:
    """A pattern typed in `folder`, which lies in `package`. Raises ValueError if it is none."""
    path, colon, task = text.rpartition(":")
    if not colon:
        path, task = (text, "") if "/" in text or text == "..." else ("", text)
    if path:
        package = posixpath.normpath(path[2:] if path.startswith("//") else posixpath.join(folder, path))
    parent, _, last = package.rpartition("/")
    recursive = last == "..."
    match = _TASK.fullmatch(task or ("*" if recursive else last))
    if not match or not text or package.startswith(("/", "../")):
        raise ValueError('a pattern such as "//libs/math:build", ":build", "//libs/..." or "//...:build"')
    name, variant, target = match.groups()
    package = parent if recursive else "" if package == "." else package
    return Pattern(package, recursive, None if name in ("*", "all") else name, variant, target)
