"""perf in a container."""

import json
from functools import partial

import docker
import pytest

import services
import small_images

PROGRAMS = {name: name for name in ("sh", "sleep", "touch", "unshare", "perf", "readelf", "c++filt", "addr2line")}
COMMAND = "unshare --user sh -c : && exit 9; i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done"


@pytest.fixture
def heaviest(rig, python_files, need):
    need("perf", "readelf")

    def profile(make_image):
        image = make_image(programs=PROGRAMS | {"python3": "/usr/bin/python3"}, files=python_files)
        rig.write(
            {"tasks.yaml": json.dumps({"tasks": {"speed": {"uses": "benchmark", "image": image, "run": COMMAND}}})}
        )
        return [one["name"] for one in json.loads(rig("profile", ":speed", "--json").stdout)["costs"][:5]]

    return profile


def test_docker_lets_it_sample_and_still_refuses_a_user_namespace(heaviest, engine, publish):
    assert "sh" in heaviest(lambda **more: publish("perf", **more))


def test_so_does_podman(rig, heaviest, possible, need):
    need("podman")
    with services.podman() as address, docker.APIClient(address) as api:
        rig.variables["DOCKER_HOST"] = address
        load = partial(small_images.load, api, "localhost/perf:1")
        assert "sh" in heaviest(lambda **more: api.inspect_image(load(**more))["RepoDigests"][0])
