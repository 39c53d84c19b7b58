"""Counting instructions with the real qemu."""

import json
import os
import platform
import shutil

import pytest

AB = ("ab", "--base", "HEAD", "//...", "--metric", "instructions")
QEMU = f"qemu-{platform.machine()}"
WORK = r"""
    #include <pthread.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    #include <time.h>
    static void *work(void *steps) {
      for (volatile long step = 0; step < (long)steps;) step++;
      return NULL;
    }
    static double now(void) {
      struct timespec time;
      clock_gettime(CLOCK_MONOTONIC, &time);
      return time.tv_sec * 1e9 + time.tv_nsec;
    }
    int main(int count, char **words) {
      void *steps = (void *)atol(words[2]);
      pthread_t thread;
      if (!strcmp(words[1], "thread")) return pthread_create(&thread, NULL, work, steps) || pthread_join(thread, NULL);
      if (!strcmp(words[1], "plain")) return work(steps) != NULL;
      work((void *)3000000);  /* Its set-up. */
      long iterations = 0;
      double began = now();
      while (now() - began < 3e6) work(steps), iterations++;
      printf("{\"benchmarks\": [{\"name\": \"a\", \"real_time\": %f}]}", (now() - began) / iterations);
    }
"""


@pytest.fixture
def declare(rig, need):
    need("cc", QEMU)

    def write(run, compiler="cc", **keys):
        build = {"run": f"{compiler} -O1 -pthread work.c -o work", "inputs": ["work.c"], "outputs": ["work"]}
        speed = {"uses": "benchmark", "run": run, "deps": [":build"]} | keys
        build |= {"targets": keys["targets"]} if "targets" in keys else {}
        rig.write(
            {
                "work.c": WORK,
                ".gitignore": "work\n",
                "tasks.yaml": json.dumps({"tasks": {"build": build, "speed": speed}}),
            }
        )

    return write


def test_a_small_change_is_found_from_one_run_on_each_side_in_every_process(rig, declare, judged):
    rig.write({"script": "#!/usr/bin/env sh\n./work plain $1; :\n"})
    (rig.root / "script").chmod(0o755)
    declare("env -i ./script 20000000; ./work plain 20000000")
    rig.commit()
    assert judged(*AB)["speed [instructions]"]["verdict"] == "unchanged"
    declare("env -i ./script 20200000; ./work plain 20000000")
    found = judged(*AB, status=1)["speed [instructions]"]
    assert [found[key] for key in ("method", "pairs", "unit", "threshold")] == ["exact", 1, "", 0.001]
    assert found["change"] == pytest.approx(0.005, rel=0.1)


def test_a_harness_that_goes_by_the_clock_reports_counts_for_each_iteration(rig, declare, judged):
    declare("./work harness 10000", format="google-benchmark")
    rig.commit()
    declare("./work harness 20000", format="google-benchmark")
    found = judged(*AB, status=1)["speed/a [instructions]"]
    assert 4 < found["base"] / 10000 < 9 and found["change"] == pytest.approx(1, abs=0.01)


def test_every_thread_counts_and_then_one_run_is_not_taken_as_exact(rig, declare, judged):
    declare(["./work", "thread", "5000000"])
    rig.commit()
    found = judged(*AB)["speed [instructions]"]
    assert (found["verdict"], found["pairs"], found["head"] > 20e6) == ("unchanged", 3, True)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it cross-compiles from x86")
def test_another_architecture_is_counted_where_it_cannot_be_timed(rig, declare, judged, need):
    need("aarch64-linux-gnu-gcc", "qemu-aarch64")
    declare("./work harness 10000", "$CC", targets=["arm64"], format="google-benchmark")
    rig.commit()
    declare("./work harness 10100", "$CC", targets=["arm64"], format="google-benchmark")
    assert judged(*AB, status=1)["speed@arm64/a [instructions]"]["change"] == pytest.approx(0.01, rel=0.05)


def test_recorded_counts_are_compared_and_bisected(rig, declare, judged):
    rig.write({"registry.yaml": "version: 1\nthresholds: [{metric: time, limit: 600s}]"})  # It is timed too.
    commits = []
    for steps in (4000000, 4000000, 4020000, 4020000):
        declare(["./work", "plain", str(steps)], record=["instructions"], runs=2)
        commits.append(rig.commit())
        if len(commits) in (1, 4):
            assert "speed [instructions]" in rig("run", ":speed").stdout
            rig("publish", "--history", str(rig.outside / "history"))
    compare = ("compare", "HEAD~", "build/results", "--history", str(rig.outside / "history"))
    unasked = judged(*compare)["speed [instructions]"]
    assert (unasked["verdict"], unasked["method"], unasked["gates"]) == ("regressed", "exact", False)
    assert [*judged(*compare, "--metric=instructions", status=1)] == ["speed [instructions]"]
    found = json.loads(rig("bisect", "--good", commits[0], ":speed", "--metric=instructions", "--json").stdout)
    assert (found["culprit"], {step["pairs"] for step in found["steps"]}) == (commits[2], {1})


def test_without_qemu_counts_are_skipped_with_the_remedy(rig, judged):
    rig.write({"tasks.yaml": "tasks: {speed: {uses: benchmark, run: 'true'}}"})
    rig.commit()
    (folder := rig.outside / "bin").mkdir()
    for name in ("sh", "git", "cc"):
        os.symlink(shutil.which(name), folder / name)
    rig.variables["PATH"] = str(folder)
    found = judged(*AB)["speed [instructions]"]
    assert found["skipped"] and "apt install qemu-user" in found["reason"]


def test_times_that_come_from_no_clock_are_not_taken_for_counts(rig, declare, judged):
    declare("""echo '{"benchmarks": [{"name": "a", "real_time": 5}]}'""", format="google-benchmark")
    rig.commit()
    assert "did not read a clock" in rig(*AB, status=1).stderr


def test_identical_code_is_unchanged_though_it_is_short_or_only_one_checkout_has_its_cache(rig, declare, judged):
    declare("test -e cache || { ./work plain 1000000; touch cache; }; cat /dev/null")
    rig.write({".gitignore": "work\ncache\n", "cache": ""})
    rig.commit()
    assert judged(*AB)["speed [instructions]"]["verdict"] == "unchanged"
