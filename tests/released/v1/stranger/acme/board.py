"""A target with several devices, which it finds for itself."""

import os
from contextlib import contextmanager

import msgspec

from acme.diary import note
from crossrig import Absent, CrossrigError, Device, DeviceEntry, Resources, Section, Target, hookimpl
from crossrig.config.fields import Name


class Board(msgspec.Struct, frozen=True):
    port: str = "usb0"
    manual: bool = False
    part_of: Name | None = None
    experimental: bool = False


class Boards:
    def entries(self, sections):
        return [
            DeviceEntry(name, board.port, manual=board.manual, part_of=board.part_of, experimental=board.experimental)
            for name, board in sections.get("acme_boards", {}).items()
        ]

    def assign(self, task, context):
        for entry in self.entries(context.sections):
            yield msgspec.structs.replace(task, label=task.label.replace("@", f"+{entry.name}@"), device=entry)

    def probe(self, entry, root):
        note("probed", name=entry.name, root=root)
        if entry.settings == "unplugged":
            return Absent(f"{entry.name} is unplugged")
        if entry.settings == "smoking":
            raise CrossrigError(f"{entry.name} is smoking")
        return Device(
            entry.name,
            f"the {entry.name} board",
            fingerprint=os.environ.get("ACME_FIRMWARE", "1"),
            resources=Resources(device_files=("/dev/null",)),
            variables=(("ACME_PORT", entry.settings),),
            tools=("sh",),
            exclusive=(entry.name,),
        )


@contextmanager
def lease(device):
    note("timeline", did=f"lease {device.name}")
    try:
        yield
    finally:
        note("timeline", did=f"return {device.name}")


@hookimpl
def crossrig_registry_sections():
    return [Section("acme_boards", dict[Name, Board], {"left": Board()})]


@hookimpl
def crossrig_targets():
    yield Target(
        name="acme-board",
        description="Acme's boards",
        image=None,
        devices=Boards(),
        packages={"acme-flasher": "acme-tools"},
        resources=Resources(memory=1000),
        lease=lease,
    )
