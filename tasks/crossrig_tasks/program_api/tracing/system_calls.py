"""The Linux system calls that name a file, and the seccomp filter that stops a process at those alone."""

from __future__ import annotations

import struct
from typing import NamedTuple


class Call(NamedTuple):
    action: str
    """What `Decoder` does with it."""
    paths: tuple[tuple[int | None, int], ...] = ()
    """For each path, the positions of the arguments that hold its folder's descriptor and its text."""
    flags: int | None = None
    """The position of its flags."""
    follows: bool = True
    """Whether it follows a symlink in the last name, unless its flags say otherwise."""


class Architecture(NamedTuple):
    audit: int
    """Its AUDIT_ARCH_ constant."""
    column: int
    seccomp: int
    clone: int


class Fstat(NamedTuple):
    """Some releases of glibc make `fstat` a `newfstatat` of an empty path, and a filter cannot read a path.

    But that one is a constant of the library. So it lies at a fixed distance from the instruction that makes the call.
    """

    number: int
    distance: int
    """Modulo 2 ** 32."""


ARCHITECTURES = {"x86_64": Architecture(0xC000003E, 0, 317, 56), "aarch64": Architecture(0xC00000B7, 1, 277, 220)}
LAST_KNOWN = 470
"""A call with a higher number is newer than this table, and may name a file."""

_PLAIN, _AT = ((None, 0),), ((0, 1),)
_TWO, _TWO_AT = ((None, 0), (None, 1)), ((0, 1), (2, 3))
_CALLS: dict[str, tuple[int | None, int | None, Call]] = {
    "open": (2, None, Call("open", _PLAIN, 1)),
    "openat": (257, 56, Call("open", _AT, 2)),
    "openat2": (437, 437, Call("open_how", _AT, 2)),
    "creat": (85, None, Call("change", _PLAIN)),
    "execve": (59, 221, Call("execute", _PLAIN)),
    "execveat": (322, 281, Call("execute", _AT, 4)),
    "stat": (4, None, Call("stat", _PLAIN)),
    "lstat": (6, None, Call("stat", _PLAIN, follows=False)),
    "newfstatat": (262, 79, Call("stat", _AT, 3)),
    "statx": (332, 291, Call("stat", _AT, 2)),
    "access": (21, None, Call("probe", _PLAIN)),
    "faccessat": (269, 48, Call("probe", _AT)),
    "faccessat2": (439, 439, Call("probe", _AT, 3)),
    "chdir": (80, 49, Call("probe", _PLAIN)),
    "statfs": (137, 43, Call("probe", _PLAIN)),
    "getxattr": (191, 8, Call("probe", _PLAIN)),
    "lgetxattr": (192, 9, Call("probe", _PLAIN, follows=False)),
    "listxattr": (194, 11, Call("probe", _PLAIN)),
    "llistxattr": (195, 12, Call("probe", _PLAIN, follows=False)),
    "getxattrat": (464, 464, Call("probe", _AT, 2)),
    "listxattrat": (465, 465, Call("probe", _AT, 2)),
    "file_getattr": (468, 468, Call("probe", _AT, 4)),
    "inotify_add_watch": (254, 27, Call("probe", ((None, 1),))),
    "name_to_handle_at": (303, 264, Call("probe", _AT)),
    "readlink": (89, None, Call("probe", _PLAIN, follows=False)),
    "readlinkat": (267, 78, Call("probe", _AT, follows=False)),
    "getdents": (78, None, Call("list")),
    "getdents64": (217, 61, Call("list")),
    "mkdir": (83, None, Call("create", _PLAIN, follows=False)),
    "mkdirat": (258, 34, Call("create", _AT, follows=False)),
    "mknod": (133, None, Call("create", _PLAIN, follows=False)),
    "mknodat": (259, 33, Call("create", _AT, follows=False)),
    "symlink": (88, None, Call("create", ((None, 1),), follows=False)),
    "symlinkat": (266, 36, Call("create", ((1, 2),), follows=False)),
    "link": (86, None, Call("link", _TWO, follows=False)),
    "linkat": (265, 37, Call("link", _TWO_AT, follows=False)),
    "unlink": (87, None, Call("remove", _PLAIN, follows=False)),
    "unlinkat": (263, 35, Call("remove", _AT, follows=False)),
    "rmdir": (84, None, Call("remove", _PLAIN, follows=False)),
    "rename": (82, None, Call("move", _TWO, follows=False)),
    "renameat": (264, 38, Call("move", _TWO_AT, follows=False)),
    "renameat2": (316, 276, Call("move", _TWO_AT, follows=False)),
    "truncate": (76, 45, Call("change", _PLAIN)),
    "chmod": (90, None, Call("change", _PLAIN)),
    "fchmodat": (268, 53, Call("change", _AT)),
    "fchmodat2": (452, 452, Call("change", _AT, 3)),
    "chown": (92, None, Call("change", _PLAIN)),
    "lchown": (94, None, Call("change", _PLAIN, follows=False)),
    "fchownat": (260, 54, Call("change", _AT, 4)),
    "utime": (132, None, Call("change", _PLAIN)),
    "utimes": (235, None, Call("change", _PLAIN)),
    "futimesat": (261, None, Call("change", _AT)),
    "utimensat": (280, 88, Call("change", _AT, 3)),
    "setxattr": (188, 5, Call("change", _PLAIN)),
    "lsetxattr": (189, 6, Call("change", _PLAIN, follows=False)),
    "removexattr": (197, 14, Call("change", _PLAIN)),
    "lremovexattr": (198, 15, Call("change", _PLAIN, follows=False)),
    "setxattrat": (463, 463, Call("change", _AT, 2)),
    "removexattrat": (466, 466, Call("change", _AT, 2)),
    "file_setattr": (469, 469, Call("change", _AT, 4)),
    "connect": (42, 203, Call("connect")),
    "bind": (49, 200, Call("bind")),
    "ptrace": (101, 117, Call("trace")),
    "io_uring_setup": (425, 425, Call("hide")),
    "open_by_handle_at": (304, 265, Call("hide")),
    "chroot": (161, 51, Call("hide")),
    "pivot_root": (155, 41, Call("hide")),
    "mount": (165, 40, Call("hide")),
    "move_mount": (429, 429, Call("hide")),
    "open_tree": (428, 428, Call("hide")),
    "open_tree_attr": (467, 467, Call("hide")),
    "setns": (308, 268, Call("hide")),
}
"""By name: its number on x86-64 and on AArch64, and how to read it."""

