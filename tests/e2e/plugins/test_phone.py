"""The phone flow, through the real adb and a real adbd."""

import json
import os
import shutil
import signal
import subprocess

import pytest

import phones

SAMPLE = """echo '{"benchmarks": [{"name": "t", "real_time": 5}]}'"""
GOVERNORS = [f"cpu/cpu{core}/cpufreq/scaling_governor" for core in (0, 1)]
POLICY = "class/misc/mali0/device/power_policy"


@pytest.fixture
def task(rig, declare, phone):
    """One task for a phone that is declared as `pixel`. Returns the arguments that run it."""

    def write(run, more=None, benchmark=False, **device):
        declare(models={}, devices={"pixel": {"targets": ["android"], "adb": phones.SERIAL, **device}})
        kind = {"uses": "benchmark", "format": "google-benchmark"} if benchmark else {"kind": "test", "cache": False}
        rig.write(
            {"p/tasks.yaml": json.dumps({"tasks": {"t": {"run": run, "targets": ["android"], **kind, **(more or {})}}})}
        )
        return "run", "//p:t", "--device", "pixel"

    return write


def test_a_model_and_the_example_are_verified_and_timed_on_it_and_pushed_once(rig, declare, example, phone, results):
    result = rig("run", "//...", "--kind", "benchmark", "--target", "android", "--device", "phone", "--no-skip")
    assert result.tasks["//kernels:build-test@android"]["tests"]["passed"] == 3
    found = results("phone")
    assert (found["emulated"], found["device_description"]) == (False, f"Test Phone, Android 14 ({phones.SERIAL})")
    model, kernel = (found["benchmarks"][name] for name in ("convnet-b1+default@android", "kernels:matmul@android/128"))
    assert (model["verified"], len(model["runs_ns"]), model["peak_memory_bytes"]) == (True, 2, None)
    assert kernel["median_ns"] > 1e5
    log = rig.read(".crossrig/logs/models/convnet-b1+default@android.log")
    assert log.count("Pushed 0 of") == 2


def test_only_what_differs_is_pushed_and_what_is_gone_is_removed(rig, phone, task):
    command = task("cat *.txt; ./tool", {"inputs": ["*.txt", "tool"]})
    rig.write({"p/a.txt": "a", "p/it's b.txt": "b", "p/c.txt": "c", "p/tool": "echo ran"})
    (rig.root / "p/tool").chmod(0o755)
    assert "Pushed 4 of 4" in rig(*command).stdout
    rig.write({"p/a.txt": "A"})
    (rig.root / "p/c.txt").unlink()
    printed = rig(*command).stdout
    assert "Pushed 1 of 3" in printed
    assert "| Abran" in printed
    next(phone.storage.rglob("it's b.txt")).write_text("?")
    assert "| Abran" in rig(*command).stdout
    (rig.root / "p/tool").chmod(0o644)
    assert "Permission denied" in rig(*command, status=1).stdout


def test_arguments_and_variables_reach_its_shell_as_text(rig, phone, task):
    words = ["two words", "it's", '"quoted"', "$(touch /phone/ran)", "a;b", "*", "back\\slash", "~", "é"]
    script = 'printf "%s\\n" "$@" "$V" > /phone/seen'
    command = task(["sh", "-c", script, "sh", *words[:4]], {"env": {"V": words[3]}}, folder="/data/local/tmp/a 'b' $c")
    rig(*command, "--", *words[4:])
    assert phone.read("seen").splitlines() == [*words, words[3]]
    assert not (phone.folder / "ran").exists()


def test_a_program_with_no_rpath_finds_the_shared_libraries_that_went_with_it(rig, task):
    rig.write(
        {
            "p/lib/value.c": "int value(void) { return 0; }",
            "p/main.c": "int value(void);\nint main(void) { return value(); }",
        }
    )
    for words in ("-shared lib/value.c -o lib/libvalue.so", "main.c -Llib -lvalue -o main"):
        subprocess.run(["cc", *words.split()], cwd=rig.root / "p", check=True)
    rig(*task("./main"))


