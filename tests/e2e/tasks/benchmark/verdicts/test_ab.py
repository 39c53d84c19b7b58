"""`ab`: which sides it builds and runs, and what it leaves behind."""

import json
import signal
import subprocess
import sys

import pytest

AB = ("ab", "--base", "HEAD", "//...")


def verdicts(found):
    return {name.removeprefix("lib:"): one["verdict"] for name, one in found.items()}


def test_each_series_gets_its_verdict_and_the_checkout_is_untouched(rig, bench, judged, git_state):
    bench(same=100, slower=100, faster=100, slight=100, gone=100)
    bench("old", a=1)
    base = rig.commit()
    rig.git("rm", "-rq", "old")
    bench(same=100, slower=120, faster=50, slight=103, added=7)
    bench("young", a=1)
    before = git_state()
    found = judged(*AB, "--markdown", str(rig.outside / "comment.md"), status=1)
    assert list(verdicts(found).items()) == [
        ("speed/slower", "regressed"),
        ("speed/gone", "missing"),
        ("old:speed", "missing"),
        ("speed/faster", "improved"),
        ("speed/added", "new"),
        ("young:speed/a", "new"),
        ("speed/slight", "unchanged"),
        ("speed/same", "unchanged"),
    ]
    slower = found["lib:speed/slower"]
    assert [slower["change"], *slower["interval"]] == pytest.approx([0.2] * 3)
    assert [slower[key] for key in ("base", "head", "pairs", "threshold", "base_commit")] == [100, 120, 10, 0.05, base]
    assert "| regressed | `lib:speed/slower` | 100 ns | 120 ns | +20.0% |" in (rig.outside / "comment.md").read_text()
    assert (git_state(), list((rig.cache / "checkouts").iterdir())) == (before, [])


def test_the_sides_take_turns_in_both_orders_until_the_pairs_are_spent(rig, bench, judged):
    log = rig.outside / "order"
    speed = {"run": f"cat side >> {log}; echo a $((100 + $(wc -l < {log}) * 7919 % 83)) | sh report.sh"}
    bench(speed=speed)
    rig.write({"lib/side": "base\n"})
    rig.commit()
    rig.write({"lib/side": "head\n"})
    (found,) = judged(*AB, "--pairs", "30", "--threshold", "90%").values()
    order = log.read_text().split()
    assert len(order) == 2 * found["pairs"]
    log.unlink()
    (found,) = judged(*AB, "--pairs", "30", "--budget", "1ms").values()
    assert (found["verdict"], found["pairs"], found["interval"]) == ("inconclusive", 1, None)
    for _ in range(3):
        judged(*AB, "--threshold", "90%")
    order += log.read_text().split()
    assert set(zip(order[::2], order[1::2], strict=True)) == {("base", "head"), ("head", "base")}


def test_the_base_is_built_through_the_shared_cache(rig, bench):
    build = {"run": f"echo >> {rig.outside}/builds; mkdir -p out && cp times out/"}
    bench(build=build, a=100)
    rig.commit()
    rig("run", "//lib:build")
    bench(build=build, a=101)
    assert rig(*AB).stdout.endswith("1 unchanged\n")
    assert (rig.outside / "builds").read_text() == "\n\n"


def test_a_build_that_holds_its_checkouts_path_is_not_lent_to_the_other_side(rig, bench, judged):
    build = {"run": f'echo >> {rig.outside}/builds; mkdir -p out; cp times out/; echo "$PWD/out/times" > out/path'}
    own = {"build": build, "speed": {"run": 'sh report.sh < "$(cat out/path)"'}}
    bench(**own, a=100)
    rig.commit()
    rig("run", "//lib:build")
    bench(**own, a=200)
    for _ in range(2):
        assert judged(*AB, status=1)["lib:speed/a"]["change"] == pytest.approx(1)
    assert len((rig.outside / "builds").read_text()) == 3
    rig.git("checkout", "-q", ".")
    rig("run", "//lib:speed")


