import pytest

NOXFILE = """
    import pathlib

    import nox

    from crossrig.sessions import register_sessions

    register_sessions()

    @nox.session(venv_backend="uv")
    def docs(session):
        session.run("python", "-c", "import sys; assert sys.prefix != sys.base_prefix")
        pathlib.Path("site.txt").write_text(" ".join([pathlib.Path("page").read_text(), *session.posargs]))

    @nox.session(venv_backend="none")
    @nox.parametrize("day", [1, 2])
    def shy(session, day):
        if day == 2:
            session.skip("not today")
"""


@pytest.fixture(autouse=True)
def project(rig):
    tasks = "{docs: {uses: nox, outputs: [site.txt]}, shy: {uses: nox}, typo: {uses: nox, session: dcos}}"
    rig.write({"noxfile.py": NOXFILE, "page": "one", "tasks.yaml": f"tasks: {tasks}"})


def test_an_existing_session_gains_caching_and_takes_arguments(rig):
    assert [rig("run", ":docs").statuses["//:docs"] for _ in range(2)] == ["ran", "cached"]
    rig.write({"page": "two"})
    rig("run", ":docs", "--", "-x", "a b")
    assert rig.read("site.txt") == "two -x a b"


@pytest.mark.parametrize(("name", "expected"), [("shy", "has not passed"), ("typo", "not found: dcos")])
def test_a_session_that_did_not_run_is_not_a_pass(rig, name, expected):
    assert expected in rig("run", f":{name}", status=1).stdout
