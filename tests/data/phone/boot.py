"""The phone container's first process: adbd, an adb server that can see nothing else, and two broken phones."""

import os
import socket
import struct
import subprocess
import sys
import threading
import time
from pathlib import Path

UNAUTHORISED, SILENT = 6001, 6002

# adbd is a shell with no authentication, which also listens on vsock. No network namespace confines that.
try:
    socket.socket(socket.AF_VSOCK)
except PermissionError:
    pass
else:
    sys.exit("vsock is not denied here, so adbd is not started.")
if [
    name
    for _, name in socket.if_nameindex()
    if Path("/sys/devices/virtual/net", name, "operstate").read_text() == "up\n"
]:
    sys.exit("This container has a network, so adbd is not started.")


def answer(connection, port):
    """A phone that asks for another key, whichever it is given; or one that says nothing."""
    (auth,) = struct.unpack("<I", b"AUTH")
    with connection, connection.makefile("rb") as stream:
        while header := stream.read(24):
            command, kind, _, length = struct.unpack("<4I8x", header)
            stream.read(length)
            if port == UNAUTHORISED and (command, kind) != (auth, 3):
                connection.sendall(struct.pack("<6I", auth, 1, 0, 20, 0, auth ^ 0xFFFFFFFF) + bytes(20))


def serve(port):
    with socket.create_server(("127.0.0.1", port)) as server:
        while True:
            threading.Thread(target=answer, args=(server.accept()[0], port), daemon=True).start()


for port in (UNAUTHORISED, SILENT):
    threading.Thread(target=serve, args=(port,), daemon=True).start()
(program,) = (
    path
    for path in Path("/adbd").rglob("adbd")
    if path.is_file() and not path.is_symlink() and os.access(path, os.X_OK)
)
libraries = ":".join({str(path.parent) for path in Path("/adbd").rglob("*.so*")})
variables = {"PATH": "/phone/bin:/usr/bin", "LD_LIBRARY_PATH": libraries, "LD_PRELOAD": "/phone/arm_cpu.so"}
variables |= {"HWLOC_SYNTHETIC": "numa:1(memory=4GB) core:2 pu:1", "POCL_CACHE_DIR": "/tmp"}  # For its OpenCL.
adbd = subprocess.Popen([program], env=variables)
Path("/phone/adbd.pid").write_text(str(adbd.pid))
while adbd.poll() is None and socket.socket().connect_ex(("127.0.0.1", 5555)):
    time.sleep(0.02)
subprocess.run(
    ["adb", "-L", "localfilesystem:/phone/adb.sock", "server", "nodaemon"], env={"PATH": "/usr/bin", "HOME": "/phone"}
)
