import hashlib
import os
import shutil
import signal
import sys
import zipfile
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=200)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_surroundings(tmp_path_factory):
    """No test may find a real Docker engine or adb server, or the user's cache. Keeping bytecode saves time."""
    folder = tmp_path_factory.mktemp("surroundings")
    # `&` in a script ignores SIGINT, as nohup does SIGHUP, and all that the tests start would inherit that.
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOCKER_HOST", f"unix://{folder}/no-engine.sock")
        patch.setenv("ADB_SERVER_SOCKET", f"localfilesystem:{folder}/no-adb.sock")
        patch.setenv("DOCKER_CONFIG", str(folder / "docker"))
        patch.delenv("DOCKER_CONTEXT", raising=False)
        patch.setenv("CROSSRIG_CACHE_DIR", str(folder / "cache"))
        patch.setenv("CROSSRIG_LOCK_FILE", str(folder / "lock"))
        patch.setenv("PYTHONPYCACHEPREFIX", str(folder / "bytecode"))
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        yield


@pytest.fixture
def alive():
    """Whether the process whose id is in a file still runs."""

    def check(pid_file):
        pid = int(Path(pid_file).read_text())
        try:
            os.kill(pid, 0)
            return sys.platform != "linux" or Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
        except (ProcessLookupError, FileNotFoundError):
            return False

    return check


@pytest.fixture
def install(rig):
    """Make modules importable by the rig's crossrig, as a distribution with these entry points."""

    def add(entry_points, **modules):
        site = rig.outside / "site"
        files = {f"{site}/{name.replace('__', '/')}.py": source for name, source in modules.items()}
        files[f"{site}/stranger-1.dist-info/METADATA"] = "Metadata-Version: 2.1\nName: stranger\nVersion: 1\n"
        rig.write({**files, f"{site}/stranger-1.dist-info/entry_points.txt": entry_points})
        rig.variables["PYTHONPATH"] = str(site)

    return add


@pytest.fixture
def wheel(rig):
    """Make a wheel that uv finds, and return its line of a hashed requirements file."""
    rig.variables |= {"UV_FIND_LINKS": str(rig.outside), "UV_OFFLINE": "1", "UV_CACHE_DIR": str(rig.outside / "uv")}

    def make(name, version):
        path, info = rig.outside / f"{name}-{version}-py3-none-any.whl", f"{name}-{version}.dist-info"
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr(f"{name}.py", f"def main(): print('{name} is {version}')")
            archive.writestr(f"{info}/entry_points.txt", f"[console_scripts]\n{name} = {name}:main\n")
            archive.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
            archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            archive.writestr(f"{info}/RECORD", "")
        return f"{name}=={version} --hash=sha256:{hashlib.sha256(path.read_bytes()).hexdigest()}\n"

    return make


@pytest.fixture(scope="session")
def lacking():
    """At a desk, a missing program is a skip. CI installs them all, so there it is a failure."""
    return pytest.fail if os.environ.get("REQUIRE_TOOLS") else pytest.skip


@pytest.fixture(scope="session")
def need(lacking):
    def check(*programs):
        if missing := [
            name for name in programs if not (shutil.which(name) or (name[0] == "/" and os.path.exists(name)))
        ]:
            lacking(f"needs {', '.join(missing)}")

    return check
