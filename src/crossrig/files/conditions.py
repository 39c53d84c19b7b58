"""What, besides files, a run's answer may depend on. The fast path imports this."""

import hashlib
import os
import sys

VOLATILE_VARIABLES = frozenset({"_", "OLDPWD", "PWD", "SHLVL"})
"""A shell changes these by itself."""
_BOOT = "/proc/sys/kernel/random/boot_id"


def conditions(*more: object) -> str:
    """A digest of the variables, the user, the Python and the machine. A restart may bring another CPU."""
    variables = sorted(item for item in os.environ.items() if item[0] not in VOLATILE_VARIABLES)
    machine: list[object] = [os.uname()]
    if sys.platform == "linux" and os.path.exists(_BOOT):
        with open(_BOOT, "rb") as boot:
            machine += [boot.read(), len(os.sched_getaffinity(0))]
    return hashlib.sha256(ascii((variables, os.getuid(), sys.executable, machine, more)).encode()).hexdigest()[:32]
