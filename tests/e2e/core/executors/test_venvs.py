"""Environments without a container engine."""

import pytest


@pytest.fixture
def pin(rig, wheel):
    rig.write({"p/tasks.yaml": "tasks: {t: {run: crtool, image: tools}}"})
    return wheel


def test_a_venv_is_built_once_and_its_requirements_are_keyed(rig, pin):
    rig.write({"docker/tools/requirements.txt": pin("crtool", 1)})
    first = rig("run", "//p:t")
    for expected in ("| crtool is 1", "building its venv", "Not in the pinned image"):
        assert expected in first.stdout
    assert first.tasks["//p:t"]["environment"].startswith("host (venv tools ")
    assert "building its venv" not in rig("run", "//p:t", "--force").stdout
    rig.write({"docker/tools/requirements.txt": pin("crtool", 2)})
    assert "| crtool is 2" in rig("run", "//p:t").stdout


def test_requirements_that_include_an_unkeyed_file_are_refused(rig, pin):
    rig.write({"docker/tools/requirements.txt": "-r ../more.txt", "docker/more.txt": pin("crtool", 1)})
    assert "includes another file" in rig("run", "//p:t", status=2).stderr


def test_a_recipe_has_the_packages_of_the_one_it_builds_on(rig, pin):
    rig.write({"docker/low/requirements.txt": pin("crtool", 1), "docker/tools/Dockerfile": "FROM crossrig/low\n"})
    assert "| crtool is 1" in rig("run", "//p:t").stdout


@pytest.mark.parametrize("hash_", ["", " --hash=sha256:" + "0" * 64])
def test_a_missing_or_wrong_hash_fails_and_leaves_no_venv(rig, pin, hash_):
    pin("crtool", 1)
    rig.write({"docker/tools/requirements.txt": f"crtool==1{hash_}\n"})
    result = rig("run", "//p:t", status=1)
    assert result.tasks["//p:t"]["reason"] == 'uv could not build the environment "tools"'
    assert "hash" in result.stdout.lower()
    assert list((rig.cache / "venvs").iterdir()) == []
