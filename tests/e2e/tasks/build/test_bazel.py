import subprocess

import pytest

from crossrig import machine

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


@pytest.fixture
def project(rig, need):
    need("bazel")
    keys = "outputs: [out], secret_env: [TOKEN]"
    flags = "['--override_repository=remote_coverage_tools=<outside>/coverage']"
    rig.write(
        {
            f"{rig.outside}/coverage/WORKSPACE": "",
            f"{rig.outside}/coverage/BUILD": STAND_IN,
            "WORKSPACE": "",
            "check.bzl": RULE,
            "BUILD": BUILD,
            "word": "hello",
            "tasks.yaml": f"tasks: {{b: {{uses: bazel, targets: [{NATIVE}], {keys}, flags: {flags}}}}}",
        }
    )


def test_it_builds_and_tests_with_the_targets_tag_filters(rig, project):
    result = rig("run", "//...", variables={"TOKEN": "hunter2"})
    assert subprocess.run(["grep", "-rl", "hunter2", rig.root.parent], capture_output=True).stdout == b""
    assert result.tasks[f"//:b-test@{NATIVE}"]["tests"] == {"passed": 1, "failed": 0, "skipped": 0}
    assert rig.read("out/upper.txt") == "HELLO"
    assert set(rig("run", "//...").statuses.values()) == {"cached"}
    assert list(rig.root.glob("bazel-*")) == []

    rig.write({"word": "other"})
    assert rig("run", "//...", status=1).tasks[f"//:b-test@{NATIVE}"]["tests"]["failed"] == 1
    assert "select no tests" in rig("run", ":b-test", "--", "--test_tag_filters=absent", status=1).stdout
