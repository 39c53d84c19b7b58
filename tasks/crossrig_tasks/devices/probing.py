"""Finding out whether a device is there, and what it is."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from crossrig.api import (
    Absent,
    CrossrigError,
    Device,
    DeviceEntry,
    Resources,
    WrongDevice,
    hash_file,
    hash_text,
    local_device,
    machine,
)
from crossrig_tasks.devices import adb, processors
from crossrig_tasks.devices.expectations import check_expectations
from crossrig_tasks.devices.spec import IREE_TOOLS, DeviceRequest, DeviceSpec
from crossrig_tasks.program_api.transport.connect import connect
from crossrig_tasks.program_api.transport.connection import Connection
from crossrig_tasks.program_api.transport.route import PHONE_MODEL, VARIABLE, DeviceFault, Mismatch, Route

PINS_FREQUENCIES = "pins frequencies"
_CLIENTS = {"adb": "adb", "ssh": "openssh-client"}
_CLIENT_SETTINGS = ("ADB_", "ANDROID_ADB_", "ANDROID_USER_HOME", "SSH_AUTH_SOCK", "KRB5CCNAME")


@dataclass
class Probe:
    """What is known of a device so far. A target's `examine` adds to it."""

    spec: DeviceSpec
    needs: tuple[str, ...]
    route: Route
    description: list[str] = field(default_factory=list)
    """Shown by `doctor` and in results."""
    identity: list[str] = field(default_factory=list)
    """Keyed, besides the description."""
    emulated: bool = False
    tools: list[str] = field(default_factory=list)
    exclusive: list[str] = field(default_factory=list)
    resources: Resources = field(default_factory=Resources)
    stable: bool = False
    """As `Device.stable`."""

    @property
    def connection(self) -> Connection:
        """For asking the device something."""
        return connect(self.route)

    link = connection  # The first release's name.


def probe_device(
    entry: DeviceEntry,
    root: Path,
    examine: Callable[[Probe], Absent | None],
    target: str,
    architecture: str,
    *,
    software: bool,
) -> Device | Absent:
    """`architecture` is the `uname -m` that the target needs of it."""
    wanted = msgspec.json.decode(entry.settings, type=DeviceRequest)
    found = Probe(wanted.spec, wanted.needs, Route(entry.name, wanted.spec.transport, patience=wanted.spec.patience))
    try:
        absent = _connect(found, target, architecture) or examine(found)
        if expected := wanted.spec.expect:
            if not absent:
                check_expectations(expected, found.connection)
            elif entry.manual:
                raise Mismatch(f"{entry.name} is not here: it {absent.reason.rstrip('.')}.")
        absent = absent or _find_iree_tools(found, root)
    except DeviceFault as fault:
        raise (WrongDevice if isinstance(fault, Mismatch) else CrossrigError)(str(fault)) from None
    return absent or _device(found, software=software)


def _connect(found: Probe, target: str, expected: str) -> Absent | None:
    spec, route = found.spec, found.route
    if spec.emulator:
        route.command, found.emulated = list(spec.emulator), True
        found.description.append(" ".join(spec.emulator))
        found.tools.append(spec.emulator[0])
        return None
    if not spec.remote:
        found.description.append(machine.description())
        return None
    if not shutil.which(spec.transport):
        return Absent(
            f'needs "{spec.transport}", which is not on PATH. To get it: sudo apt install {_CLIENTS[spec.transport]}'
        )
    if spec.adb:
        if isinstance(serial := adb.choose_phone(route, spec.adb), Absent):
            return serial
        route.command, route.folder = ["adb", "-s", serial], spec.folder or "/data/local/tmp/crossrig"
        route.max_temperature, route.cooling_time = spec.max_temperature, spec.cooling_time
        phone = adb.describe_phone(found.connection)
        found.description.append(phone.description)
        found.identity.append(phone.build)
        route.facts[PHONE_MODEL] = phone.model
        found.emulated, architecture = phone.emulated, phone.architecture
    else:
        options = ["-T", "-oBatchMode=yes", f"-oConnectTimeout={max(1, int(spec.patience))}"]
        route.command = ["ssh", *spec.ssh_options, *options, "--", spec.ssh or ""]
        route.folder = spec.folder or ".cache/crossrig-device"
        architecture, system = processors.describe(found.connection)
        found.description.append(f"{system} at {spec.ssh}")
    if architecture != expected:
        raise Mismatch(f"{route.name} is {architecture}, but {target} needs {expected}.")
    found.exclusive.append(f"{spec.transport} {route.command[-1]}")
    if spec.cores:
        route.cores = processors.choose_cores(found.connection, spec.cores)
        found.description.append(f"cores {','.join(map(str, route.cores))}")
    if spec.pin_frequencies:
        route.facts[PINS_FREQUENCIES] = "yes"
        found.description.append("frequencies pinned")
    return None


def _find_iree_tools(found: Probe, root: Path) -> Absent | None:
    if IREE_TOOLS not in found.needs:
        return None
    if not found.spec.iree_tools:
        return Absent(
            f"needs IREE's tools, built for {found.route.name}. "
            'Declare it under "devices" in registry.yaml, with their folder as "iree_tools".'
        )
    folder = root / os.path.expanduser(found.spec.iree_tools)
    for name in ("iree-run-module", "iree-benchmark-module"):
        if not os.access(folder / name, os.X_OK):
            raise DeviceFault(
                f'The "iree_tools" of {found.route.name}, {found.spec.iree_tools}, has no program {name}.'
            )
    found.route.iree_tools = str(folder)
    travelling = [folder / "iree-run-module", folder / "iree-benchmark-module", *sorted(folder.glob("*.so*"))]
    found.identity += [f"{path.name} {hash_file(path)}" for path in travelling if path.is_file()]
    return None


def _device(found: Probe, *, software: bool) -> Device:
    route = found.route
    variables = {VARIABLE: route.encode()}
    if route.remote:
        variables |= {name: value for name, value in os.environ.items() if name.startswith(_CLIENT_SETTINGS)}
        variables |= {"ANDROID_SERIAL": route.command[-1]} if found.spec.adb else {}
    else:
        variables |= route.variables
    # How many CPUs this run may use is in the description, and is no reason to test again.
    local = route.transport == "local"
    identity = [local_device().fingerprint, *found.description[1:]] if local else found.description
    # An Android emulator answers to adb as a phone does, and must not be filed as one.
    disguised = found.emulated and route.transport != "emulator"
    return Device(
        f"emulator-{route.name}" if disguised else route.name,
        "; ".join(found.description),
        hash_text(repr([identity, found.identity])),
        emulated=found.emulated or software,
        software=software,
        resources=found.resources,
        variables=tuple(variables.items()),
        tools=tuple(found.tools),
        exclusive=tuple(found.exclusive),
        on_host=route.remote or bool(route.iree_tools),
        stable=found.stable and not (route.remote or route.iree_tools or found.spec.expect),
        portable_fingerprint=hash_text(repr([identity[1:], found.identity])) if local else "",
    )
