"""Telling Cargo about a task's target and its mode."""

from __future__ import annotations

import argparse
import functools
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from crossrig_tasks.program_api.test_choice import skip

_ARCHITECTURES = {"riscv64": "riscv64gc", "riscv32": "riscv32gc"}
_RELEASE_SETTINGS = {"RelWithDebInfo": {"DEBUG": "true"}, "MinSizeRel": {"OPT_LEVEL": "s"}}
_STATIC = "-Ctarget-feature=+crt-static"
_INSTRUMENTS = re.compile(r"-fsanitize=.*|--coverage|-ftest-coverage|-fcoverage-mapping")


def rust_target(triple: str) -> str:
    """For a C compiler's triple, such as `aarch64-linux-gnu` or `aarch64-poky-linux`."""
    architecture, linux, abi = triple.partition("-")[0], *triple.partition("-linux")[1:]
    if not linux:
        return triple
    if abi.startswith("-android"):
        return f"{architecture}-linux{abi}"
    return f"{_ARCHITECTURES.get(architecture, architecture)}-unknown-linux{abi or '-gnu'}"


class Toolchain:
    def __init__(self, arguments: argparse.Namespace) -> None:
        if not shutil.which("cargo"):
            skip('needs "cargo", which its environment lacks. Give the task an image that has Rust.')
        self.variables = {"CARGO_BUILD_JOBS": os.environ["CROSSRIG_CPUS"]}
        self.flags: list[str] = []
        self.unhonoured: str | None = None
        """Why the Rust code is not built as the mode asks, if it is not."""
        self._rustflags: list[str] = []
        cross = os.environ.get("CROSSRIG_TRIPLE")
        self._target: str | None = arguments.target or (cross and rust_target(cross))
        if self._target:
            self._require_library()
        if cross:
            self._cross_compile(without_glibc=arguments.without_glibc)
        self._choose_profile(arguments.build_type, arguments.profile)
        if not arguments.mode_has_rustflags:
            self._instrument()
        for name in ("RUSTFLAGS", "RUSTDOCFLAGS") if self._rustflags else ():
            # Cargo takes the plain variable in place of all others, and adds a target's to that of its configuration.
            variable = name if name in os.environ else self.variable(name)
            self.variables[variable] = " ".join([*os.environ.get(variable, "").split(), *self._rustflags])
        self.flags += [f"--target={self._target}"] if self._target else []

    @property
    def triple(self) -> str:
        return self._target or self._facts["host"]

    def variable(self, setting: str) -> str:
        """The name for one of the settings under `[target.<triple>]`."""
        return f"CARGO_TARGET_{re.sub(r'[-.]', '_', self.triple.upper())}_{setting}"

    @functools.cached_property
    def _facts(self) -> dict[str, str]:
        done = _rustc("-vV")
        return dict(re.findall(r"(?m)^(\w+): (.*)", done.stdout)) if done.returncode == 0 else sys.exit(done.stderr)

    def _require_library(self) -> None:
        done = _rustc("--print=target-libdir", f"--target={self.triple}")
        if done.returncode:
            sys.exit(f'{done.stderr}To name Rust\'s target for this one, use "rust_targets".')
        if not any(Path(done.stdout.rstrip("\n")).glob("libcore-*")):
            skip(f"needs Rust's standard library for {self.triple}. To get it: rustup target add {self.triple}")

    def _cross_compile(self, *, without_glibc: bool) -> None:
        if linker := os.environ.get("CC") or os.environ.get("CROSSRIG_CC"):
            self._default(self.variable("LINKER"), linker)
        # Build scripts read these for C code that is to run on this machine, in place of $CC and the rest.
        for name, value in {"HOST_CC": "cc", "HOST_CXX": "c++", "HOST_AR": "ar", "HOST_RANLIB": "ranlib"}.items():
            self._default(name, value)
        self._default("PKG_CONFIG_ALLOW_CROSS", "1")
        if "musl" in self.triple:  # The C compiler brings its own start-up files.
            self._rustflags += [_STATIC, "-Clink-self-contained=no"]
        elif without_glibc and "gnu" in self.triple:  # Unless it is named "gcc", rustc may ask it for LLD.
            self._rustflags += [_STATIC, "-Clink-arg=-fuse-ld=bfd"]

    def _choose_profile(self, build_type: str | None, profile: str | None) -> None:
        if profile or build_type not in (None, "Debug"):
            self.flags.append(f"--profile={profile or 'release'}")
        for name, value in _RELEASE_SETTINGS.get(build_type or "", {}).items():
            self.variables[f"CARGO_PROFILE_RELEASE_{name}"] = value

    def _instrument(self) -> None:
        flags = shlex.split(os.environ.get("CROSSRIG_MODE_FLAGS", ""))
        if not (wanted := [flag for flag in flags if _INSTRUMENTS.fullmatch(flag)]):
            return
        is_asan = wanted == ["-fsanitize=address"]
        if is_asan and ("nightly" in self._facts["release"] or os.environ.get("RUSTC_BOOTSTRAP") == "1"):
            self._target = self.triple  # With no --target, build scripts and macros would be instrumented too.
            self._rustflags.append("-Zsanitizer=address")
            return
        self.unhonoured = f"Rust has {'AddressSanitizer only on nightly' if is_asan else f'no {wanted[0]}'}"
        for name in {"CFLAGS", "CXXFLAGS", "LDFLAGS"} & os.environ.keys():  # rustc would not link their run times.
            self.variables[name] = os.environ[name].removesuffix(shlex.join(flags)).rstrip()

    def _default(self, name: str, value: str) -> None:
        self.variables[name] = os.environ.get(name, value)


def _rustc(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([os.environ.get("RUSTC", "rustc"), *arguments], capture_output=True, text=True)
