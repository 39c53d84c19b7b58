import json
import os
import signal
import subprocess
import sys

import pytest

import services
import small_images

STUBBORN = """
    (trap '' TERM; exec sleep 600) &
    trap 'touch o; exit 0' TERM
    touch started
    sleep 600 & wait
"""


def log(rig, result, name="t"):
    return rig.read(result.tasks[f"//p:{name}"]["log"])


def test_a_task_runs_in_its_pulled_image_at_a_fixed_path_and_is_then_a_hit_with_no_container(
    rig, declare, tools, started
):
    declare(
        t=('echo "$PWD $CROSSRIG_ROOT $FROM_IMAGE ${OUTSIDE-unset}" > o; cat "$RUNFILES_MANIFEST_FILE"', "outputs: [o]")
    )
    result = rig("run", "//p:t", "--require-pinned", variables={"OUTSIDE": "1"})
    assert rig.read("p/o") == "/workspace/p /workspace yes unset\n"
    assert log(rig, result) == "_main/p/t.sh /workspace/p/t.sh\n"
    assert (result.tasks["//p:t"]["environment"], started()) == (tools, 1)
    (rig.root / "p/o").unlink()
    assert (rig("run", "//p:t").statuses, started()) == ({"//p:t": "cached"}, 0)


@pytest.mark.parametrize("shell", ["dash", "bash", "busybox"])
def test_an_image_needs_nothing_but_sh_and_text_stays_text(rig, engine, publish, shell):
    text = 'it\'s "$(x)" `y` {0}\\n\né'
    task = {"run": ["sh", "-c", 'printf "%s|%s" "$0" "$V" > o', text], "env": {"V": text}, "outputs": ["o"]}
    task["image"] = publish(shell, programs={"sh": shell}, Entrypoint=["/absent"], Cmd=["x"], User="12345")
    rig.write({"a b'/tasks.yaml": json.dumps({"tasks": {"t": task, "u": task | {"run": "exit 0", "outputs": []}}})})
    rig("run", "//...", "-j", "1")
    assert rig.read("a b'/o") == f"{text}|{text}"


def test_an_image_without_sh_is_named(rig, declare, publish):
    declare(publish("no-shell", programs=["cat"]), t="")
    assert "The image needs `sh`" in rig("run", "//p:t", status=1).stdout


def test_another_digest_is_a_miss(rig, declare, publish):
    for version, expected in (("1", "ran"), ("2", "ran"), ("1", "cached")):
        declare(publish("versioned", files={"version": version.encode()}), t="cat /version")
        result = rig("run", "//p:t")
        assert (result.statuses["//p:t"], log(rig, result)) == (expected, version)


def test_one_container_serves_tasks_in_turn_with_nothing_left_from_the_last(rig, declare, started):
    litter = "touch $HOME/.x /tmp/.x /var/tmp/.x /dev/shm/.x || exit 1; setsid sleep 600 &"
    look = 'ls -A $HOME /tmp /var/tmp /dev/shm; cat /proc/[0-9]*/comm; echo "leak=$OWN"; ! touch /bin/x 2>/dev/null'
    declare(first=(litter, "env: {OWN: 1}"), t=(look, "deps: [':first']"))
    seen = log(rig, rig("run", "//p:t")).split()
    assert started() == 1
    assert "leak=" in seen
    assert not {".x", "sleep"}.intersection(seen)


def test_a_container_is_not_used_again_after_a_failure_or_if_it_has_volumes(rig, declare, publish, started):
    declare(a="exit 1", b="exit 2")
    tasks = rig("run", "//...", "-k", "-j", "1", status=1).tasks
    assert ([task["exit_code"] for task in tasks.values()], started()) == ([1, 2], 2)
    declare(publish("volumes", Volumes={"/data": {}}), a="mkdir /data/x", b="mkdir /data/x")
    rig("run", "//...", "-j", "1")


def test_there_is_no_network_unless_the_task_asks_and_no_proxy_from_dockers_config(rig, declare):
    rig.write({f"{rig.outside}/config.json": '{"proxies": {"default": {"httpProxy": "http://proxy.invalid"}}}'})
    script = 'ls -l /proc/self/ns/net; ls /sys/class/net; echo "proxy=$http_proxy"'
    declare(t=script, asks=(script, "network: true"))
    result = rig("run", "//...", "-j", "1", variables={"DOCKER_CONFIG": str(rig.outside)})
    assert log(rig, result).split()[-2:] == ["lo", "proxy="]
    # This engine has no bridge, so the network is the machine's.
    assert [os.readlink("/proc/self/ns/net") in log(rig, result, name) for name in ("t", "asks")] == [False, True]


