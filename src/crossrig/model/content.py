"""What a path holds, in the form that keys, cache entries and requests store.

A file is its SHA-256, followed by `x` if it is executable. A link is `->` and its target, after the file that it leads
to if it was followed. An empty folder is `/`. Only this module knows that spelling.
"""

Content = str
Contents = dict[str, Content]
"""By path, relative to the workspace's root."""
Modes = dict[str, int]
"""The permissions of those paths that have fewer than usual."""
Stamp = tuple[int, int, int, int]
"""A file's modification time, change time, size and inode."""
FileState = tuple[Stamp, Content]
FileStates = dict[str, FileState]

EMPTY_FOLDER: Content = "/"
_LINK = "->"
_DIGEST_LENGTH = 64


def file_content(digest: str, mode: int) -> Content:
    return digest + "x" if mode & 0o100 else digest


def link_content(target: str, file: Content = "") -> Content:
    return file + _LINK + target


def digest_in(content: Content) -> str | None:
    """None for a folder, and for a link that was not followed."""
    return None if content == EMPTY_FOLDER or content.startswith(_LINK) else content[:_DIGEST_LENGTH]


def is_executable(content: Content) -> bool:
    return without_link(content).endswith("x")


def is_plain_file(content: Content) -> bool:
    return digest_in(content) is not None and content[_DIGEST_LENGTH:] in ("", "x")


def link_target(content: Content) -> str | None:
    """None unless it is a link that was not followed."""
    return content.removeprefix(_LINK) if content.startswith(_LINK) else None


def without_link(content: Content) -> Content:
    """The file that a link leads to. What the link says may be an absolute path, which no key may hold."""
    return content.partition(_LINK)[0]


def contents_of(files: FileStates) -> Contents:
    return {path: content for path, (_, content) in files.items()}
