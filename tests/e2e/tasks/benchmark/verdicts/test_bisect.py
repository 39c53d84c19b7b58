"""`bisect`, on real repositories."""

import json

import pytest


@pytest.fixture
def commits(rig, bench):
    """A commit for each time. One with None does not build."""

    def make(*times):
        made = []
        for at, time in enumerate(times):
            count = f"echo >> $CROSSRIG_SCRATCH/count; wc -l < $CROSSRIG_SCRATCH/count >> {rig.outside}/builds"
            run = f"mkdir -p out; {count}; cp times out/" if time else "exit 1"
            bench(build={"run": run, "scratch": True}, other=100 + at / 100, main=time)
            made.append(rig.commit())
        return made

    return make


def bisect(rig, good, *more, status=0):
    return json.loads(rig("bisect", "--good", good, "//...", "--json", "--no-why", *more, status=status).stdout)


def test_it_steps_over_what_does_not_build_and_keeps_one_build_tree(rig, commits, git_state):
    made = commits(100, 100, 100, None, None, 100, 115, 115, 115)
    before, found = git_state(), bisect(rig, made[0])
    assert (found["culprit"], found["benchmark"]["name"]) == (made[6], "lib:speed/main")
    assert {step["commit"] for step in found["steps"] if step["verdict"] == "skipped"} == {made[3], made[4]}
    assert (found["steps"][-1]["against"], found["steps"][-1]["change"]) == (made[5], pytest.approx(0.15))
    assert max(map(int, (rig.outside / "builds").read_text().split())) >= 3
    assert git_state() == before


def test_commits_that_do_not_build_leave_a_range(rig, commits):
    made = commits(100, 100, None, 115, 115)
    printed = rig("bisect", "--good", made[0], "//lib:speed", status=1).stdout
    assert "Commits that cannot be measured leave a range" in printed
    assert [commit for commit in made if commit[:12] in printed] == made[2:4]


def test_with_no_regression_nothing_is_blamed(rig, commits):
    made = commits(100, 100, 115)
    assert bisect(rig, made[0], "--bad", made[1], status=1)["candidates"] == []
    assert bisect(rig, made[0], "--series", "other", status=1)["benchmark"]["verdict"] == "unchanged"
    assert "must be an ancestor" in rig("bisect", "--good", "HEAD", "--bad", made[0], "//...", status=2).stderr
    assert "lib:speed/main" in rig("bisect", "--good", made[0], "--series", "mian", "//...", status=2).stderr


def test_a_submodule_moves_with_each_commit(rig, bench):
    source = rig.outside / "times"
    rig.write({"../outside/times/times": "a 100\n"})
    for command in ("init -q", "add .", "commit -qm one"):
        rig.git("-C", str(source), *command.split())
    bench(build={"run": "mkdir -p out && cp sub/times out/", "inputs": ["sub/times"]})
    rig.commit()
    rig.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(source), "lib/sub")
    made = [rig.commit()]
    for time in (101, 102, 130, 131):
        rig.write({"lib/sub/times": f"a {time}\n"})
        rig.git("-C", "lib/sub", "commit", "-qam", "more")
        made.append(rig.commit())
    assert bisect(rig, made[0])["culprit"] == made[3]


def test_a_gradual_slowdown_has_no_culprit(rig, commits):
    made = commits(100, 103, 106, 109, 112)
    assert "A gradual slowdown leaves a range" in rig("bisect", "--good", made[0], "//...", status=1).stdout


def test_commits_that_do_not_descend_from_the_good_one_are_not_blamed(rig, commits):
    commits(125)
    rig.git("checkout", "-qb", "side")
    (good,) = commits(100)
    rig.git("checkout", "-q", "main")
    commits(125, 125)
    rig.git("merge", "-qs", "ours", "side", "-m", "merge")
    assert bisect(rig, good)["culprit"] == rig.git("rev-parse", "HEAD")
