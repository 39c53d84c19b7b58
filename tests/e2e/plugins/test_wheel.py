"""The product as it is installed: a wheel, in a clean venv, with no extra and no checkout."""

import subprocess
import sys
import zipfile

from checkout import ROOT

UV = (sys.executable, "-m", "uv", "--quiet")


def test_a_wheel_holds_all_that_a_new_workspace_needs(rig, declare, results):
    subprocess.run([*UV, "build", "--wheel", "--no-build-isolation", "--out-dir", rig.outside, ROOT], check=True)
    (wheel,) = rig.outside.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        packed = set(archive.namelist())
    for top, prefix in (("src", ""), ("tasks", ""), ("plugins", ""), ("docker", "crossrig_tasks/recipes/")):
        files = (path for path in (ROOT / top).rglob("*") if path.is_file() and "__pycache__" not in path.parts)
        assert {prefix + str(path.relative_to(ROOT / top)) for path in files} <= packed

    venv = rig.outside / "venv"
    subprocess.run([*UV, "venv", "--python", sys.executable, venv], check=True)
    constraints = ("--constraint", ROOT / "requirements-dev.txt")
    subprocess.run([*UV, "pip", "install", "--python", venv, *constraints, wheel], check=True)

    def installed(program, *arguments, status=0):
        command = [venv / "bin" / program, *arguments]
        done = subprocess.run(command, cwd=rig.root, env=rig.variables, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    (rig.root / "registry.yaml").unlink()
    installed("crossrig", "init", "--with", "models")
    assert "//models:resnet50-b1+tuned@x86" in installed("crossrig", "list")
    declare()
    installed("nox", "-s", "benchmark-x86")
    assert results("local")["benchmarks"]["convnet-b1+default@x86"]["verified"]
    for extra, arguments in (
        ("history", ["publish", "--history=past", "--commit=HEAD", "--allow-dirty"]),
        ("remote", ["run", "//...", "--remote-cache=s3://bucket"]),
        ("dask", ["run", "//...", "--executor=dask"]),
    ):
        rig.commit()
        assert f'pip install "crossrig[{extra}]"' in installed("crossrig", *arguments, status=2)
