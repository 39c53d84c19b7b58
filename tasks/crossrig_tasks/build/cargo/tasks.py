"""`uses: cargo`: one task for `cargo build`, and one for `cargo test`."""

import posixpath
import shlex
from collections.abc import Iterator

import msgspec

from crossrig.api import ALL_CPUS, Name, PlanContext, Task, TaskType, Text, ancestors, join_path
from crossrig_tasks.build.cargo.manifests import CONFIGS, MANIFEST, cargo_folders
from crossrig_tasks.build.native import COMPILER_VARIABLES, COMPILERS, build_and_test, default_outputs, output_folder
from crossrig_tasks.build.setup.modes import build_type_for, current_mode
from crossrig_tasks.build.target_defaults import options_for
from crossrig_tasks.devices.cpu_target import CpuTarget
from crossrig_tasks.devices.phone_target import PhoneTarget
from crossrig_tasks.devices.target import device_target
from crossrig_tasks.network_variables import NETWORK_SETTINGS, PROXIES
from crossrig_tasks.program import bare_program
from crossrig_tasks.task_edits import existing_inputs, extend_task, refuse_command

_PROGRAM = "crossrig_tasks.build.cargo.programs.run"
_HINT = "Install Rust with rustup, or as with `apt install cargo`."
_READ_FROM_ABOVE = (*CONFIGS, "rust-toolchain", "rust-toolchain.toml")
_FROM_THE_SHELL = (*COMPILER_VARIABLES, "RUSTFLAGS", "RUSTDOCFLAGS", "CARGO_PROFILE_*")
_DOWNLOADING = (*NETWORK_SETTINGS, "CARGO_HTTP_*", "CARGO_NET_*")
_INSTALLATION = ("CARGO_HOME", "RUSTUP_HOME", "RUSTUP_AUTO_INSTALL", "SSH_AUTH_SOCK")
# A user's own configuration may set flags and profiles. It is in Cargo's home, or in any folder above the workspace.
_PRINT_CONFIGS = (
    'show() { cat "$1/config" "$1/config.toml" 2>/dev/null; }; show "${CARGO_HOME:-$HOME/.cargo}"; '
    'at=$(pwd -P); while [ "$at" ]; do at=${at%/*}; show "$at/.cargo"; done; true'
)


class CargoOptions(msgspec.Struct, frozen=True):
    profile: Text | None = None
    args: tuple[str, ...] = ()
    build_args: tuple[str, ...] = ()
    test_args: tuple[str, ...] = ()
    test: bool = True
    rust_targets: dict[Name, Text] = msgspec.field(default_factory=dict)


def describe(task: Task, options: CargoOptions, context: PlanContext) -> Iterator[Task]:
    refuse_command(task, context)
    if not context.consult(manifest := join_path(task.folder, MANIFEST)):
        raise task.origin.at("uses").error(context.root, f"{task.display_name} has no {manifest}.")
    outputs = output_folder(task, context) or default_outputs(task)
    arguments = [f"--outputs={outputs}", *_settings(task, options, context)]
    task = _with_rust(_with_sources(task, context), context)
    build, test = build_and_test(msgspec.structs.replace(task, outputs=(outputs,), scratch=True), context)
    defaults = options_for(context, task)
    yield extend_task(
        build,
        bare_program(context, _PROGRAM, "build", *arguments, *(f"--own={word}" for word in options.build_args), "--"),
        description=build.description or "cargo build",
        on_device=build.on_device and not defaults.toolchain_file,
        install_prefix=join_path(task.folder, posixpath.normpath(outputs)),
    )
    if options.test or task.kind == "test":
        yield extend_task(
            test,
            bare_program(context, _PROGRAM, "test", *arguments, *(f"--own={word}" for word in options.test_args), "--"),
            description="cargo test",
            tools=(defaults.emulator or ())[:1],
            on_device=test.on_device and not defaults.emulator,
            scratch_of=build.label,
            accepts=("test", "under"),
        )


def _settings(task: Task, options: CargoOptions, context: PlanContext) -> Iterator[str]:
    yield from (f"--common={word}" for word in options.args)
    own = options.profile or next((word for word in options.args if word.startswith(("--release", "--profile"))), None)
    if build_type := build_type_for(task, context, own=own):
        yield f"--build-type={build_type}"
    elif options.profile:
        yield f"--profile={options.profile}"
    if triple := options.rust_targets.get(task.target):
        yield f"--target={triple}"
    if isinstance(device_target(context, task.target), PhoneTarget):
        yield "--without-glibc"
    if "RUSTFLAGS" in current_mode(context).env:
        yield "--mode-has-rustflags"
    if not task.cache:
        yield "--uncached"


def _with_sources(task: Task, context: PlanContext) -> Task:
    folders = cargo_folders(task.folder, context)
    files = [join_path(folder, name) for folder in folders for name in (MANIFEST, "Cargo.lock")]
    files += (join_path(folder, name) for folder in ancestors(task.folder) for name in _READ_FROM_ABOVE)
    tops = [folder for folder in folders if not any(above in folders for above in {*ancestors(folder)} - {folder})]
    sources = [one for top in tops for one in (top, *context.subpackages(top)) if one != task.folder]
    return extend_task(
        task, more_inputs=existing_inputs(context, files), source_folders=sources if task.inputs is None else ()
    )


def _with_rust(task: Task, context: PlanContext) -> Task:
    """No bundled image has Rust, so a task that names none of its own uses this machine's."""
    from_the_shell = () if task.image else _FROM_THE_SHELL
    variables = current_mode(context).env | task.env
    # A tool is asked for its version with the runner's variables, and not with the task's.
    chosen = [f"{name}={variables[name]}" for name in ("RUSTUP_TOOLCHAIN", "RUSTUP_HOME") if name in variables]
    asked = [variables.get("RUSTC", "rustc"), "-vV"]
    task = extend_task(
        task,
        tools=(
            "cargo",
            shlex.join(["env", *chosen, *asked] if chosen else asked),
            shlex.join(["sh", "-c", _PRINT_CONFIGS]),
            *COMPILERS,
        ),
        hints={"cargo": _HINT, "rustc": _HINT},
        pass_env=from_the_shell,
        unkeyed_env=_DOWNLOADING,
        secret_env=PROXIES,
        network=True,
    )
    if task.image not in (None, getattr(context.targets.get(task.target), "image", None)):
        return extend_task(task, caches={"CROSSRIG_CARGO_HOME": "cargo"})
    task = extend_task(task, pass_env=() if chosen else ("RUSTUP_TOOLCHAIN",), unkeyed_env=_INSTALLATION)
    if not task.image or isinstance(device_target(context, task.target), CpuTarget | PhoneTarget):
        return msgspec.structs.replace(task, image=None)
    return msgspec.structs.replace(task, placement="host")  # The linker may be in its recipe's venv, as Zig is.


CARGO = TaskType(name="cargo", kind="build", options=CargoOptions, describe=describe, cpus=ALL_CPUS)
