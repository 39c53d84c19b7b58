"""As a script, prints the UUID of each device that CUDA shows here, in CUDA's order.

It has a process to itself, since the driver can hang, and cannot be unloaded.
"""

import ctypes
import sys
import uuid


def main() -> None:
    driver, count = ctypes.CDLL("libcuda.so.1"), ctypes.c_int()
    if driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)):
        sys.exit(1)
    for ordinal in range(count.value):
        device, found = ctypes.c_int(), ctypes.create_string_buffer(16)
        # Only the second version gives a MIG device its own UUID, and not its GPU's.
        if driver.cuDeviceGet(ctypes.byref(device), ordinal) or driver.cuDeviceGetUuid_v2(found, device):
            sys.exit(1)
        print(uuid.UUID(bytes=found.raw))


if __name__ == "__main__":
    main()
