"""Path patterns: `*`, `?` and `[a-z]` within a name, `**` across folders, `{a,b}` for either, `!` to leave out.

A pattern that matches a folder covers everything beneath it. Paths are relative to the workspace's root.
"""

import functools
import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

Lister = Callable[[str], tuple[Sequence[str], Sequence[str]]]
"""Gives the names of a folder's files, and of its folders."""

_WILD = re.compile(r"[*?\[]")
_MOST_ALTERNATIVES = 256


def join_path(folder: str, name: str) -> str:
    """A path in a folder of the workspace. The root is the empty string."""
    return f"{folder}/{name}" if folder else name


def ancestors(path: str) -> Iterator[str]:
    """The path, then each folder above it, ending with the root."""
    while path:
        yield path
        path = path.rpartition("/")[0]
    yield ""


def is_within(path: str, folder: str) -> bool:
    """Whether the path is that folder of the workspace, or lies beneath it."""
    return not folder or path == folder or path.startswith(folder + "/")


class Glob(NamedTuple):
    text: str
    base: str
    """The part before the first wildcard."""
    rest: tuple[str, ...]
    negated: bool

    @property
    def parent(self) -> str:
        """The deepest folder that holds all that it matches."""
        return self.base if self.rest else self.base.rpartition("/")[0]

    def covers(self, path: str) -> bool:
        if not is_within(path, self.base):
            return False
        beneath, matches = path[len(self.base) :].lstrip("/"), _matcher("/".join(self.rest))
        return not self.rest or any(map(matches, filter(None, ancestors(beneath))))

    def search(self, lister: Lister) -> Iterator[tuple[str, bool]]:
        """What the wildcards match, and whether each is a folder. A path may come more than once."""
        pending = [(self.base, self.rest)]
        while pending:
            folder, rest = pending.pop()
            files, folders = lister(folder)
            if rest[0] == "**":
                pending.append((folder, rest[1:]))
                pending += [(join_path(folder, name), rest) for name in folders]
            elif len(rest) > 1:
                pending += [(join_path(folder, name), rest[1:]) for name in filter(_matcher(rest[0]), folders)]
            else:
                yield from ((join_path(folder, name), False) for name in filter(_matcher(rest[0]), files))
                yield from ((join_path(folder, name), True) for name in filter(_matcher(rest[0]), folders))

    def overlaps(self, other: "Glob") -> bool:
        """Whether one path could be covered by both."""
        outer, inner = (self, other) if len(self.base) <= len(other.base) else (other, self)
        if not is_within(inner.base, outer.base):
            return False
        between = [_WILD.sub(r"[\g<0>]", name) for name in inner.base[len(outer.base) :].split("/") if name]
        return _overlap(outer.rest, (*between, *inner.rest), not outer.rest, not inner.rest)


def parse_glob(folder: str, text: str) -> Glob:
    """`text` is relative to `folder`, or to the root if it starts with `//`. Raises ValueError with the fault."""
    pattern = text.removeprefix("!")
    if pattern.startswith("//"):
        folder, pattern = "", pattern[2:]
    if pattern.startswith("/"):
        raise ValueError('is an absolute path. Start with "//" to mean the root of the workspace')
    base, rest = _split(pattern)
    if ".." in rest:
        raise ValueError('has ".." after a wildcard')
    base = join_path(folder, base) if base else folder
    if ".." in base:
        base = posixpath.normpath(base)
        if is_within(base, ".."):
            raise ValueError("leads outside the workspace")
    return Glob(text, "" if base == "." else base, rest, text.startswith("!"))


def parse_globs(folder: str, texts: Iterable[str]) -> Sequence[Glob]:
    """As `parse_glob`, with one result for each alternative of each pattern, as in `{a,b}`."""
    return _parse_globs(folder, tuple(texts))


@functools.cache
def _parse_globs(folder: str, texts: tuple[str, ...]) -> tuple[Glob, ...]:
    return tuple([glob for text in texts for glob in _alternatives(folder, text)])