_LOAD, _IF_EQUAL, _IF_ABOVE, _IF_SET, _RETURN = 0x20, 0x15, 0x25, 0x45, 0x06
_COPY_TO_X, _SUBTRACT_X = 0x07, 0x1C
_ALLOW, _TRACE = 0x7FFF0000, 0x7FF00000
_NUMBER, _ARCHITECTURE, _INSTRUCTION, _FIRST_ARGUMENT = 0, 4, 8, 16
AT_EMPTY_PATH = 0x1000
_CLONE_UNTRACED = 0x00800000


def calls_of(architecture: Architecture) -> dict[int, tuple[str, Call]]:
    """By number. LeakSanitizer's use of ptrace shows only as the `clone` of a thread that no tracer may follow."""
    numbered = (((first, second)[architecture.column], name, call) for name, (first, second, call) in _CALLS.items())
    calls = {number: (name, call) for number, name, call in numbered if number is not None}
    return calls | {architecture.clone: ("clone", Call("trace"))}


def seccomp_filter(architecture: Architecture, fstat: Fstat | None) -> bytes:
    """A classic BPF program. A jump's operands count the instructions to skip if it holds, and if it does not."""
    numbers = sorted(calls_of(architecture).keys() - {architecture.clone})
    count = len(numbers)
    program = [
        *(_allowing(fstat, architecture) if fstat else ()),
        (_LOAD, 0, 0, _ARCHITECTURE),
        (_IF_EQUAL, 0, count + 6, architecture.audit),
        (_LOAD, 0, 0, _NUMBER),
        (_IF_ABOVE, count + 4, 0, LAST_KNOWN),
        *((_IF_EQUAL, count - at + 3, 0, number) for at, number in enumerate(numbers)),
        (_IF_EQUAL, 0, 2, architecture.clone),
        (_LOAD, 0, 0, _FIRST_ARGUMENT),
        (_IF_SET, 1, 0, _CLONE_UNTRACED),
        (_RETURN, 0, 0, _ALLOW),
        (_RETURN, 0, 0, _TRACE),
    ]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)


def _allowing(fstat: Fstat, architecture: Architecture) -> list[tuple[int, int, int, int]]:
    """Any other call goes on to the instruction after these."""
    return [
        (_LOAD, 0, 0, _ARCHITECTURE),
        (_IF_EQUAL, 0, 10, architecture.audit),
        (_LOAD, 0, 0, _NUMBER),
        (_IF_EQUAL, 0, 8, fstat.number),
        (_LOAD, 0, 0, _FIRST_ARGUMENT + 3 * 8),
        (_IF_EQUAL, 0, 6, AT_EMPTY_PATH),
        (_LOAD, 0, 0, _INSTRUCTION),
        (_COPY_TO_X, 0, 0, 0),
        (_LOAD, 0, 0, _FIRST_ARGUMENT + 8),
        (_SUBTRACT_X, 0, 0, 0),
        (_IF_EQUAL, 0, 1, fstat.distance),
        (_RETURN, 0, 0, _ALLOW),
    ]