def test_output_is_live_and_the_container_is_limited_unprivileged_and_holds_no_secret(rig, declare, engine):
    keys = "memory: 64MiB, device_files: [/dev/loop-control], secret_env: [TOKEN]"
    declare(t=('test -c /dev/loop-control && echo "first $TOKEN"; until test -e go; do sleep 0.05; done', keys))
    running = rig.start("run", "//p:t", variables={"TOKEN": "hunter2"})
    assert any("| first ***" in line for line in iter(running.process.stdout.readline, ""))
    (container,) = engine.api.containers()
    details = engine.api.inspect_container(container)
    rig.write({"p/go": ""})
    assert running.wait().status == 0
    config = details["HostConfig"]
    assert (config["Privileged"], config["Memory"], config["SecurityOpt"]) == (False, 64 << 20, ["no-new-privileges"])
    assert config["CpuQuota"] == config["CpuPeriod"] == (100_000 if engine.api.info()["NCPU"] > 1 else 0)
    assert "hunter2" not in json.dumps(details)


def test_much_output_arrives_whole(rig, declare):
    declare(t="seq 300000; printf '\\036'")
    assert log(rig, rig("run", "//p:t")) == "".join(f"{number}\n" for number in range(1, 300_001)) + "\x1e"


def test_caches_survive_the_container(rig, declare):
    declare(t=('echo x >> "$CCACHE_DIR/count"; cat "$CCACHE_DIR/count"', "caches: {CCACHE_DIR: ccache}"))
    rig("run", "//p:t")
    assert log(rig, rig("run", "//p:t", "--force")) == "x\nx\n"


def test_absent_hardware_is_a_skip(rig, declare):
    declare(t=("", "device_files: [/dev/absent]"))
    assert rig("run", "//p:t").tasks["//p:t"]["reason"] == "needs /dev/absent, which this machine does not have"


def test_a_targets_gpu_is_asked_of_the_engine(rig, declare, install):
    plugin = """
        import crossrig.engine.local_machine
        from crossrig import Device, Resources, Target, hookimpl

        crossrig.engine.local_machine.GPU_DRIVERS = ("/dev/null",)  # The absent hardware.

        @hookimpl
        def crossrig_targets():
            device = Device("gpu", "a GPU", "1", resources=Resources(gpus=("0",)))
            return [Target(name="gpu", description="a GPU", image=None, probe=lambda: device)]
    """
    install("[crossrig]\ngpu = gpu\n", gpu=plugin)
    declare(t=("", "targets: [gpu], kind: test"), compile=("", "targets: [gpu]"))
    tasks = rig("run", "//...", "-k", status=1).tasks
    assert "Install the NVIDIA Container Toolkit" in tasks["//p:t@gpu"]["reason"]
    assert tasks["//p:compile@gpu"]["status"] == "ran"


def test_a_task_killed_for_memory_is_told_so(rig, declare):
    declare(t=("tail /dev/zero", "memory: 32MB"), other="kill -9 $$")
    tasks = rig("run", "//...", "-k", status=1).tasks
    assert 'ran out of memory at its limit of 32 MB. Raise its "memory"' in tasks["//p:t"]["reason"]
    assert tasks["//p:other"]["reason"] == "exited with status 137, as after signal 9 (Killed)"


def test_an_image_of_another_architecture_counts_as_emulated(rig, declare, publish):
    sample = """echo '{"benchmarks": [{"name": "BM", "real_time": 1}]}'"""
    declare(
        publish("foreign", architecture=small_images.FOREIGN), t=(sample, "uses: benchmark, format: google-benchmark")
    )
    assert "ran under emulation" in rig("run", "//p:t").stdout
    results = json.loads(rig.read("build/results/benchmark-results-emulator-local.json"))
    assert (results["emulated"], results["environment"].endswith("(emulated)")) == (True, True)


def test_a_timeout_fails_the_task_though_it_exits_0(rig, declare):
    declare(t=(STUBBORN, "outputs: [o], timeout: 1s"))
    assert rig("run", "//p:t", status=1).tasks["//p:t"]["reason"] == "timed out after 1.0s"