def unmatched(globs: Sequence[Glob], paths: Collection[str]) -> list[str]:
    """The patterns that cover none of these paths."""
    matched = {glob.text for glob in globs if glob.negated or any(map(glob.covers, paths))}
    return list(dict.fromkeys(glob.text for glob in globs if glob.text not in matched))


def escape_glob(path: str) -> str:
    """The pattern that matches just this path."""
    return re.sub(r"[*?\[{]", r"[\g<0>]", path)


@functools.cache
def compile_pattern(pattern: str) -> Callable[[str], object]:
    """Matches a whole relative path, as git's patterns do: a backslash escapes, and wildcards match dotfiles."""
    if not re.search(r"[\\\[?]|\*\*", pattern):  # Nearly all, and importing wcmatch adds a tenth to a cached run.
        return re.compile("[^/]*".join(map(re.escape, pattern.split("*")))).fullmatch
    from wcmatch import glob

    (regex,), _ = glob.translate(pattern, flags=glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX)
    return re.compile(regex).match


def covered(globs: Sequence[Glob], path: str) -> bool:
    """The last pattern that covers a path decides."""
    for glob in reversed(globs):
        if glob.covers(path):
            return not glob.negated
    return False


def _alternatives(folder: str, text: str) -> tuple[Glob, ...]:
    """The text as it stands is one of them, since a file's name may hold braces and a comma."""
    if "{" not in text or "," not in text:
        return (parse_glob(folder, text),)
    import bracex

    try:
        spellings = dict.fromkeys([*bracex.expand(text, keep_escapes=True, limit=_MOST_ALTERNATIVES), text])
    except bracex.ExpansionLimitException:
        raise ValueError(f"has more than the limit of {_MOST_ALTERNATIVES} alternatives") from None
    return tuple(parse_glob(folder, one)._replace(text=text) for one in spellings)


def _matcher(pattern: str) -> Callable[[str], object]:
    return compile_pattern(pattern.replace("\\", "\\\\"))


@functools.cache
def _split(pattern: str) -> tuple[str, tuple[str, ...]]:
    names = [name for name in pattern.split("/") if name not in ("", ".")]
    literal = next((at for at, name in enumerate(names) if _WILD.search(name)), len(names))
    rest = [name for at, name in enumerate(names) if at >= literal and names[at : at + 2] != ["**", "**"]]
    if rest[-1:] == ["**"]:
        rest[-1] = "*"  # The same files, since a folder that matches covers what is beneath it.
    return "/".join(names[:literal]), tuple(rest)


def _overlap(one: Sequence[str], other: Sequence[str], one_is_folder: bool, other_is_folder: bool) -> bool:
    if not one or not other:
        # `*.o` could match a folder that holds what `**/*.a` matches, but nobody means it to.
        return (not one and (one_is_folder or not other)) or (not other and other_is_folder)
    one_is_folder |= tuple(one) == ("*",) or (len(one) == 1 and not _WILD.search(one[0]))
    other_is_folder |= tuple(other) == ("*",) or (len(other) == 1 and not _WILD.search(other[0]))
    if "**" in (one[0], other[0]):
        steps = [(one[1:], other), (one, other[1:])]
    else:
        steps = [(one[1:], other[1:])] if _names_overlap(one[0], other[0]) else []
    return any(_overlap(left, right, one_is_folder, other_is_folder) for left, right in steps)


def _names_overlap(one: str, other: str) -> bool:
    if not _WILD.search(one) or not _WILD.search(other):
        return bool(_matcher(one)(other) or _matcher(other)(one))
    ends = [re.split(r"[*?]|\[.+?\]", name) for name in (one, other)]
    heads, tails = sorted((end[0] for end in ends), key=len), sorted((end[-1] for end in ends), key=len)
    return heads[1].startswith(heads[0]) and tails[1].endswith(tails[0])
