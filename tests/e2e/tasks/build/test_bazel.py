import os
import shutil
import subprocess

import pytest

import services
from bazel_registry import registry_files
from crossrig import machine
from crossrig.files.removal import remove_path

NATIVE = "x86" if machine.architecture() == "x86_64" else "arm64"
RULE = """
    def _check(ctx):
        script = ctx.actions.declare_file(ctx.label.name + ".sh")
        ctx.actions.write(script, "#!/bin/sh\\n" + ctx.attr.script, is_executable = True)
        return [DefaultInfo(executable = script, runfiles = ctx.runfiles(ctx.files.data))]

    check_test = rule(_check, test = True, attrs = {"script": attr.string(), "data": attr.label_list()})
"""
BUILD = """
    load(":check.bzl", "check_test")
    genrule(name = "upper", srcs = ["word"], outs = ["upper.txt"], cmd = "tr a-z A-Z < $< > $@")
    check_test(name = "cpu_test", script = "grep HELLO upper.txt", data = [":upper"])
    check_test(name = "gpu_test", script = "false", tags = ["requires-gpu"])
"""
# Bazel would download its coverage tools for any test rule.
STAND_IN = "".join(
    f'filegroup(name = "{name}", visibility = ["//visibility:public"])\n'
    for name in ("lcov_merger", "coverage_report_generator")
)


@pytest.fixture(scope="module")
def grpc_cache(need, tmp_path_factory):
    need("bgd")
    with services.grpc_cache(tmp_path_factory.mktemp("grid")) as address:
        yield address


@pytest.fixture
def project(rig, grpc_cache):
    """With a gRPC cache, from which Bazel is told to download as little as it can."""
    rig.variables["TOKEN"] = "hunter2"
    rig.write(
        {
            f"{rig.outside}/coverage/WORKSPACE": "",
            f"{rig.outside}/coverage/BUILD": STAND_IN,
            ".bazelrc": f"""
                startup --host_jvm_args=-XX:TieredStopAtLevel=1
                build --remote_cache={grpc_cache} --remote_download_minimal
                import %workspace%/local.rc
                import <outside>/user.rc
            """,
            "check.bzl": RULE,
            "BUILD": BUILD,
            "word": "hello",
            "../outside/user.rc": "build --copt=-march=native",
            "tasks.yaml": f"""
                tasks:
                  b: {{uses: bazel, targets: [{NATIVE}], outputs: [out], secret_env: [TOKEN], portable: true}}
            """,
        }
    )


def test_it_builds_and_tests_with_the_targets_tag_filters(rig, project, need):
    need("bazel")
    rig.write({"WORKSPACE": "", "local.rc": "build --override_repository=remote_coverage_tools=<outside>/coverage"})
    result = rig("run", "//...")
    assert subprocess.run(["grep", "-rl", "hunter2", rig.root.parent], capture_output=True).stdout == b""
    assert result.tasks[f"//:b-test@{NATIVE}"]["tests"] == {"passed": 1, "failed": 0, "skipped": 0}
    assert rig.read("out/upper.txt") == "HELLO" and "-march=native is in Bazel's options" in result.stdout
    assert set(rig("run", "//...").statuses.values()) == {"cached"}
    assert list(rig.root.glob("bazel-*")) == []

    rig.write({"word": "other"})
    assert rig("run", "//...", status=1).tasks[f"//:b-test@{NATIVE}"]["tests"]["failed"] == 1
    assert "select no tests" in rig("run", ":b-test", "--", "--test_tag_filters=absent", status=1).stdout


FOLDER_RULE = """
    def _folder(ctx):
        folder = ctx.actions.declare_directory(ctx.label.name)
        ctx.actions.run_shell(outputs = [folder], command = "mkdir -p {0}/a && echo deep > {0}/a/b".format(folder.path))
        link = ctx.actions.declare_symlink("link")
        ctx.actions.symlink(output = link, target_path = "tree")
        return [DefaultInfo(files = depset([folder, link]))]

    folder = rule(_folder)
"""


def test_a_current_bazel_with_modules_gives_outputs_and_reports_also_from_its_remote_cache(rig, project, need):
    need("bazel-real")  # conda-forge's has this, and its own Java, beside it.
    rig.variables["PATH"] = f"{os.path.dirname(shutil.which('bazel-real'))}:{rig.variables['PATH']}"
    rig.variables.pop("JAVA_HOME", None)
    rig.write(registry_files(rig.outside / "registry"))
    coverage = "bazel_tools+remote_coverage_tools_extension+remote_coverage_tools=<outside>/coverage"
    rig.write(
        {
            "MODULE.bazel": 'bazel_dep(name = "words", version = "1.0")',
            "local.rc": f"""
                common --registry=file://<outside>/registry --override_repository={coverage}
                build --sandbox_add_mount_pair=/tmp  # Its sandbox would hide a Bazel that is installed there.
            """,
            "more/folder.bzl": FOLDER_RULE,
            "more/BUILD": """
                load(":folder.bzl", "folder")
                folder(name = "tree")
                filegroup(name = "foreign", srcs = ["@words//:greeting"])
            """,
        }
    )
    for from_remote in (False, True):
        for folder in (rig.cache, rig.root / "out", rig.root / ".crossrig"):
            remove_path(folder)
        result = rig("run", "//...")
        assert ["remote cache hit" in rig.read(task["log"]) for task in result.tasks.values()] == [from_remote] * 2
        assert result.tasks[f"//:b-test@{NATIVE}"]["tests"] == {"passed": 1, "failed": 0, "skipped": 0}
        assert (rig.read("out/upper.txt"), rig.read("out/more/tree/a/b")) == ("HELLO", "deep\n")
        assert "-march=native is in Bazel's options" in result.stdout
        assert os.readlink(rig.root / "out/more/link") == "tree"
        assert rig.read("out/external/words+/greeting.txt") == "hi\n"
        assert not (rig.root / "MODULE.bazel.lock").exists()
        assert set(rig("run", "//...").statuses.values()) == {"cached"}
