"""The real profilers. Each slowdown is many times the noise, or is reported by a harness that reads no clock."""

import json
import os
import platform
import shutil
import sys

import pytest

QEMU = f"qemu-{platform.machine()}"
LIBRARY = """
    #define WORK(steps) for (volatile long step = 0; step < (steps);) step = step + 1
    namespace app {
    char table[FACTOR * 1000] = {1};
    template <class T> __attribute__((noinline)) void parse(T steps) { WORK(steps * FACTOR); }
    __attribute__((noinline)) void check(long steps) { WORK(2 * steps); }
    void prepare() { WORK(30000000); }
    void iterate(long steps) { parse(steps), check(steps), table[1]++; }
    }
"""
PROGRAM = """
    #include <benchmark/benchmark.h>
    namespace app { void prepare(), iterate(long), check(long); }
    static void all(benchmark::State &state) { for (auto _ : state) app::iterate(1000); }
    static void other(benchmark::State &state) { for (auto _ : state) app::check(1000); }
    BENCHMARK(all)->Name("all<(1+1)>");
    BENCHMARK(other);
    int main(int count, char **words) {
      if (count == 1) return app::iterate(2000000), 0;
      app::prepare();
      benchmark::Initialize(&count, words);
      benchmark::RunSpecifiedBenchmarks();
      app::prepare();
    }
"""
SLOWER = """echo '{"benchmarks": [{"name": "a", "real_time": %d}]}'"""


@pytest.fixture
def change(rig, need):
    """Commit a benchmark of a library, and then make one of the library's functions do more."""
    need("c++", "readelf")

    def write(run, factor=10, flags="-g", **keys):
        for one in (1, factor):
            library = f"c++ -O1 {flags} -DFACTOR={one} -shared -fPIC library.cc -o libapp.so"
            program = "c++ program.cc -o program -L. -lapp -lbenchmark '-Wl,-rpath,$ORIGIN'"
            tasks = {
                "library": {"run": library, "inputs": ["library.cc"], "outputs": ["libapp.so"]},
                "build": {"run": program, "inputs": ["program.cc"], "outputs": ["program"], "deps": [":library"]},
                "speed": {"uses": "benchmark", "deps": [":build", ":library"], **keys} | ({"run": run} if run else {}),
            }
            files = {"library.cc": LIBRARY, "program.cc": PROGRAM, ".gitignore": "program\n*.so\n"}
            rig.write(files | {"tasks.yaml": json.dumps({"tasks": tasks})})
            if one == 1:
                rig.commit()

    return write


def first(found):
    return found["causes"][0]["name"], found["causes"][0]["file"]


def test_perf_names_a_function_of_a_shared_library_in_a_child_process(rig, change, why, need):
    need("perf")
    change("./program; :", 60, duet=True)
    found = why()["speed"]
    assert first(found) == ("app::parse<long>", "library.cc")
    profiles = json.loads(rig.read(found["profile"]["speedscope"]))
    frames, (_, head) = profiles["shared"]["frames"], profiles["profiles"]
    stacks = [[frames[at]["name"] for at in stack[-3:]] for stack in head["samples"]]
    assert ["main", "app::iterate", "app::parse<long>"] in stacks


def test_a_case_of_a_framework_is_profiled_without_its_set_up_and_the_other_cases(rig, change, need):
    need("perf")
    change("./program --benchmark_min_time=0.2", format="google-benchmark")
    report = json.loads(rig("profile", ":speed", "--series=all<(1+1)>", "--json").stdout)
    shares = {one["name"]: one["share"] for one in report["costs"]}
    assert shares["app::parse<long>"] > 2 * shares["app::check"] and shares.get("app::prepare", 0) < 0.1
    assert "also covers the framework's set-up" in rig("profile", ":speed").stdout
    assert 'Did you mean "other"?' in rig("profile", ":speed", "--series=othre", status=1).stderr


def test_a_frameworks_instructions_are_divided_for_each_iteration(change, why, need):
    need(QEMU)
    change("./program --benchmark_min_time=0.02", 2, format="google-benchmark")
    found = why("--metric=instructions")
    (cause,) = found["speed/all<(1+1)> [instructions]"]["causes"]
    assert (cause["name"], cause["head"] / cause["base"]) == ("app::parse<long>", pytest.approx(2, rel=0.01))
    assert found["speed/other [instructions]"]["profile"] is None


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it cross-compiles from x86")
def test_an_emulated_target_is_profiled_by_its_instructions(rig, why, need):
    need("aarch64-linux-gnu-gcc", "qemu-aarch64")
    rig.write({"registry.yaml": "version: 1\ndevices: {qemu-a: {targets: [arm64], emulator: [qemu-aarch64]}}"})
    source = """
        static void slow(void) { for (volatile long step = 0; step < STEPS;) step++; }
        static void same(void) { for (volatile long step = 0; step < 1000000;) step++; }
        int main(void) { slow(), same(); }
    """

    def declare(steps, flags="-g"):
        build = {
            "run": f"$CC -static {flags} -DSTEPS={steps} work.c -o work",
            "inputs": ["work.c"],
            "outputs": ["work"],
        }
        speed = {"uses": "benchmark", "run": "./work", "deps": [":build"]}
        tasks = {"build": build | {"targets": ["arm64"]}, "speed": speed | {"targets": ["arm64"]}}
        rig.write({"work.c": source, ".gitignore": "work\n", "tasks.yaml": json.dumps({"tasks": tasks})})

    declare(1000000)
    rig.commit()
    declare(100000000)
    found = why("--device=qemu-a")["speed@arm64"]
    (cause,) = found["causes"]
    assert (*first(found), cause["head"] / cause["base"]) == ("slow", "work.c", pytest.approx(100, rel=0.001))
    assert (found["metric"], found["profile"]["metric"]) == ("time", "instructions")
    declare(2000000, "-s")
    rig.commit()
    declare(3000000, "-s")
    (cause,) = why("--device=qemu-a", "--metric=instructions")["speed@arm64 [instructions]"]["causes"]
    assert cause["name"] == "work" and "do not strip it" in cause["detail"]


