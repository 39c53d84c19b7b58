"""Which devices a target has: its own, and those that the workspace declares."""

from collections.abc import Mapping
from typing import Any

from crossrig_tasks.devices.spec import Declared, DeviceSpec
from crossrig_tasks.platform import Platform


def roster(platform: Platform, sections: Mapping[str, Any]) -> list[Declared]:
    own: dict[str, DeviceSpec] = sections.get("devices", {})
    own = {name: spec for name, spec in own.items() if platform.name in spec.targets}
    replaced = platform.detected if any(not (spec.emulator or spec.manual) for spec in own.values()) else None
    found = [device for device in builtin_devices(platform) if device.name != replaced]
    declared = [Declared(name, spec, name, bool(spec.emulator)) for name, spec in own.items()]
    return found + sorted(declared, key=lambda device: device.spec.manual)


def builtin_devices(platform: Platform) -> list[Declared]:
    found: list[Declared] = []
    for name, spec in platform.builtin().items():
        follows = any(arch_of(platform, device.spec) == arch_of(platform, spec) for device in found)
        found.append(Declared(name, spec, name if follows else "", bool(spec.emulator) or name in platform.software))
    return found


def arch_of(platform: Platform, spec: DeviceSpec) -> str:
    return spec.arch or next(iter(platform.archs))