def test_exec_runs_a_built_program_on_it(rig, task):
    task("true")
    build = {"run": "cp run.sh tool; chmod +x tool", "targets": ["android"], "outputs": ["tool"]}
    rig.write({"p/tasks.yaml": json.dumps({"tasks": {"t": build}}), "p/run.sh": '#!/bin/sh\necho "$1 in $PWD"; exit 4'})
    assert "a b in /data/local/tmp/crossrig/" in rig("exec", "//p:t", "--", "tool", "a b", status=4).stdout


def test_a_tests_own_report_comes_back(rig, task):
    report = "<testsuite><testcase name='a'/><testcase name='b'/></testsuite>"
    (found,) = rig(*task(f'echo "{report}" > "$XML_OUTPUT_FILE"')).tasks.values()
    assert found["tests"]["passed"] == 2


@pytest.mark.parametrize(("cores", "allowed"), [("big", "1"), ("little", "0"), ("0-1", "0-1")])
def test_cores_are_pinned(rig, task, cores, allowed):
    if not {0, 1} <= os.sched_getaffinity(0):
        pytest.skip("needs the cores 0 and 1")
    assert f"Cpus_allowed_list:\t{allowed}\n" in rig(*task("grep allowed_list /proc/self/status", cores=cores)).stdout


@pytest.mark.parametrize("ending", [None, signal.SIGINT, signal.SIGKILL])
def test_frequencies_are_pinned_while_it_is_measured_and_then_as_they_were(rig, phone, task, ending):
    wait = "touch /phone/started; until test -e /phone/go; do sleep 0.05; done"
    command = task(f"{wait}; {SAMPLE}", benchmark=True, pin_frequencies=True)
    running = rig.start(*command)
    rig.until((phone.folder / "started").exists)
    assert [phone.read(name) for name in (*GOVERNORS, POLICY)] == ["performance", "performance", "always_on"]
    if ending:
        running.process.send_signal(ending)
        running.wait()
        rig.until(lambda: "/phone/go" not in phone.inside("sh", "-c", "cat /proc/[0-9]*/cmdline"))
    phone.write("go", "")
    if ending != signal.SIGINT:  # After a kill, the next run puts them back.
        assert (rig.start(*command) if ending else running).wait().status == 0
    assert [phone.read(name) for name in (*GOVERNORS, POLICY)] == ["powersave", "sched_pixel", "coarse_demand"]


def test_pinning_without_root_fails_with_the_cause(rig, phone, task):
    phone.write("unrooted", "")
    (found,) = rig(*task(SAMPLE, benchmark=True, pin_frequencies=True), status=1).tasks.values()
    assert "needs root: su: not permitted" in found["reason"]


@pytest.mark.parametrize(
    ("service", "hot"), [("battery", "  temperature: 455\n"), ("thermalservice", "Thermal Status: 2\n")]
)
def test_a_hot_phone_is_measured_once_it_has_cooled_and_fails_if_it_does_not(rig, phone, task, service, hot):
    phone.write(service, hot)
    script = f"touch /phone/measured; {SAMPLE}"
    assert "did not cool within 1s" in rig(*task(script, benchmark=True, cooling_time="1s"), status=1).stdout
    log = rig.root / ".crossrig/logs/p/t+pixel@android.log"
    log.unlink()
    running = rig.start(*task(script, benchmark=True, cooling_time="20s"))
    rig.until(lambda: log.exists() and "Waiting for pixel to cool" in log.read_text())
    assert not (phone.folder / "measured").exists()
    phone.write(service, "")
    assert running.wait().status == 0


def test_an_old_adb_that_exits_0_and_mixes_the_streams_hides_no_failure(rig, provide, task, results):
    provide("adb", f'test "$3" = shell && set -- "$1" "$2" shell -x "$4"; exec {shutil.which("adb")} "$@"')
    (found,) = rig(*task("exit 3"), status=1).tasks.values()
    assert found["reason"] == "exited with status 3"
    rig(*task(f"echo noise >&2; {SAMPLE}", benchmark=True))
    assert results("pixel")["benchmarks"]["p:t@android/t"]["median_ns"] == 5


