"""Telling Meson about a task's target. It takes the compilers, `ar` and pkg-config from their usual variables."""

from __future__ import annotations

import re

_FAMILIES = {r"i\d86": "x86", r"arm(?!64).*": "arm", r"arm64": "aarch64", r"p(ower)?pc64.*": "ppc64"}
_BIG_ENDIAN = ("s390x", "ppc64", "powerpc64", "powerpc", "mips", "mips64", "sparc64", "aarch64_be", "armeb")


def cross_file_text(triple: str, launcher: str) -> str:
    """The sanity check would run a program, and so need an emulator only to build."""
    cpu = triple.partition("-")[0]
    family = next((name for pattern, name in _FAMILIES.items() if re.fullmatch(pattern, cpu)), cpu)
    system = next((name for name in ("android", "linux", "freebsd", "darwin") if name in triple), "none")
    return f"""[host_machine]
system = '{system}'
cpu_family = '{family}'
cpu = '{cpu}'
endian = '{"big" if cpu in _BIG_ENDIAN else "little"}'

[binaries]
exe_wrapper = '''{launcher}'''

[properties]
needs_exe_wrapper = true
skip_sanity_check = true
"""
