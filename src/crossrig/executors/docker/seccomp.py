"""A filter of system calls for a container that runs a profiler.

An engine's own filter refuses perf_event_open, and cannot be added to. It gives way only to a capability: SYS_ADMIN,
which allows far more, or in some releases PERFMON. This one refuses the other calls that such filters do.
"""

import errno
import json

_REFUSED = """
    acct add_key bpf clock_settime delete_module finit_module fsconfig fsmount fsopen fspick init_module io_uring_enter
    io_uring_register io_uring_setup ioperm iopl kexec_file_load kexec_load keyctl lookup_dcookie mount mount_setattr
    move_mount open_by_handle_at open_tree pivot_root quotactl reboot request_key setns settimeofday swapoff swapon
    syslog umount2 unshare uselib userfaultfd
"""
_CLONE_NEWUSER = 0x10000000


def filter_with_perf_events() -> str:
    new_user = {"index": 0, "op": "SCMP_CMP_MASKED_EQ", "value": _CLONE_NEWUSER, "valueTwo": _CLONE_NEWUSER}
    rules = [
        {"names": _REFUSED.split(), "action": "SCMP_ACT_ERRNO"},
        {"names": ["clone"], "action": "SCMP_ACT_ERRNO", "args": [new_user]},
        # A filter cannot read its flags. With this error, the C library uses clone.
        {"names": ["clone3"], "action": "SCMP_ACT_ERRNO", "errnoRet": errno.ENOSYS},
    ]
    return json.dumps({"defaultAction": "SCMP_ACT_ALLOW", "syscalls": rules})