@pytest.mark.parametrize(
    ("name", "cause"), [("KILL", "The adb connection to pixel failed"), ("STOP", "pixel has hung")]
)
def test_a_phone_that_is_unplugged_or_hangs_midway_fails_while_another_device_finishes(rig, phone, task, name, cause):
    task("./sh -c 'test ! -d /phone || { touch /phone/started; sleep 600; }'", patience="4s")
    shutil.copy("/bin/sh", rig.root / "p/sh")
    rig.variables["PATH"] = f"{rig.outside}:{rig.variables['PATH']}"
    (rig.outside / "qemu-aarch64").write_text('#!/bin/sh\nshift 2; exec "$@"')
    (rig.outside / "qemu-aarch64").chmod(0o755)
    running = rig.start("run", "//p:t", "-j", "1")
    rig.until((phone.folder / "started").exists)
    phone.signal_adbd(name)
    result = running.wait(60)
    assert result.statuses == {"//p:t+pixel@android": "failed", "//p:t+qemu-aarch64@android": "ran"}
    assert cause in result.stdout


def test_a_long_silent_command_is_not_taken_for_a_hang(rig, task):
    rig(*task("sleep 6", patience="4s"))


@pytest.mark.parametrize(("serial", "state"), [(phones.UNAUTHORISED, "unauthorized"), (phones.SILENT, "offline")])
def test_a_phone_that_is_not_ready_fails_with_the_cause_while_another_finishes(
    rig, phone, declare, task, results, serial, state
):
    task(SAMPLE, benchmark=True)
    declare(
        models={},
        devices={name: {"targets": ["android"], "adb": at} for name, at in (("bad", serial), ("good", phones.SERIAL))},
    )
    phone.attach(serial, state)
    result = rig("run", "//p:t", "--device", "bad", "--device", "good", status=1)
    assert result.statuses == {"//p:t+bad@android": "failed", "//p:t+good@android": "ran"}
    assert f'lists the phone {serial} as "{state}"' in results("bad")["benchmarks"]["p:t@android"]["reason"]


def test_two_phones_need_a_serial(rig, phone, declare, task):
    task("true")
    declare(models={})
    phone.attach(phones.SECOND, "device")
    command = ("run", "//p:t", "--device", "phone")
    assert f"2 phones are attached: {phones.SECOND}, {phones.SERIAL}" in rig(*command, status=1).stdout
    (found,) = rig(*command, variables={"ANDROID_SERIAL": phones.SECOND}).tasks.values()
    assert (found["status"], phones.SECOND in found["device"]) == ("ran", True)
    assert rig(*command, variables={"ANDROID_SERIAL": "other"}).statuses == {"//p:t@android": "skipped"}


def test_an_android_emulator_is_not_filed_as_a_phone_and_another_architecture_is_refused(rig, phone, task, results):
    phone.write("properties/ro.boot.qemu", "1")
    command = task(SAMPLE, benchmark=True)
    rig(*command)
    assert results("emulator-pixel")["emulated"]
    phone.write("properties/ro.product.cpu.abi", "x86_64")
    assert "pixel is x86_64, but android needs aarch64" in rig(*command, status=1).stdout


def test_the_ndk_is_used_and_keyed_when_there_is_one(rig, declare, example, need):
    """The NDK cannot be had here, so this one only has its layout."""
    need("aarch64-linux-gnu-gcc")
    ndk = rig.outside / "sdk/ndk/27"
    toolchain = (
        'set(CMAKE_SYSTEM_NAME Linux)\nset(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)\nmessage("NDK for ${ANDROID_ABI}")'
    )
    rig.write({f"{ndk}/build/cmake/android.toolchain.cmake": toolchain})
    command = ("run", "//kernels:build@android", "//kernels:build-test+qemu-aarch64")
    for revision in ("27.1", "27.2"):
        rig.write({f"{ndk}/source.properties": f"Pkg.Revision = {revision}\n"})
        result = rig(*command, variables={"ANDROID_HOME": str(rig.outside / "sdk")})
        assert result.statuses[command[1]] == "ran"
        assert result.tasks[f"{command[2]}@android"]["tests"]["passed"] == 3
        assert "NDK for arm64-v8a" in result.stdout
        assert "needs Android itself, so" in rig.read(result.tasks[f"{command[2]}@android"]["log"])
    assert "NDK for" not in rig(*command, "--no-skip").stdout
    assert "is not an Android NDK" in rig(*command, status=1, variables={"ANDROID_NDK_HOME": str(rig.outside)}).stdout