def test_a_variable_that_leads_into_the_checkout_is_warned_of(rig, bench):
    bench(speed={"pass_env": ["PYTHONPATH"]}, a=100)
    rig.commit()
    said = rig(*AB, variables={"PYTHONPATH": str(rig.root / "lib")}).stderr
    assert "The $PYTHONPATH of //lib:speed leads into your checkout, so base may use its files." in said


def test_each_side_builds_its_own_compiler_from_a_submodule(rig, bench, judged, need):
    need("cc")
    rig.write({"../outside/wrapper/cc.sh": 'exec cc -DCOST=100 "$@"'})
    source = str(rig.outside / "wrapper")
    for command in ("init -q", "add .", "commit -qm one"):
        rig.git("-C", source, *command.split())
    compiler = {"run": "mkdir -p out && cp wrapper/cc.sh out/cc", "outputs": ["out"]}
    build = {"run": "mkdir -p out && sh ../cc/out/cc a.c -o out/a", "inputs": ["a.c"], "deps": ["//cc:build"]}
    bench(build=build, speed={"run": "out/a | sh report.sh"})
    program = '#include <stdio.h>\nint main(void) { printf("a %d\\n", COST); }'
    rig.write({"cc/tasks.yaml": json.dumps({"tasks": {"build": compiler}}), "lib/a.c": program})
    rig.commit()
    rig.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", source, "cc/wrapper")
    base = rig.commit()
    rig.write({"cc/wrapper/cc.sh": 'exec cc -DCOST=130 "$@"'})
    rig.git("-C", "cc/wrapper", "commit", "-qam", "two")
    rig.commit()
    found = judged("ab", "--base", base, "//lib:speed", status=1)["lib:speed/a"]
    assert (found["verdict"], found["base"], found["head"]) == ("regressed", 100, 130)


def test_what_crashes_or_does_not_build_is_failed_and_the_rest_is_judged(rig, bench, judged):
    for package in ("lib", "crash", "zero", "absent"):
        bench(package, a=100)
    bench("unbuilt", build={"run": "exit 3"})
    rig.commit()
    bench("crash", speed={"run": "kill -SEGV $$"})
    bench("zero", a=0)
    bench("unbuilt", a=100)
    bench("absent", speed={"tools": ["no-such-tool"]}, a=100)
    found = judged(*AB, status=1)
    assert verdicts(found) == {
        **{f"{name}:speed": "failed" for name in ("crash", "zero", "unbuilt")},
        "absent:speed": "inconclusive",
        "speed/a": "unchanged",
    }
    assert found["unbuilt:speed"]["reason"] == "on base: //unbuilt:build failed"
    assert "on head: " in found["crash:speed"]["reason"] and "signal 11" in found["crash:speed"]["reason"]
    rig("ab", "--base", "HEAD", "//absent:speed")
    rig("ab", "--base", "HEAD", "//absent:speed", "--no-skip", status=1)


def test_a_benchmark_with_an_id_is_followed_to_its_new_package(rig, bench, judged):
    bench("old", speed={"id": "speed"}, a=100)
    rig.commit()
    rig.git("mv", "old", "lib")
    assert verdicts(judged(*AB)) == {"speed/a": "unchanged"}


def test_two_variants_are_compared_without_git(rig, bench, judged):
    speed = {"matrix": {"cost": ["100", "150"]}, "run": "echo a {cost} | sh report.sh"}
    bench(speed=speed)
    (found,) = judged("ab", "--variants", "100", "150", "//lib:speed", status=1).values()
    assert (found["name"], found["change"]) == ("lib:speed+150/a", pytest.approx(0.5))
    assert 'Did you mean "150"?' in rig("ab", "--variants", "100", "1500", "//...", status=2).stderr


def test_thresholds_come_from_the_registry(rig, bench, judged):
    bench(loose=1000, absolute=1000, usual=1000)
    rig.commit()
    bench(loose=1100, absolute=1030, usual=1100)
    rules = [{"benchmarks": "*/loose", "limit": "20%"}, {"benchmarks": "lib:speed/abs*", "limit": "20ns"}]
    rig.write({"registry.yaml": json.dumps({"version": 1, "thresholds": rules})})
    expected = {"speed/loose": "unchanged", "speed/absolute": "regressed", "speed/usual": "regressed"}
    assert verdicts(judged(*AB, status=1)) == expected
    for pattern in ("lib:sped", "lib:speed/nothing"):
        rig.write({"registry.yaml": f"version: 1\nthresholds:\n  - {{benchmarks: '{pattern}', limit: 5%}}"})
        assert f'registry.yaml:3: the threshold for "{pattern}" matches no benchmark.' in rig(*AB, status=2).stderr


