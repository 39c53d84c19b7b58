"""Refusing what `registry.yaml` says of targets and devices that cannot be so."""

from crossrig.api import Origin, PlanContext, suggest
from crossrig_tasks.devices.spec import EMULATOR_PREFIXES, DeclaredDevice, DeviceSpec
from crossrig_tasks.devices.target import device_target


def check_devices(context: PlanContext) -> None:
    _check_declared(context)
    for section in ("models", "compile_configs"):
        for name, entry in context.sections[section].items():
            _check_targets(context, Origin().at(section, name), entry.targets)
    targets = filter(None, (device_target(context, name) for name in context.targets))
    known = {
        *context.targets,
        *context.sections["devices"],
        *(name for found in targets for name in found.default_devices()),
    }
    # A disabled target's devices are not known.
    for name, model in context.sections["models"].items() if not context.disabled_targets else ():
        for at, place in enumerate(model.on_request):
            if place not in known:
                problem = f'"{place}" is neither a target nor a device.{suggest(place, known)}'
                raise Origin().at("models", name, "on_request", at).error(context.root, problem)


def _check_targets(context: PlanContext, origin: Origin, names: tuple[str, ...] | None) -> None:
    known = [*context.targets, *context.disabled_targets]
    for at, name in enumerate(names or ()):
        if name not in known:
            problem = f'no installed plugin provides the target "{name}".{suggest(name, known)}'
            raise origin.at("targets", at).error(context.root, problem)


def _check_declared(context: PlanContext) -> None:
    for name, spec in context.sections["devices"].items():
        origin = Origin().at("devices", name)
        _check_targets(context, origin, spec.targets)
        for key, problem in _problems(context, name, spec):
            raise origin.at(key).error(context.root, f'the device "{name}" {problem}')


def _problems(context: PlanContext, name: str, spec: DeviceSpec) -> list[tuple[str, str]]:
    faults = [] if spec.targets else [("targets", "is for no target.")]
    if name in context.sections["compile_configs"]:
        faults.append(("targets", "has the name of a compile config, and labels hold both. Choose another."))
    if spec.part_of in context.sections["devices"]:
        faults.append(("part_of", "is part of another device. Choose a name that no device has."))
    if spec.emulator and not name.startswith(EMULATOR_PREFIXES):
        prefixes = " or ".join(f'"{prefix}"' for prefix in EMULATOR_PREFIXES)
        faults.append(
            ("emulator", f"is an emulator, so its name must start with {prefixes}: results are filed under it.")
        )
    declared = DeclaredDevice(name, spec, name, stand_in=False)
    for target_name in context.targets:
        target = device_target(context, target_name)
        if target and name in (*target.default_devices(), *target.archs):
            faults.append(("targets", f"has a name that {target_name} already uses. Choose another."))
        elif target_name not in spec.targets:
            continue
        elif not target:
            faults.append(("targets", f"is for {target_name}, which finds its own device."))
        elif spec.transport not in target.transports:
            keys = " or ".join(f'"{name}"' for name in target.transports if name != "local")
            faults.append(
                (
                    spec.transport,
                    f"is for {target_name}, whose devices are {f'reached by {keys}' if keys else 'built in'}.",
                )
            )
        elif target.architecture and spec.transport == "local" and not spec.expect:
            faults.append(
                ("targets", 'needs "ssh", or else "expect", which tells whether this machine is that device.')
            )
        elif spec.arch and spec.arch not in target.archs:
            faults.append(("arch", f"has an arch that {target_name} does not have.{suggest(spec.arch, target.archs)}"))
        elif spec.target_cpu and not all(spec.target_cpu == one.name for one in target.backends(declared)):
            faults.append(("target_cpu", f"has a target_cpu, which {target_name} does not use."))
    return faults