@pytest.mark.parametrize("under_nox", [False, True])
def test_an_interrupt_lets_the_task_save_and_leaves_no_container(rig, declare, under_nox):
    rig.write({"noxfile.py": "import crossrig.sessions\ncrossrig.sessions.register_sessions()"})
    rig.write({"p/saver.sh": "trap 'sleep 0.3; touch saved; exit' TERM; touch started; sleep 600 & wait"})
    declare(t=("sh saver.sh; true", "kind: test"))
    native = {"amd64": "x86", "arm64": "arm64"}[small_images.NATIVE]
    command = [sys.executable, "-m", *(["nox", "-s", f"test-{native}"] if under_nox else ["crossrig", "run", "//p:t"])]
    with subprocess.Popen(command, cwd=rig.root, env=rig.variables, process_group=0) as running:
        rig.until((rig.root / "p/started").exists)
        os.killpg(running.pid, signal.SIGINT)
    assert (running.returncode, (rig.root / "p/saved").exists()) == (130, True)


def test_the_container_of_a_killed_runner_ends_by_itself(rig, declare, engine):
    declare(t=STUBBORN)
    running = rig.start("run", "//p:t")
    rig.until((rig.root / "p/started").exists)
    running.process.kill()
    rig.until(lambda: not engine.containers())


def test_a_later_run_removes_our_leftovers_and_only_those(rig, declare, engine, tools):
    declare(t="touch started; until test -e go; do sleep 0.05; done", other="")
    living = rig.start("run", "//p:t")
    rig.until((rig.root / "p/started").exists)
    (ours,) = engine.api.containers()
    dead = ours["Labels"] | {"crossrig.run": "dead"}
    _leftover, *strangers = (
        engine.api.create_container(tools, "sh", labels=labels)["Id"]
        for labels in (dead, dead | {"crossrig.owner": "other"}, {})
    )
    rig("run", "//p:other")
    assert {found["Id"] for found in engine.containers()} == {ours["Id"], *strangers}
    rig.write({"p/go": ""})
    assert living.wait().status == 0
    for stranger in strangers:
        engine.api.remove_container(stranger)


def as_user(rig, groups, *arguments):
    """As a user with no name, who may read this checkout and its Python wherever they are."""
    subprocess.run(["chown", "-R", "4321:4321", rig.root.parent], check=True)
    command = ["setpriv", "--reuid=4321", "--regid=4321", f"--groups={groups}"]
    command += ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search", sys.executable, "-m", "crossrig"]
    variables = rig.variables | {"HOME": str(rig.outside), "DOCKER_CONFIG": str(rig.outside)}
    return subprocess.run([*command, *arguments], cwd=rig.root, env=variables, capture_output=True, text=True)


def test_a_user_who_is_not_root_has_a_name_a_home_and_owns_the_outputs(rig, declare, engine):
    declare(t=('touch "$HOME/file" /tmp/file && mkdir out && id -un > out/name && id -u >> out/name', "outputs: [out]"))
    done = as_user(rig, engine.socket.stat().st_gid, "run", "//p:t")
    assert done.returncode == 0, done.stdout + done.stderr
    assert rig.read("p/out/name") == "user\n4321\n"
    assert {(path.stat().st_uid, path.stat().st_gid) for path in rig.root.glob("p/out/*")} == {(4321, 4321)}


def test_a_socket_without_permission_is_named_with_the_remedy(rig, declare):
    declare(t="")
    done = as_user(rig, 4321, "run", "//p:t", "--executor", "docker")
    assert done.returncode == 2
    assert "no permission to use unix://" in done.stderr
    assert "Join the group" in done.stderr


@pytest.mark.parametrize("config", [None, '{"currentContext": "private"}'])
def test_the_current_docker_context_is_followed(rig, declare, engine, config):
    declare(t="")
    del rig.variables["DOCKER_HOST"]
    rig.variables |= {"DOCKER_CONFIG": str(rig.outside), "DOCKER_CONTEXT": "private"}
    create = ["docker", "context", "create", "private", "--docker", f"host={engine.address}"]
    subprocess.run(create, env=os.environ | {"DOCKER_CONFIG": str(rig.outside)}, check=True)
    if config:
        (rig.outside / "config.json").write_text(config)
        del rig.variables["DOCKER_CONTEXT"]
    assert rig("run", "//p:t", "--executor", "docker").statuses == {"//p:t": "ran"}


