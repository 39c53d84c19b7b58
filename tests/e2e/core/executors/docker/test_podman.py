"""Podman as the engine. It answers Docker's API, and silently ignores some of what is asked."""

import os

import docker
import pytest

import services
import small_images
from crossrig.executors.docker.container_config import ContainerKind, create_arguments
from crossrig.executors.docker.engine import DockerEngine
from crossrig.model.device import Resources
from crossrig.model.errors import CrossrigError

HAS_A_DRIVER = """
    import crossrig.engine.local_machine

    crossrig.engine.local_machine.GPU_DRIVERS = ("/dev/null",)  # The absent hardware.
"""


@pytest.fixture(scope="module")
def podman(possible, need):
    """Gives its address, and a pinned image."""
    need("podman")
    with services.podman() as address, docker.APIClient(address) as api:
        yield address, api.inspect_image(small_images.load(api, "localhost/tools:1"))["RepoDigests"][0]


def test_a_task_runs_within_its_cpus_and_is_not_started_without_its_gpu(rig, podman, install):
    rig.variables["DOCKER_HOST"], image = podman
    install("[crossrig]\ndriver = driver\n", driver=HAS_A_DRIVER)
    quota = "cat /sys/fs/cgroup/cpu.max /sys/fs/cgroup/cpu/cpu.cfs_quota_us 2>/dev/null > quota; true"
    tasks = f"""
        tasks:
          plain: {{run: "{quota}", outputs: [quota], image: "{image}"}}
          gpu: {{run: "true", inputs: [], gpus: [GPU-absent], image: "{image}"}}
    """
    rig.write({"tasks.yaml": tasks})
    result = rig("run", "//...", "-k", status=1)
    assert (rig.read("quota").split()[0] == "100000") == (os.cpu_count() > 1)
    with docker.APIClient(podman[0]) as api:
        assert api.containers(all=True) == []
    reason = result.tasks["//:gpu"]["reason"]
    assert "nvidia.com/gpu=GPU-absent" in reason and "nvidia-ctk cdi generate" in reason


def test_a_podman_that_would_ignore_the_gpu_is_refused(podman, tmp_path):
    engine = DockerEngine({"base_url": podman[0]})
    engine.info["ServerVersion"] = "4.9.3"
    kind = ContainerKind(podman[1], False, 1, Resources(gpus=("all",)), (), sandbox=str(tmp_path))
    with engine.api, engine.quick_api, pytest.raises(CrossrigError, match=r"Use Podman 5\.4 or later"):
        create_arguments(engine, None, kind, tmp_path)
