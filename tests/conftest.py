import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=200)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_surroundings(tmp_path_factory):
    """No test may find a real Docker engine, or the user's cache. Keeping bytecode makes each crossrig start faster."""
    folder = tmp_path_factory.mktemp("surroundings")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOCKER_HOST", f"unix://{folder}/no-engine.sock")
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
