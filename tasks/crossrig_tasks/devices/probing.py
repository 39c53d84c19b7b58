"""Finding out whether a device is there, and what it is."""

import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from crossrig import Absent, CrossrigError, Device, DeviceEntry, Resources, machine
from crossrig.errors import WrongDevice
from crossrig.files.index import hash_file, hash_text
from crossrig.running.surroundings import local_device
from crossrig_tasks.devices import phones, processors
from crossrig_tasks.devices.expecting import hold_to
from crossrig_tasks.devices.roster import arch_of
from crossrig_tasks.devices.spec import IREE_TOOLS, DeviceSpec, Wanted
from crossrig_tasks.platform import Platform
from crossrig_tasks.reach.forms import open_link
from crossrig_tasks.reach.link import Link
from crossrig_tasks.reach.route import PHONE_MODEL, VARIABLE, DeviceFault, Mismatch, Route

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
    identity: list[str] = field(default_factory=list)
    """Keyed, besides the description."""
    emulated: bool = False
    tools: list[str] = field(default_factory=list)
    exclusive: list[str] = field(default_factory=list)
    resources: Resources = field(default_factory=Resources)

    @property
    def link(self) -> Link:
        return open_link(self.route)


def probe(platform: Platform, entry: DeviceEntry, root: Path) -> Device | Absent:
    wanted = msgspec.json.decode(entry.settings, type=Wanted)
    found = Probe(wanted.spec, wanted.needs, Route(entry.name, wanted.spec.form, patience=wanted.spec.patience))
    try:
        absent = _reach(found, platform) or platform.examine(found)
        if expected := wanted.spec.expect:
            if not absent:
                hold_to(expected, found.link)
            elif entry.manual:
                raise Mismatch(f"{entry.name} is not here: it {absent.reason.rstrip('.')}.")
        absent = absent or _find_iree_tools(found, root)
    except DeviceFault as fault:
        raise (WrongDevice if isinstance(fault, Mismatch) else CrossrigError)(str(fault)) from None
    return absent or _device(found, software=entry.name in platform.software)


def _reach(found: Probe, platform: Platform) -> Absent | None:
    spec, route = found.spec, found.route
    if spec.emulator:
        route.command, found.emulated = list(spec.emulator), True
        found.description.append(" ".join(spec.emulator))
        found.tools.append(spec.emulator[0])
        return None
    if not spec.remote:
        found.description.append(machine.description())
        return None
    if not shutil.which(spec.form):
        return Absent(f'needs "{spec.form}", which is not on PATH. To get it: sudo apt install {_CLIENTS[spec.form]}')
    if spec.adb:
        if isinstance(serial := phones.choose(route, spec.adb), Absent):
            return serial
        route.command, route.folder = ["adb", "-s", serial], spec.folder or "/data/local/tmp/crossrig"
        route.max_temperature, route.cooling_time = spec.max_temperature, spec.cooling_time
        phone = phones.describe(found.link)
        found.description.append(phone.description)
        found.identity.append(phone.build)
        route.facts[PHONE_MODEL] = phone.model
        found.emulated, architecture = phone.emulated, phone.architecture
    else:
        options = ["-T", "-oBatchMode=yes", f"-oConnectTimeout={max(1, int(spec.patience))}"]
        route.command = ["ssh", *spec.ssh_options, *options, "--", spec.ssh or ""]
        route.folder = spec.folder or ".cache/crossrig-device"
        architecture, system = processors.describe(found.link)
        found.description.append(f"{system} at {spec.ssh}")
    if architecture != (expected := platform.archs[arch_of(platform, spec)]):
        raise Mismatch(f"{route.name} is {architecture}, but {platform.name} needs {expected}.")
    found.exclusive.append(f"{spec.form} {route.command[-1]}")
    if spec.cores:
        route.cores = processors.choose_cores(found.link, spec.cores)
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
    local = route.form == "local"
    identity = [local_device().fingerprint, *found.description[1:]] if local else found.description
    # An Android emulator answers to adb as a phone does, and must not be filed as one.
    disguised = found.emulated and not found.spec.emulator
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
    )
