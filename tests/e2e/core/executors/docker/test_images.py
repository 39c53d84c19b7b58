import json
import re
import socket
import subprocess

import pytest

import small_images


@pytest.fixture
def recipes(rig, engine, tmp_path):
    """`top` stands on `low`, and `apart` on neither. Their base image exists only under its override."""
    rig.variables["CROSSRIG_BASE_IMAGE"] = small_images.load(engine.api, "mirror/small:1")
    root = (
        f"ARG BASE_IMAGE=registry.invalid/absent\nFROM $BASE_IMAGE\nLABEL test={tmp_path.name}\nCOPY version /version\n"
    )
    rig.write(
        {
            "docker/low/Dockerfile": root,
            "docker/low/version": f"{tmp_path.name} 1",
            "docker/top/Dockerfile": "FROM crossrig/low\nRUN cp /version /copied\n",
            "docker/apart/Dockerfile": root,
            "docker/apart/version": tmp_path.name,
            "p/tasks.yaml": "tasks: {t: {run: 'cat /copied || echo on the host', image: top}}",
        }
    )
    return lambda version: rig.write({"docker/low/version": f"{tmp_path.name} {version}"})


def lines(result, word):
    return re.findall(rf"^{word} +(\w+)", result.stdout, re.MULTILINE)


def forget_all(engine):
    for image in engine.api.images():
        for name in (image["RepoTags"] or []) + (image["RepoDigests"] or []):
            if re.match(r"crossrig-local/(low|top|apart|parents)|127.*/team/", name):
                subprocess.run(["docker", "--host", engine.address, "rmi", name], capture_output=True)


def test_without_a_pin_the_image_is_built_here_and_called_local(rig, recipes, started):
    result = rig("run", "//p:t")
    assert "Not in a pinned image: local image top" in result.stdout
    assert result.tasks["//p:t"]["environment"].startswith("local image top ")
    assert [found["pinned"] for found in result.summary["environments"]] == [False]
    assert not (rig.root / "docker/images.lock").exists()
    started()
    assert (rig("run", "//p:t").statuses, started()) == ({"//p:t": "cached"}, 0)
    recipes(2)
    assert re.search(r"^  \| \S+ 2$", rig("run", "//p:t").stdout, re.MULTILINE)


def test_host_and_container_never_share_an_entry(rig, recipes):
    for expected in ("ran", "cached"):
        for executor in ("host", "docker"):
            result = rig("run", "//p:t", "--executor", executor)
            assert (result.statuses["//p:t"], "| on the host" in result.stdout) == (expected, executor == "host")


def test_a_changed_recipe_rebuilds_it_and_what_stands_on_it_and_fails_verify_until_locked(rig, recipes):
    assert "is not in docker/images.lock" in rig("images", "verify", status=1).stdout
    assert lines(rig("images", "lock"), "built") == ["apart", "low", "top"]
    rig("images", "verify")
    assert "sha256:" not in rig.read("docker/images.lock")
    recipes(2)
    assert re.findall(r'"(\w+)"', rig("images", "verify", status=1).stdout) == ["low", "top"]
    result = rig("images", "lock")
    assert (lines(result, "built"), lines(result, "locked")) == (["low", "top"], ["low", "top"])
    rig("images", "verify")
    recipes(3)
    assert lines(rig("images", "build", "low"), "built") == ["low", "top"]


def test_a_pushed_image_is_pinned_by_the_registrys_digest_and_pulled_by_it(rig, recipes, engine, registry):
    assert "--require-pinned" not in rig("matrix", "--json").stdout
    assert "it has no published pin" in rig("run", "//p:t", "--require-pinned", status=2).stderr
    assert lines(rig("images", "push", "--registry", f"{registry}/team"), "pushed") == ["apart", "low", "top"]
    (pin,) = json.loads(rig.read("docker/images.lock"))["images"]["top"]["published"].values()
    assert engine.api.inspect_distribution(pin)["Descriptor"]["digest"] == pin.partition("@")[2]
    forget_all(engine)
    assert "--require-pinned" in rig("matrix", "--json").stdout
    result = rig("run", "//p:t", "--require-pinned")
    assert f"pulling {pin}" in result.stdout
    assert "building" not in result.stdout
    assert result.tasks["//p:t"]["environment"] == pin

    recipes(2)
    assert "crossrig images push" in rig("images", "verify", status=1).stdout
    assert "has changed since its pin" in rig("run", "//p:t", "--require-pinned", status=2).stderr
    stale = rig("run", "//p:t")
    assert "has changed since its pin" in stale.stdout
    assert stale.tasks["//p:t"]["environment"].startswith("local image")
    assert lines(rig("images", "push"), "pushed") == ["low", "top"]
    rig("images", "verify")
    assert rig("run", "//p:t", "--require-pinned").tasks["//p:t"]["environment"] != pin


