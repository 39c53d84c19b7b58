"""Which phones adb sees, and what one is."""

import os
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from crossrig.api import Absent
from crossrig_tasks.devices.spec import ANY_PHONE
from crossrig_tasks.program_api.transport.connection import Connection
from crossrig_tasks.program_api.transport.route import DeviceFault, Route

_ADB_INTERFACE = {"bInterfaceClass": "ff", "bInterfaceSubClass": "42", "bInterfaceProtocol": "01"}
_REMEDIES = {
    "unauthorized": "Unlock it, and allow USB debugging from this computer.",
    "offline": "Plug it in again, or run `adb reconnect offline`.",
    "no": "This user may not open its USB device; add a udev rule for it.",
}
_PROPERTIES = (
    "product.model",
    "build.version.release",
    "build.fingerprint",
    "product.cpu.abi",
    "kernel.qemu",
    "boot.qemu",
)


class PhoneInfo(NamedTuple):
    model: str
    description: str
    build: str
    architecture: str
    emulated: bool


def choose_phone(route: Route, wanted: str) -> str | Absent:
    """The serial of a phone that is ready."""
    serial = os.environ.get("ANDROID_SERIAL", "") if wanted == ANY_PHONE else wanted
    states = _attached(route)
    if not serial and len(states) > 1:
        raise DeviceFault(
            f"{len(states)} phones are attached: {', '.join(sorted(states))}. "
            'Set ANDROID_SERIAL to one, or declare each under "devices" in registry.yaml.'
        )
    serial = serial or next(iter(states), "")
    if serial not in states:
        return Absent(
            f"needs the phone {serial}, which is not attached" if serial else "needs a phone, and adb sees none"
        )
    if (state := states[serial]) != "device":
        remedy = _REMEDIES.get(state.split()[0], "Start it normally.")
        raise DeviceFault(f'adb lists the phone {serial} as "{state}". {remedy}')
    return serial


def describe_phone(connection: Connection) -> PhoneInfo:
    lines = connection.ask("; ".join(f'echo "$(getprop ro.{name})"' for name in _PROPERTIES)).text.splitlines()
    if len(lines) != len(_PROPERTIES):
        raise DeviceFault(f"{connection.route.name} does not answer as Android does: {' '.join(lines[:1])}")
    model, release, build, abi, *emulated = lines
    architecture = "aarch64" if abi == "arm64-v8a" else abi
    return PhoneInfo(
        model, f"{model}, Android {release} ({connection.route.command[-1]})", build, architecture, "1" in emulated
    )


def _attached(route: Route) -> dict[str, str]:
    if not _worth_asking(route.patience):
        return {}
    try:
        done = subprocess.run(
            ["adb", "devices"], stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=route.patience
        )
    except subprocess.TimeoutExpired:
        raise DeviceFault(f"The adb server did not answer for {route.patience:.0f}s. Restart it.") from None
    if done.returncode:
        raise DeviceFault(f"adb cannot list the phones: {done.stderr.strip()}")
    return dict(line.split("\t", 1) for line in done.stdout.splitlines() if "\t" in line)


def _worth_asking(patience: float) -> bool:
    """adb leaves a server running, which a machine with no phone should be spared."""
    return (
        sys.platform != "linux" or _server_runs(patience) or any(map(_is_adb, Path("/sys/bus/usb/devices").glob("*:*")))
    )


def _server_runs(patience: float) -> bool:
    host = os.environ.get("ANDROID_ADB_SERVER_ADDRESS", "localhost")
    default = f"tcp:{host}:{os.environ.get('ANDROID_ADB_SERVER_PORT', '5037')}"
    kind, _, address = (os.environ.get("ADB_SERVER_SOCKET") or default).partition(":")
    with suppress(OSError, ValueError, OverflowError):
        if kind == "tcp":
            host, _, port = address.rpartition(":")
            socket.create_connection((host.strip("[]") or "localhost", int(port)), patience).close()
        elif kind == "localfilesystem":
            with socket.socket(socket.AF_UNIX) as client:
                client.settimeout(patience)
                client.connect(address)
        return True
    return False


def _is_adb(interface: Path) -> bool:
    with suppress(OSError):
        return all((interface / name).read_text().strip() == value for name, value in _ADB_INTERFACE.items())
    return False
