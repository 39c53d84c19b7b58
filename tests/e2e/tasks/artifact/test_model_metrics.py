"""A model's other metrics than time."""

import json
import platform

import pytest


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it names x86's build for qemu")
def test_a_model_is_counted_on_a_verified_build_that_qemu_can_run(rig, declare, need):
    need("cc", "qemu-x86_64")
    declare(run_configs={"default": {"driver": "local-sync"}}, suites={"all": {"duet": True}})
    rig.commit()
    metrics = (f"--metric={name}" for name in ("instructions", "file_bytes", "build_time"))
    printed = rig("ab", "--base=HEAD", "//models:double-b1+default@x86", *metrics, "--budget=1ms", "--json")
    found = {one["metric"]: one for one in json.loads(printed.stdout)["benchmarks"]}
    counted = found["instructions"]
    assert (counted["name"], counted["verified"]) == ("double-b1+default@x86 [instructions]", True)
    assert 1000 < counted["head"] < 1e6 and "-verify+default,x86-64-v3@x86" in printed.stderr
    assert (found["file_bytes"]["verdict"], found["build_time"]["head"] > 1e7) == ("unchanged", True)
