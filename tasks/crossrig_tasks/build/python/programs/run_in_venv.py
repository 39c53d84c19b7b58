"""Make a project's venv from its lock and the workspace's wheels, and run a command or pytest in it."""

import argparse
import hashlib
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from uv import find_uv_bin

from crossrig_tasks.build.python.programs import run_pytest
from crossrig_tasks.build.python.programs.bytecode import discard_stale_bytecode
from crossrig_tasks.build.python.programs.wheel_updates import update_modules
from crossrig_tasks.program_api.inputs import input_paths
from crossrig_tasks.program_api.subprocesses import become

ROOT = Path(os.environ.get("CROSSRIG_ROOT", ""))
_LOCAL = re.compile(r"^(-e\s+)?(\.|file:).*", re.MULTILINE)
"""A lock's lines for the workspace's own projects, which come as wheels instead."""


def uv(venv: Path, *arguments: str, failure: str) -> None:
    variables = os.environ | {"UV_PROJECT_ENVIRONMENT": str(venv), "VIRTUAL_ENV": str(venv)}
    variables.pop("UV_PYTHON", None)
    variables.pop("UV_SYSTEM_PYTHON", None)
    if subprocess.run([find_uv_bin(), "--quiet", *arguments], env=variables).returncode:
        sys.exit(failure)


def install_lock(venv: Path, arguments: argparse.Namespace) -> None:
    python, lock = os.environ["CROSSRIG_PYTHON"], arguments.lock
    uv(venv, "venv", "--no-project", "--python", python, str(venv), failure=f"uv could not make a venv from {python}.")
    failure = f"uv could not install what {lock} lists."
    if lock and Path(lock).name == "uv.lock":
        command = ["sync", "--frozen", "--python", python, "--project", str((ROOT / lock).parent)]
        command += [f"--no-install-package={name}" for name in arguments.leave_out]
        uv(venv, *command, *arguments.sync, failure=failure)
        if arguments.sync_root:
            uv(venv, *command, "--inexact", *arguments.sync_root, failure=failure)
    elif lock and not lock.endswith(".toml") and _LOCAL.search(text := (ROOT / lock).read_text("utf-8-sig")):
        (venv / "outside.txt").write_text(_LOCAL.sub("", text))
        uv(venv, "pip", "install", "--no-deps", "-r", str(venv / "outside.txt"), failure=failure)
    elif lock:
        uv(venv, "pip", "install", "--no-deps", "-r", str(ROOT / lock), failure=failure)


def add_pytest(venv: Path) -> None:
    """What the project's lock lacks of pytest and xdist comes from crossrig's own hashed requirements."""
    present = {re.sub(r"[-_.]+", "-", path.name.partition("-")[0]).lower() for path in venv.glob("lib/*/*/*.dist-info")}
    pins = re.split(r"\n(?=\w)", Path(os.environ["CROSSRIG_PROGRAM"], "pytest-requirements.txt").read_text())
    if missing := [pin for pin in pins if pin.partition("==")[0] not in present]:
        (venv / "more.txt").write_text("\n".join(missing))
        failure = "uv could not add pytest and pytest-xdist. List them in the project's own lock."
        uv(venv, "pip", "install", "--no-deps", "--require-hashes", "-r", str(venv / "more.txt"), failure=failure)


def prepare(venv: Path, arguments: argparse.Namespace) -> None:
    folders = tuple(f"{folder}/" for folder in arguments.wheels)
    wheels = sorted(ROOT / path for path in input_paths() if path.startswith(folders) and path.endswith(".whl"))
    lock = (ROOT / arguments.lock).read_bytes() if arguments.lock else b""
    base = repr((str(venv), os.environ["CROSSRIG_PYTHON"], vars(arguments), [wheel.name for wheel in wheels])).encode()
    mark, digest = venv / "base", hashlib.sha256(base + lock).hexdigest()
    if is_installed := mark.is_file() and mark.read_text() == digest:
        if all(_is_same(wheel, venv / wheel.name) for wheel in wheels):
            return
        mark.unlink()
    else:
        shutil.rmtree(venv, ignore_errors=True)
        install_lock(venv, arguments)
    if not (is_installed and all(update_modules(venv, venv / wheel.name, wheel) for wheel in wheels)):
        install_wheels(venv, wheels, arguments)
    for wheel in wheels:
        shutil.copyfile(wheel, venv / wheel.name)
    mark.write_text(digest)


def install_wheels(venv: Path, wheels: list[Path], arguments: argparse.Namespace) -> None:
    if wheels:
        # Not through uv's cache, which knows a file by its name and times.
        command = ["pip", "install", "--no-deps", "--reinstall", "--no-cache", *map(str, wheels)]
        uv(venv, *command, failure="uv could not install the workspace's wheels.")
    if arguments.requires:
        failure = f"{arguments.lock or 'The lock'} is stale: it lacks what pyproject.toml asks for. Compile it again."
        uv(
            venv,
            "pip",
            "install",
            "--no-config",
            "--no-index",
            "--offline",
            "--check",
            *arguments.requires,
            failure=failure,
        )
    if arguments.pytest:
        add_pytest(venv)


def _is_same(wheel: Path, installed: Path) -> bool:
    return installed.is_file() and installed.read_bytes() == wheel.read_bytes()


def _holds_tests(wheels: Path) -> bool:
    with zipfile.ZipFile(next(wheels.glob("*.whl"))) as wheel:
        return any(re.search(r"/(test_\w*|\w*_test|conftest)\.py$", name) for name in wheel.namelist())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lock")
    parser.add_argument("--pytest", action="store_true")
    parser.add_argument("--installed", action="store_true", help="the first of the wheels is the project's own")
    parser.add_argument("--choose-import-mode", action="store_true")
    for name in ("sync", "sync-root", "leave-out", "wheels", "requires"):
        parser.add_argument(f"--{name}", action="append", default=[])
    end = sys.argv.index("--")
    arguments, command = parser.parse_args(sys.argv[1:end]), sys.argv[end + 1 :]
    venv = Path(os.environ["CROSSRIG_SCRATCH"], "venv")
    prepare(venv, arguments)
    os.environ.update(VIRTUAL_ENV=str(venv), PATH=f"{venv}/bin{os.pathsep}{os.environ['PATH']}")
    if arguments.pytest:
        compiled = arguments.installed and not any(Path(ROOT, arguments.wheels[0]).glob("*-none-any.whl"))
        if compiled and arguments.choose_import_mode:
            command.insert(0, "--import-mode=append")  # Or the sources, which lack the extension, could come first.
            if _holds_tests(Path(ROOT, arguments.wheels[0])):
                os.environ.setdefault("PY_IGNORE_IMPORTMISMATCH", "1")  # pytest imports their installed copies.
        run_pytest.main(command, installed=arguments.installed)
    discard_stale_bytecode()
    become(command)


if __name__ == "__main__":
    main()