def test_a_pin_that_cannot_be_pulled_is_a_failure_and_not_a_local_build(rig, recipes, registry):
    rig("images", "push", "--registry", f"{registry}/team")
    rig.write({"docker/images.lock": re.sub(r"sha256:\w+", "sha256:" + "0" * 64, rig.read("docker/images.lock"))})
    assert "could not pull" in rig("run", "//p:t", status=1).tasks["//p:t"]["reason"]


def test_a_failed_push_writes_no_pin(rig, recipes):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{refusing.getsockname()[1]}"
        assert "could not push" in rig("images", "push", "--registry", address, status=1).stderr
    assert not (rig.root / "docker/images.lock").exists()


def test_a_failed_build_shows_its_log_and_never_becomes_a_host_run(rig, recipes):
    rig.write({"docker/top/Dockerfile": "FROM crossrig/low\nRUN echo no such package; exit 7\n"})
    result = rig("run", "//p:t", status=1)
    assert result.tasks["//p:t"]["reason"].startswith('the image "top" failed to build. Mend docker/top')
    assert "| no such package" in result.stdout
    assert "| on the host" not in result.stdout


def test_a_plugin_brings_its_own_recipe(rig, recipes, install):
    plugin = """
        from pathlib import Path
        from crossrig import hookimpl

        @hookimpl
        def crossrig_environments():
            return [Path("<outside>/recipes")]
    """
    install("[crossrig]\nmine = mine\n", mine=plugin)
    rig.write({f"{rig.outside}/recipes/theirs/Dockerfile": "FROM crossrig/top\nENV WHOSE=theirs\n"})
    rig.write({"p/tasks.yaml": "tasks: {t: {run: echo $WHOSE, image: theirs}}"})
    assert "| theirs" in rig("run", "//p:t").stdout


def test_the_image_and_the_venv_hold_the_same_python_packages(rig, engine, wheel):
    rig.variables["CROSSRIG_BASE_IMAGE"] = engine.import_debian()
    listing = "import importlib.metadata as m; print(sorted((d.name, d.version) for d in m.distributions()))"
    rig.write(
        {
            "docker/one/requirements.txt": wheel("crtool", 1) + wheel("kept", 1),
            "docker/two/Dockerfile": "FROM crossrig/one\n",
            "docker/two/requirements.txt": wheel("crtool", 2),
            "p/tasks.yaml": json.dumps(
                {"tasks": {"t": {"run": f'crtool; python -c "{listing}"', "image": "two", "env": {"PATH": "/bin"}}}}
            ),
        }
    )
    for executor, where in (("docker", "local image two"), ("host", "host (venv two")):
        task = rig("run", "//p:t", "--executor", executor).tasks["//p:t"]
        assert task["environment"].startswith(where)
        assert rig.read(task["log"]) == "crtool is 2\n[('crtool', '2'), ('kept', '1')]\n"
    (image,) = rig("run", "//p:t").summary["environments"]
    assert any(package.startswith("libc6 2.") for package in image["packages"])


def test_requirements_need_an_image_with_python(rig, recipes):
    rig.write({"docker/top/requirements.txt": ""})
    assert "its image has no python3" in rig("run", "//p:t", status=1).stdout


def test_a_recipe_that_is_edited_while_its_parent_builds_is_not_stored_under_its_old_hash(rig, recipes):
    rig.write({"docker/low/Dockerfile": rig.read("docker/low/Dockerfile") + "RUN sleep 1\n", "docker/top/file": "1"})
    running = rig.start("run", "//p:t")
    assert "building" in running.process.stdout.readline()
    rig.write({"docker/top/file": "2"})
    assert "changed during this run" in running.wait().tasks["//p:t"]["reason"]


def test_litter_and_the_umask_do_not_reach_a_recipe(rig, recipes):
    (rig.root / "docker/low/version").chmod(0o600)
    rig.write({"p/tasks.yaml": "tasks: {t: {run: ls -l /version, image: low}}"})
    rig("images", "lock")
    rig.write({"docker/low/.DS_Store": "", "docker/low/Dockerfile~": ""})
    rig("images", "verify")
    assert "-rw-r--r--" in rig("run", "//p:t").stdout


def test_forcing_one_recipe_leaves_its_parents_pin(rig, recipes, registry):
    rig("images", "push", "--registry", f"{registry}/team")
    result = rig("images", "push", "--force", "top")
    assert (lines(result, "pinned"), lines(result, "pushed")) == (["low"], ["top"])


def test_a_dry_run_builds_nothing_and_explain_names_the_image(rig, recipes, started):
    assert "would first be built or pulled" in rig("run", "//p:t", "--dry-run").stdout
    assert started() == 0
    before = rig("run", "//p:t").tasks["//p:t"]["environment"]
    recipes(2)
    rig("images", "build")
    assert f"its environment was {before}, and is local image top" in rig("explain", "//p:t").stdout