def test_an_engine_that_cannot_see_our_files_is_refused(rig, declare):
    declare(t="")
    script = 'mount -t tmpfs none "$TMPDIR" && exec "$0" -m crossrig run //p:t'
    variables = rig.variables | {"TMPDIR": str(rig.outside)}
    done = subprocess.run(
        ["unshare", "-m", "sh", "-c", script, sys.executable], cwd=rig.root, env=variables, capture_output=True
    )
    assert (done.returncode, b"must share this machine's files" in done.stdout) == (1, True)


def test_an_unknown_digest_fails_and_never_becomes_a_host_run(rig, declare, tools):
    declare(f"{tools[:-64]}{'0' * 64}", t="touch ran")
    reason = rig("run", "//p:t", status=1).tasks["//p:t"]["reason"]
    assert "could not pull" in reason
    assert "Check that this digest was pushed" in reason
    assert not (rig.root / "p/ran").exists()


def test_an_engine_that_dies_mid_task_is_named_and_nothing_is_cached(rig, declare):
    declare(t="touch started; until test -e go; do sleep 0.05; done")
    with services.Engine() as doomed:
        rig.variables["DOCKER_HOST"] = doomed.address
        running = rig.start("run", "//p:t")
        rig.until((rig.root / "p/started").exists)
        doomed.process.kill()
        result = running.wait()
        rig.write({"p/go": ""})
        assert result.status == 1
        assert "stopped answering. Start it again" in result.tasks["//p:t"]["reason"]
        doomed.start()
        assert rig("run", "//p:t").statuses == {"//p:t": "ran"}
        assert doomed.containers() == []


@pytest.mark.parametrize("litter", ["ipcmk -M 4096", "touch /dev/mqueue/queue", "touch /dev/file"])
def test_a_container_with_what_cannot_be_wiped_is_not_used_again(rig, declare, started, litter):
    declare(first=litter, t=("", "deps: [':first']"))
    rig("run", "//p:t")
    assert started() == 2


def test_a_link_into_the_workspace_is_keyed_on_what_it_leads_to(rig, declare):
    declare(link=("ln -s $CROSSRIG_ROOT/data l", "outputs: [l]"), t=("cat l", "deps: [':link']"))
    for content in "12":
        rig.write({"data": content})
        assert log(rig, rig("run", "//p:t")) == content


def test_a_test_finds_its_data_and_the_protocols_files_and_its_host_name_resolves(rig, declare):
    script = """
        cat "$TEST_SRCDIR/$TEST_WORKSPACE/data" "$RUNFILES_MANIFEST_FILE" /etc/hosts
        touch "$TEST_TMPDIR/x"
        echo '<testsuite><testcase name="one"/></testsuite>' > "$XML_OUTPUT_FILE"
    """
    rig.write({"data": "found\n"})
    declare(t=(script, "kind: test, data: [//data]"))
    result = rig("run", "//p:t")
    assert log(rig, result).startswith("found\n_main/data /workspace/data\n")
    assert "127.0.0.1\tcrossrig" in log(rig, result)
    assert result.tasks["//p:t"]["tests"]["passed"] == 1


def test_an_interrupt_is_obeyed_though_the_engine_hangs(rig, declare, engine):
    declare(t=STUBBORN)
    running = rig.start("run", "//p:t")
    rig.until((rig.root / "p/started").exists)
    engine.process.send_signal(signal.SIGSTOP)
    try:
        running.process.send_signal(signal.SIGINT)
        assert running.wait(timeout=100).status == 130
    finally:
        engine.process.send_signal(signal.SIGCONT)
    rig.until(lambda: not engine.containers())


def test_under_the_sandbox_each_task_gets_a_fresh_container_with_only_its_inputs(rig, declare, started):
    declare(
        first=("touch o litter", "outputs: [o]"), t=("ls /workspace /workspace/p", "deps: [':first'], scratch: true")
    )
    assert log(rig, rig("run", "//p:t", "--sandbox")).split() == ["/workspace:", "p", "/workspace/p:", "o", "t.sh"]
    assert (started(), (rig.root / "p/litter").exists()) == (2, False)
