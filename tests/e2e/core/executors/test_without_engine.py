"""What is said when there is no engine to use."""

import pytest

TASKS = {"tasks.yaml": "tasks: {t: {run: 'true', image: base}}"}


def test_asking_for_docker_names_the_socket_and_the_remedy(rig):
    rig.write(TASKS)
    assert "no-engine.sock. Start one, or set DOCKER_HOST" in rig("run", ":t", "--executor", "docker", status=2).stderr
    assert "no engine answers" in rig("images", "build", status=1).stderr


def test_auto_says_why_it_uses_a_venv_and_require_pinned_refuses_it(rig):
    rig.write(TASKS)
    assert "in a venv, since no engine answers" in rig("run", ":t").stdout
    assert 'refuses "base", which //:t needs' in rig("run", ":t", "--require-pinned", status=2).stderr


@pytest.mark.parametrize("address", ["ssh://builder.invalid", "tcp://builder.invalid:2375"])
def test_an_engine_on_another_machine_is_refused(rig, address):
    rig.write(TASKS)
    result = rig("run", ":t", "--executor", "docker", variables={"DOCKER_HOST": address}, status=2)
    assert f"the engine at {address} is on another machine" in result.stderr


def test_a_context_that_does_not_exist_is_named(monkeypatch):
    from docker.errors import DockerException

    from crossrig.executors.docker.engine import _context_settings

    monkeypatch.setenv("DOCKER_CONTEXT", "gone")
    with pytest.raises(DockerException, match='no context "gone"'):
        _context_settings()


def test_an_image_by_digest_is_never_run_on_the_host(rig):
    rig.write({"tasks.yaml": f"tasks: {{t: {{run: touch ran, image: 'debian@sha256:{'0' * 64}'}}}}"})
    assert "needs a Docker engine" in rig("run", ":t", status=1).stdout
    assert not (rig.root / "ran").exists()


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"docker/images.lock": "<<<<<<< HEAD\n"}, "docker/images.lock is damaged"),
        ({"docker/images.lock": '{"schema": 2, "other": 1}'}, "Upgrade crossrig"),
        ({"docker/a/Dockerfile": "FROM crossrig/b", "docker/b/Dockerfile": "from crossrig/a"}, "a -> b -> a"),
        ({"docker/a/Dockerfile": "FROM crossrig/bsae"}, 'Did you mean "base"?'),
        ({"docker/My Tools/Dockerfile": "FROM scratch"}, "must be lower-case"),
    ],
)
def test_a_bad_lock_or_recipe_is_named(rig, files, expected):
    rig.write(TASKS | files)
    assert expected in rig("images", "verify", status=2).stderr
