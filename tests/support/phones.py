"""A real adbd and adb server, in a container with no network and no vsock. Only the phone around them is made up."""

import fcntl
import io
import json
import os
import shutil
import socket
import subprocess
import tarfile
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from docker.types import Mount

import services

DATA = Path(__file__).parents[1] / "data/phone"
ADBD = services.BASE_TARBALL.with_name("adbd")
IMAGE = "crossrig-test/phone"
SERIAL, SECOND, UNAUTHORISED, SILENT = "emulator-5554", "127.0.0.1:5555", "127.0.0.1:6001", "127.0.0.1:6002"
_AF_VSOCK = 40
_SECCOMP = {
    "defaultAction": "SCMP_ACT_ALLOW",
    "syscalls": [
        {
            "names": ["socket"],
            "action": "SCMP_ACT_ERRNO",
            "args": [{"index": 0, "value": _AF_VSOCK, "op": "SCMP_CMP_EQ"}],
        },
        {"names": ["socketcall", "io_uring_setup"], "action": "SCMP_ACT_ERRNO"},
    ],
}
_PROGRAMS = {
    "getprop": 'cat "/phone/properties/$1" 2>/dev/null',
    "dumpsys": 'cat "/phone/$1" 2>/dev/null',
    "cmd": "cat /phone/vkjson",
    "su": 'test "$1" = root && test ! -e /phone/unrooted || { echo "su: not permitted"; exit 1; }; shift; exec "$@"',
}
_FILES = {
    "properties/ro.product.model": "Test Phone",
    "properties/ro.product.cpu.abi": "arm64-v8a",
    "properties/ro.build.version.release": "14",
    "battery": "  temperature: 250\n",
    "vkjson": json.dumps({"devices": [{"properties": {"deviceName": "Mali-G78"}}]}),
    "cpu/cpu0/cpufreq/cpuinfo_max_freq": "1800000\n",
    "cpu/cpu1/cpufreq/cpuinfo_max_freq": "2800000\n",
    "cpu/cpu0/cpufreq/scaling_governor": "powersave\n",
    "cpu/cpu1/cpufreq/scaling_governor": "sched_pixel\n",
    **{f"cpu/cpu{core}/topology/{name}": f"{core}\n" for core in (0, 1) for name in ("core_id", "core_cpus_list")},
    **{f"cpu/cpu{core}/topology/{name}": "0\n" for core in (0, 1) for name in ("cluster_id", "physical_package_id")},
    "cpu/online": "0-1\n",
    "cpu/possible": "0-1\n",
    "cpu/present": "0-1\n",
    "class/misc/mali0/device/power_policy": "adaptive [coarse_demand] always_on\n",
}


def fetch_adbd():
    """From Debian's backports, with an apt state of its own. It is unpacked, never installed."""
    ADBD.parent.mkdir(parents=True, exist_ok=True)
    with open(ADBD.with_suffix(".lock"), "w") as lock, tempfile.TemporaryDirectory() as temporary:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if ADBD.exists():
            return
        listed = ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)", "Release: bookworm"]
        mirror = subprocess.check_output(listed, text=True).split()[0]
        Path(temporary, "sources.list").write_text(
            f"deb {mirror} bookworm main\ndeb {mirror} bookworm-backports main\n"
        )
        for name in ("lists/partial", "archives/partial"):
            Path(temporary, name).mkdir(parents=True)
        settings = {"Etc::SourceList": "sources.list", "Etc::SourceParts": "none", "State::Lists": "lists", "Cache": ""}
        apt = ["apt-get", "-qq", "-oAPT::Sandbox::User=root", "-oDebug::NoLocking=1"]
        apt += [f"-oDir::{key}={temporary}/{name}" for key, name in settings.items()]
        subprocess.run([*apt, "update"], check=True)
        subprocess.run(
            [*apt, "install", "--download-only", "--no-install-recommends", "-t", "bookworm-backports", "adbd"],
            check=True,
        )
        for package in Path(temporary, "archives").glob("*.deb"):
            subprocess.run(["dpkg-deb", "--extract", package, f"{temporary}/tree"], check=True)
        shutil.move(f"{temporary}/tree", partial := ADBD.with_suffix(".partial"))
        partial.rename(ADBD)


