"""A real engine and a real registry, started for these tests alone."""

import re
import subprocess
import time
from pathlib import Path

import pytest

import services
import small_images

PYTHON = "/usr/bin/python3"


@pytest.fixture(scope="session")
def registry(possible, tmp_path_factory):
    with services.registry(tmp_path_factory.mktemp("registry")) as address:
        yield address


@pytest.fixture
def engine(shared_engine, rig):
    """The rig uses it. Whatever a test does, no container may be left."""
    rig.variables["DOCKER_HOST"] = shared_engine.address
    yield shared_engine
    left = shared_engine.containers()
    for container in left:
        shared_engine.api.remove_container(container, force=True)
    assert left == []


@pytest.fixture(scope="session")
def publish(shared_engine, registry):
    """Push a small image, forget it locally, and give its pinned name."""

    def push(name, **contents):
        tag = small_images.load(shared_engine.api, f"{registry}/{name}:1", **contents)
        digest = re.search(r"sha256:\w{64}", shared_engine.api.push(tag))[0]
        shared_engine.api.remove_image(tag)
        return f"{registry}/{name}@{digest}"

    return push


@pytest.fixture(scope="session")
def tools(publish):
    return publish("tools")


@pytest.fixture(scope="session")
def python_files(need):
    need(PYTHON)
    library = Path(subprocess.check_output([PYTHON, "-c", "import os; print(os.__file__)"], text=True).strip()).parent
    return {str(path): path.read_bytes() for path in library.rglob("*") if path.suffix in (".py", ".so")}


@pytest.fixture(scope="session")
def python_image(publish, python_files):
    return publish("python", programs={"sh": "sh", "ls": "ls", "python3": PYTHON}, files=python_files)


@pytest.fixture
def declare(rig, engine, tools):
    """Write tasks that run in the `tools` image. Each is a script, or a script and more keys."""

    def write(image=None, **tasks):
        lines = ["tasks:"]
        for name, task in tasks.items():
            script, more = (task, "") if isinstance(task, str) else task
            rig.write({f"p/{name}.sh": script})
            lines.append(f"  {name}: {{run: [sh, {name}.sh], inputs: [{name}.sh], image: '{image or tools}', {more}}}")
        rig.write({"p/tasks.yaml": "\n".join(lines)})

    return write


@pytest.fixture
def started(engine):
    """How many containers the engine has created since this was last asked."""
    since = time.time()

    def count():
        nonlocal since
        now = time.time()
        events = engine.api.events(f"{since:.6f}", f"{now:.6f}", {"type": "container", "event": "create"}, decode=True)
        since = now
        return len(list(events))

    return count
