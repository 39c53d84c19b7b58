import subprocess
import sys

import pytest

CLEAR = "\x1b[2J"


def under(rig, wrapper, *arguments):
    command = [*wrapper, sys.executable, "-m", "crossrig", *arguments]
    return subprocess.run(command, cwd=rig.root, env=rig.variables, capture_output=True, text=True)


def test_a_read_only_cache_gives_its_results_and_takes_none(rig, need):
    need("bwrap")
    rig.write({"tasks.yaml": "tasks: {a: {run: echo > a, inputs: [], outputs: [a]}, b: {run: 'true', inputs: []}}"})
    rig("run", ":a")
    (rig.root / "a").unlink()
    done = under(rig, ["bwrap", "--dev-bind", "/", "/", "--ro-bind", rig.cache, rig.cache], "run", "//...")
    assert (done.returncode, done.stderr, rig.read("a")) == (0, "", "\n")
    assert "1 ran, 1 cached" in done.stdout and done.stdout.count("warning") == 1 and "read-only" in done.stdout


def test_a_restore_past_the_limit_on_file_size_names_the_file(rig):
    rig.write({"tasks.yaml": "tasks: {t: {run: head -c 3000000 /dev/zero > big.bin, inputs: [], outputs: [big.bin]}}"})
    rig("run", ":t")
    (rig.root / "big.bin").unlink()
    done = under(rig, ["sh", "-c", 'ulimit -f 2000; exec "$@"', "sh"], "run", ":t")
    assert done.returncode == 1 and "File too large" in done.stdout and "big.bin" in done.stdout


@pytest.mark.parametrize("module", ["crossrig.cli.fast_path", "crossrig.cli.main", "crossrig_x86"])
def test_an_interrupt_during_start_up_is_quiet(rig, module):
    interrupt = f"sys.addaudithook(lambda event, args: event == 'import' and args[0] == {module!r} and stop())"
    if module == "crossrig_x86":  # Plugins are imported by a function, which raises no such event.
        interrupt = (
            "sys.addaudithook(lambda event, args: event == 'open' and 'crossrig_x86' in str(args[0]) and stop())"
        )
    script = f"import signal, sys\nstop = lambda: signal.raise_signal(signal.SIGINT)\n{interrupt}\n"
    script += "from crossrig.__main__ import command\ncommand()"
    command = [sys.executable, "-c", script, "run", "//..."]
    done = subprocess.run(command, cwd=rig.root, env=rig.variables, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "")


def test_a_name_cannot_command_the_terminal(rig):
    sample = '{"benchmarks": [{"name": "\\u001b[2J", "real_time": 1}]}'
    rig.write({f"{CLEAR}.txt": "one", "sample.json": sample, "tasks.yaml": """
        tasks:
          list: {run: ls, description: "\\e[2J", inputs: ["*.txt", "\\e[2J.absent"]}
          speed: {uses: benchmark, format: google-benchmark, run: cat sample.json, runs: 1}
    """})  # fmt: skip
    results = [rig("run", "//..."), rig("list"), rig("run", f":{CLEAR}", status=2)]
    rig.write({f"{CLEAR}.txt": "two"})
    results += [rig("explain", ":list"), rig("run", ":list", "--dry-run")]
    for result in results:
        assert "\x1b" not in result.stdout + result.stderr and "?[2J" in result.stdout + result.stderr


def test_a_plugins_buffered_file_is_written_out(rig):
    rig.write({"tasks.yaml": "tasks: {t: {run: 'true'}}", "crossrig_plugins/listener.py": """
        from crossrig.api import hookimpl

        LOG = open("<outside>/events", "w")

        @hookimpl
        def crossrig_event(event):
            print(type(event).__name__, file=LOG)
    """})  # fmt: skip
    rig("run", ":t")
    assert (rig.outside / "events").read_text().endswith("RunFinished\n")


def test_a_slow_tool_holds_up_only_its_own_task(rig):
    rig.write({"tasks.yaml": """
        tasks:
          a: {run: "true", tools: ["sh -c 'until test -e <outside>/b -a -e <outside>/c; do sleep 0.05; done'"]}
          b: {run: touch <outside>/b}
          c: {run: touch <outside>/c, deps: [":b"]}
    """})  # fmt: skip
    assert len(rig("run", "//...", "-j", "1").having("ran")) == 3


def test_a_failure_is_followed_by_what_was_withheld_from_it(rig, need):
    need("pkg-config")
    rig.write({"lib/ours.pc": "Name: ours\nDescription: ours\nVersion: 1\n"})
    rig.variables["PKG_CONFIG_PATH"] = str(rig.root / "lib")
    rig.write({"tasks.yaml": "tasks: {t: {run: pkg-config --modversion ours}}"})
    result = rig("run", ":t", status=1)
    (hint,) = result.tasks["//:t"]["hints"]
    assert hint in result.stdout and "PKG_CONFIG_PATH" in hint
    rig.write({"tasks.yaml": f"tasks: {{t: {{run: pkg-config --modversion ours, {hint.partition('add: ')[2]}}}}}"})
    rig("run", ":t")