def test_a_size_is_divided_by_section_and_symbol(change, why):
    change(None, 3, "", sizes=["libapp.so"])
    found = why("--metric=file_bytes")["speed/libapp.so [file_bytes]"]
    assert [found["causes"][0][key] for key in ("name", "detail", "base", "head")] == [
        "app::table",
        "in .data",
        1000,
        3000,
    ]
    assert found["profile"]["sections"][0]["name"] == ".data"


def test_python_is_profiled_by_function_within_pytest_benchmarks_loop(rig):
    test = """
        def prepare(): return sum(range(10_000_000))
        def square(): return [at * at for at in range(3000)]
        def test_a(benchmark): prepare(), benchmark(square)
        def test_another(benchmark): benchmark(prepare)
    """
    flags = '-p pytest_benchmark.plugin --benchmark-max-time=0.5 --benchmark-json="$CROSSRIG_BENCHMARK_JSON"'
    run = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -m pytest {flags}"
    speed = {"uses": "benchmark", "format": "pytest-benchmark", "run": run}
    rig.write({"test_it.py": test, "tasks.yaml": json.dumps({"tasks": {"speed": speed}})})
    report = json.loads(rig("profile", ":speed", "--series=test_it.py::test_a", "--json").stdout)
    costs = [(one["name"], one["file"]) for one in report["costs"]]
    assert (report["profiler"], report["notes"], costs[0]) == ("py-spy", [], ("square", "test_it.py"))
    assert ("prepare", "test_it.py") not in costs


def test_without_perf_or_where_it_is_forbidden_the_verdict_stands_and_the_remedy_follows(rig, why, need):
    need("readelf")
    for time in (100, 200):
        speed = {"uses": "benchmark", "format": "google-benchmark", "run": SLOWER % time}
        rig.write({"tasks.yaml": json.dumps({"tasks": {"speed": speed}})})
        if time == 100:
            rig.commit()
    (folder := rig.outside / "bin").mkdir()
    for name in ("sh", "git", "readelf", "c++filt", "addr2line"):
        os.symlink(shutil.which(name), folder / name)
    rig.variables["PATH"] = str(folder)
    found = why()["speed/a"]
    assert (found["verdict"], found["causes"]) == ("regressed", [])
    assert "apt install linux-perf" in found["profile"]["notes"][0]
    (folder / "perf").write_text("#!/bin/sh\necho 'perf_event_paranoid setting is 3' >&2; exit 255")
    (folder / "perf").chmod(0o755)
    assert "sysctl kernel.perf_event_paranoid=2" in rig("profile", ":speed", status=1).stderr


def test_static_namesakes_are_kept_apart(rig, why, need):
    need("cc", QEMU)
    source = "static void run(void) { for (volatile long at = 0; at < %d;) at++; }\nvoid %s(void) { run(); }\n"
    build = {"run": "cc -g main.c a.c b.c -o work", "inputs": ["*.c"], "outputs": ["work"]}
    tasks = {"build": build, "speed": {"uses": "benchmark", "run": "./work", "deps": [":build"]}}
    rig.write({"main.c": "void a(void), b(void); int main(void) { a(), b(); }", ".gitignore": "work\n"})
    rig.write({f"{name}.c": source % (100000, name) for name in "ab"} | {"tasks.yaml": json.dumps({"tasks": tasks})})
    rig.commit()
    rig.write({"a.c": source % (200000, "a")})
    (cause,) = why("--metric=instructions")["speed [instructions]"]["causes"]
    assert (cause["name"], cause["file"], cause["head"] / cause["base"]) == ("run", "a.c", pytest.approx(2, rel=0.01))


def test_a_program_that_python_starts_is_not_put_down_to_python(rig):
    script = """
        import subprocess, time
        while time.process_time() < 0.5: pass
        subprocess.run(["awk", "BEGIN { for (at = 0; at < 20000000; at++); }"])
    """
    speed = {"uses": "benchmark", "run": f"{sys.executable} drive.py"}
    rig.write({"drive.py": script, "tasks.yaml": json.dumps({"tasks": {"speed": speed}})})
    costs = json.loads(rig("profile", ":speed", "--json").stdout)["costs"]
    assert any(one["name"].endswith("awk") and "--profiler perf" in one["detail"] for one in costs[:3])


def test_a_sleep_is_reported_as_waiting_even_with_no_profile(rig, why):
    for seconds in (0, 0.2):
        speed = {"uses": "benchmark", "run": f"sleep {seconds}"}
        rig.write({"tasks.yaml": json.dumps({"tasks": {"speed": speed}})})
        if not seconds:
            rig.commit()
    assert why("--profiler=py-spy")["speed"]["causes"][0]["name"] == "(waiting)"
