"""A whole target: models, native code, and devices that the workspace may declare."""

import os
from pathlib import Path

import msgspec

from acme.diary import members, note
from crossrig import Absent, Resources, hookimpl
from crossrig_tasks.artifact.backend import Backend
from crossrig_tasks.devices.spec import DeviceSpec
from crossrig_tasks.platform import Platform
from crossrig_tasks.program import bare_program, program
from crossrig_tasks.reach.route import DeviceFault
from crossrig_tasks.target_options import TargetOptions

INTERPRETED = ("--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=vmvx")


class Chip(Platform, frozen=True, kw_only=True):
    driver: str

    def builtin(self):
        return {"acme-driver": DeviceSpec(targets=(self.name,))}

    def examine(self, probe):
        silicon = os.environ.get("ACME_SILICON", "A")
        if silicon == "none":
            return Absent("needs Acme's silicon")
        if silicon == "fake":
            raise DeviceFault(f"{probe.route.name} is a fake.")
        answer = probe.link.ask("echo alive; exit 3")
        note(
            "probe",
            **members(probe, "needs emulated spec.targets spec.emulator spec.form spec.remote"),
            **members(probe.route, "name form command remote patience"),
            **members(answer, "status text"),
        )
        probe.description.append(self.driver)
        probe.identity.append(silicon)
        probe.tools.append("sh")
        probe.exclusive.append("acme-chip")
        probe.resources = Resources(memory=1 << 32)
        probe.route.variables["ACME_DRIVER"] = self.driver
        probe.route.facts["silicon"] = silicon
        return None

    def backends(self, device):
        note("device", entry=device.entry().name, **members(device, "name id variant stand_in spec.form"))
        if device.spec.emulator:
            return [Backend(name="by-hand", flags=(), toolchains={"iree": "acme.toolchain:Acme"})]
        return [Backend(flags=INTERPRETED, needs=("a driver",))]

    def training_backends(self, device):
        return [] if device.spec.emulator else [Backend(name="learner", flags=INTERPRETED)]

    def native(self, arch):
        return TargetOptions(toolchain_file=str(Path(__file__).with_name(f"{arch}.cmake")), exclude_labels=("slow",))

    def for_native_build(self, task):
        return msgspec.structs.replace(task, env={**task.env, "ACME_SDK": f"sdk-for-{self.arch_of(task)}"})


PLATFORM = Chip(
    name="acme-chip",
    description="Acme's chip",
    image="iree-runtime",
    forms=("emulator", "ssh"),
    archs={"acme64": "acme_64"},
    software=("acme-driver",),
    driver="Acme's driver",
)


@hookimpl
def crossrig_targets():
    return [PLATFORM.target()]


@hookimpl
def crossrig_tasks(context):
    yield from PLATFORM.tasks(context)
    for entry in PLATFORM.entries(context.sections) if PLATFORM.name in context.targets else ():
        for name, make, image in (("bare", bare_program, None), ("housed", program, "acme")):
            yield make(context, "acme.programs.visit").task(
                f"//acme:visit+{name},{entry.name}@{PLATFORM.name}",
                f"build/acme/visit/{name}/{entry.name}",
                image=image,
                outputs=("visit.json",),
                on_device=True,
                device=entry,
                manual=True,
            )