def test_a_nox_session_reaches_it(rig, bench):
    bench(a=100)
    rig.write({"noxfile.py": "from crossrig.sessions import register_sessions\nregister_sessions()"})
    rig.commit()
    bench(a=200)
    command = [sys.executable, "-m", "nox", "-t", "benchmark", "--", "--base=HEAD"]
    done = subprocess.run(command, cwd=rig.root, env=rig.variables, capture_output=True, text=True)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "1 regressed")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--base", "nowhere", "//..."], 'has no commit "nowhere"'),
        (["--base=--all", "//..."], 'has no commit "--all"'),
        (["--base", "HEAD", "//lib:build"], "selects no benchmark"),
        (["--base", "HEAD~", "//..."], "cannot be read"),
        (["--base", "HEAD", "//...", "--pairs", "3"], "from 10 to 400"),
        (["--toolchains", "iree", "ire", "//..."], 'Did you mean "iree"?'),
    ],
)
def test_bad_input_is_named(rig, bench, arguments, expected):
    rig.write({"tasks.yaml": "tasks: ["})
    rig.commit()
    rig.git("rm", "-q", "tasks.yaml")
    bench(a=1)
    rig.commit()
    assert expected in rig("ab", *arguments, status=2).stderr


@pytest.mark.parametrize("command", [AB, ("bisect", "--good", "HEAD~", "//...")])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupt_leaves_no_checkout_or_git_state(rig, bench, git_state, command, number):
    flag = rig.outside / "measuring"
    bench(speed={"run": f"test -e {flag} || {{ touch {flag}; sleep 60; }}; sh report.sh < times"}, a=1)
    rig.commit()
    rig.commit()
    before, running = git_state(), rig.start(*command)
    rig.until(flag.exists)
    running.process.send_signal(number)
    result = running.wait()
    if number == signal.SIGKILL:
        rig(*AB)
    else:
        assert (result.status, "unchanged" in result.stdout) == (130, False)
    assert (git_state(), list((rig.cache / "checkouts").iterdir())) == (before, [])


def test_a_change_that_affects_no_benchmark_compares_nothing(rig, bench):
    bench(a=1)
    rig.commit()
    assert rig(*AB, "--affected", "HEAD", "--markdown", "c.md").stdout.endswith("nothing to compare\n")
    assert rig.read("c.md").startswith("### Benchmarks: nothing to compare")


def test_each_side_has_its_own_sandbox(rig, bench, judged, need):
    need("bwrap")
    bench(a=100)
    rig.commit()
    bench(a=50)
    assert judged(*AB, "--sandbox")["lib:speed/a"]["change"] == pytest.approx(-0.5)


def test_a_threshold_of_a_series_that_was_not_timed_is_no_error(rig, bench):
    rig.write({"registry.yaml": "version: 1\nthresholds: [{benchmarks: 'lib:speed/a', limit: 9%}]"})
    bench(a=1)
    rig.commit()
    bench(speed={"run": "false"}, a=1)
    rig(*AB, status=1)
    rig("run", "//...", status=1)
    rig("compare", "build/results", "build/results", status=1)


def test_a_partial_clone_gets_the_bases_files_from_its_origin(rig, bench):
    bench(a=100)
    rig.commit()
    bench(a=50)
    rig.commit()
    rig.git("config", "uploadpack.allowFilter", "true")
    rig.variables["GIT_NO_LAZY_FETCH"] = "0"
    rig.git("clone", "-q", "--filter=blob:none", rig.root.as_uri(), "../partial")
    assert rig("ab", "--base", "HEAD~", "//...", folder="../partial").stdout.endswith("1 improved\n")