def import_image(api):
    """It is empty but for links into /usr, which is this machine's own, read-only."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name in ("bin", "lib", "lib64", "sbin"):
            member = tarfile.TarInfo(name)
            member.type, member.linkname = tarfile.SYMTYPE, f"usr/{name}"
            tar.addfile(member)
    api.import_image_from_data(packed.getvalue(), IMAGE)


class Phone(ExitStack):
    """`folder` is /phone in there, and `storage` is its /data/local/tmp."""

    def __init__(self, api):
        super().__init__()
        self._api = api

    def __enter__(self):
        with ExitStack() as started:
            # A socket's path must be short, so this is not under pytest's folders.
            self.folder = Path(started.enter_context(tempfile.TemporaryDirectory(prefix="phone-")))
            self.storage = self.folder / "storage"
            self.variables = {"ADB_SERVER_SOCKET": f"localfilesystem:{self.folder}/adb.sock"}
            self._furnish()
            self._container = self._create()
            started.callback(self._api.remove_container, self._container, force=True)
            self._api.start(self._container)
            self.until(SERIAL, "device")
            self.push(started.pop_all())
        return self

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def read(self, name):
        return (self.folder / name).read_text().strip()

    def inside(self, *command):
        return self._api.exec_start(self._api.exec_create(self._container, list(command))).decode()

    def signal_adbd(self, name):
        self.inside("sh", "-c", f"kill -{name} {self.read('adbd.pid')}")

    def attach(self, serial, state):
        command = ["adb", "connect", serial]
        with subprocess.Popen(command, env=os.environ | self.variables, stdout=subprocess.DEVNULL) as connecting:
            self.until(serial, state)
            connecting.kill()

    def until(self, serial, state):
        deadline = time.monotonic() + 60
        while f"{serial}\t{state}" not in self._devices():
            assert time.monotonic() < deadline and self._api.inspect_container(self._container)["State"]["Running"], (
                self._api.logs(self._container).decode()
            )
            time.sleep(0.05)

    def _devices(self):
        # With no server at the socket, the client would start one out here.
        if not services.accepts(socket.AF_UNIX, f"{self.folder}/adb.sock"):
            return ""
        return subprocess.check_output(["adb", "devices"], env=os.environ | self.variables, text=True)

    def _furnish(self):
        self.storage.mkdir()
        for name, text in (
            _FILES | {f"bin/{name}": f"#!/bin/sh\n{text}\n" for name, text in _PROGRAMS.items()}
        ).items():
            self.write(name, text)
        shutil.copy(DATA / "boot.py", self.folder)
        subprocess.run(["cc", "-shared", "-fPIC", DATA / "arm_cpu.c", "-o", self.folder / "arm_cpu.so"], check=True)
        subprocess.run(["chmod", "-R", "777", self.folder], check=True)

    def _create(self):
        shared = {"/usr": "/usr", "/adbd": ADBD, "/etc/OpenCL": "/etc/OpenCL", "/etc/alternatives": "/etc/alternatives"}
        own = {"/phone": "", "/data/local/tmp": "storage", "/sys/devices/system/cpu": "cpu", "/sys/class": "class"}
        mounts = [Mount(target, str(source), "bind", read_only=True) for target, source in shared.items()]
        mounts += [Mount(target, str(self.folder / name), "bind") for target, name in own.items()]
        confinement = self._api.create_host_config(
            mounts=mounts,
            network_mode="none",
            cap_drop=["ALL"],
            security_opt=["no-new-privileges", f"seccomp={json.dumps(_SECCOMP)}"],
            tmpfs={"/tmp": "exec"},
        )
        command = ["/usr/bin/python3", "/phone/boot.py"]
        return self._api.create_container(IMAGE, command, user="2000:2000", host_config=confinement)["Id"]
