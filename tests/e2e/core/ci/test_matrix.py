"""What `crossrig matrix` chooses, and what it writes."""

import json
import shlex

import pytest

from crossrig import machine

KINDS = {"build": "build", "unit": "test", "slow": "test", "speed": "benchmark"}
RULES = {
    "affected": True,
    "ignore": ["**/*.md"],
    "jobs": {
        "lint": {"external": True},
        "slow": {"stage": "test", "tasks": ["//...:slow"], "pull_requests": False, "paths": ["b/deep"]},
        "test": {"kinds": ["test"]},
        "benchmark": {"kinds": ["benchmark"], "presets": ["quick", "long"]},
    },
    "presets": {"default": ["quick"]},
}
PRESETS = {"quick": {"tasks": ["//a:speed"]}, "long": {"tasks": ["//b:speed"]}}


@pytest.fixture
def planned(rig):
    """Run it, and give its entries."""

    def run(*arguments, **more):
        result = rig("matrix", "--json", *arguments, **more)
        run.said = result.stderr
        return json.loads(result.stdout)["include"]

    return run


@pytest.fixture
def request_file(rig):
    """Two packages on main, and a branch that edits `a`. Writes the event of its pull request."""
    tasks = {name: {"run": "true", "kind": kind} for name, kind in KINDS.items()}
    tasks["speed"] = {"uses": "benchmark", "run": "true"}
    rig.write({f"{package}/tasks.yaml": json.dumps({"tasks": tasks}) for package in "ab"})
    rig.write({"registry.yaml": json.dumps({"version": 1, "ci": RULES, "presets": PRESETS})})
    base = rig.commit()

    def write(body="", labels=(), edits=("a/x.c",), head="team/repo", title="A change"):
        rig.write(dict.fromkeys(edits, "edited"))
        rig.commit()
        request = {"number": 7, "title": title, "body": body, "labels": [{"name": name} for name in labels]}
        request |= {"base": {"sha": base, "repo": {"full_name": "team/repo"}}, "head": {"repo": {"full_name": head}}}
        (rig.outside / "event.json").write_text(json.dumps({"pull_request": request}))
        return f"--event={rig.outside}/event.json"

    return write


def labels_in(entries):
    return sorted(label for entry in entries for label in entry["labels"])


def outputs_of(rig, *arguments):
    (file := rig.outside / "output").write_text("")
    rig("matrix", *arguments, variables={"GITHUB_OUTPUT": str(file)})
    return {name: json.loads(value) for name, _, value in (one.partition("=") for one in file.read_text().splitlines())}


@pytest.mark.parametrize(
    ("asked", "labels", "reason"),
    [
        ({}, "a:build a:unit", 'unless they have "ci-extra: slow"'),
        ({"body": None}, "a:build a:unit", "none of its presets is asked for"),
        ({"labels": ["bug", "benchmarks:long"]}, "a:build a:unit b:speed", "for the presets long"),
        ({"body": "Why.\r\n\r\nBenchmark-Extra: quick, long\r\n"}, "a:build a:speed a:unit b:speed", "long, quick"),
        ({"body": "ci-skip: test"}, "a:build", "ci-skip names it"),
        ({"body": "ci-extra: slow"}, "a:build a:slow a:unit b:slow", "a trailer asks for it"),
        ({"body": "ci-exactly: test"}, "a:unit b:unit", "ci-exactly does not name it"),
        ({"body": "skip-ci: only words"}, "", 'skip-ci: "only words"'),
        ({"body": "ci-skip: test\n\nMore words."}, "a:build a:unit", 'A "ci-skip" line is ignored'),
        ({"body": "skip-ci: maybe\n\n## Notes"}, "a:build a:unit", 'A "skip-ci" line is ignored'),
        ({"edits": ["a/README.md"]}, "", "only files that CI ignores have changed"),
        ({"edits": ["b/deep/x.c"]}, "b:build b:slow b:unit", "one of its paths has changed"),
    ],
)
def test_a_pull_request_gets_what_it_affects_and_asks_for(planned, request_file, asked, labels, reason):
    assert labels_in(planned(request_file(**asked))) == [f"//{label}" for label in labels.split()]
    assert reason in planned.said


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ({"body": "ci-skp: test"}, "benchmark-extra, ci-exactly, ci-extra, ci-skip, skip-ci."),
        ({"body": "ci_skip: test"}, "benchmark-extra, ci-exactly, ci-extra, ci-skip, skip-ci."),
        ({"body": "ci-skip: tests"}, "lint, other-benchmark, other-test, slow, test, training."),
        ({"body": "benchmark-extra: quik"}, "Choose from: default, long, quick."),
        ({"labels": ["benchmarks:lng"]}, "benchmarks:default, benchmarks:long, benchmarks:quick."),
        ({"labels": ["benchmark:long"]}, "benchmarks:default, benchmarks:long, benchmarks:quick."),
        ({"body": "skip-ci:"}, "needs a reason"),
        ({"body": "skip-ci: x\nci-extra: slow"}, "cannot be used together"),
        ({"body": "ci-skip: slow\nci-extra: slow"}, "under both"),
    ],
)
def test_a_mistyped_wish_is_an_error_that_lists_the_valid_ones(rig, request_file, asked, said):
    assert said in rig("matrix", request_file(**asked), status=2).stderr


def test_mistyped_options_and_rules_are_refused(rig, request_file):
    assert "Choose from: default, long, quick" in rig("matrix", "--preset", "quik", status=2).stderr
    assert 'names the device "phon"' in rig("matrix", "--shards", "phon=2", status=2).stderr
    assert "counts above zero" in rig("matrix", "--shards", "default=0", status=2).stderr
    assert "not an event" in rig("matrix", "--event", "a/../.git/HEAD", status=2).stderr
    rig.write({"registry.yaml": "version: 1\nci:\n  jobs:\n    x: {targets: [x68]}"})
    assert 'registry.yaml:4: there is no target "x68"' in rig("matrix", status=2).stderr


def test_only_the_main_branch_writes(rig, request_file):
    plan = outputs_of(rig, request_file())["plan"]
    assert (plan["writes"], sorted(plan["stages"])) == (False, ["build", "lint", "test"])
    for ref, writes in (("refs/heads/main", True), ("refs/heads/topic", False), ("refs/tags/main", False)):
        (event := rig.outside / "push.json").write_text(json.dumps({"ref": ref}))
        found = outputs_of(rig, f"--event={event}")
        assert found["plan"]["writes"] == writes
    assert {"//a:speed", "//b:slow"} <= {*labels_in(found["matrix"]["include"])} - {"//b:speed"}


@pytest.fixture
def moved(rig, request_file):
    """Main has gained an edit of `b` since the branch, which edits `a`, left it. Gives the three commits."""
    old = rig.git("rev-parse", "HEAD")
    rig.git("switch", "-qc", "topic")
    rig.write({"a/x.c": "edited"})
    head = rig.commit()
    rig.git("switch", "-q", "main")
    rig.write({"b/x.c": "edited"})
    return old, head, rig.commit()


def chosen_for(rig, event):
    (file := rig.outside / "event.json").write_text(json.dumps(event))
    found = outputs_of(rig, f"--event={file}")
    return found["plan"], labels_in(found["matrix"]["include"])


def test_a_merge_commit_is_judged_against_its_first_parent(rig, moved):
    old, head, main = moved
    rig.git("switch", "-q", "--detach")
    rig.git("merge", "-q", "topic")
    plan, labels = chosen_for(rig, {"pull_request": {"base": {"sha": old}, "head": {"sha": head}}})
    assert (plan["base"], labels) == (main, ["//a:build", "//a:unit"])


def test_a_checked_out_branch_that_ends_in_a_merge_of_its_own_is_judged_whole(rig, moved):
    rig.git("switch", "-q", "topic")
    rig.git("merge", "-q", "main")
    request = {"base": {"sha": moved[2]}, "head": {"sha": rig.git("rev-parse", "HEAD")}}
    assert chosen_for(rig, {"pull_request": request})[1] == ["//a:build", "//a:unit"]


def test_a_merge_queue_checks_all_that_main_lacks_and_writes_nothing(rig, moved):
    old, _, ahead = moved
    rig.git("switch", "-q", "--detach")
    rig.git("merge", "-q", "topic")
    rig.variables["GITHUB_REF"] = "refs/heads/gh-readonly-queue/main/pr-7"
    for main, packages in ((ahead, "a"), (old, "ab")):
        rig.git("update-ref", "refs/remotes/origin/main", main)
        plan, labels = chosen_for(rig, {"merge_group": {"base_sha": ahead, "base_ref": "refs/heads/main"}})
        assert (plan["base"], plan["writes"]) == (main, False)
        assert labels == [f"//{package}:{name}" for package in packages for name in ("build", "unit")]


def test_a_scheduled_run_writes_whatever_the_default_branch_is_called(rig, request_file):
    rig.variables["GITHUB_REF"] = "refs/heads/trunk"
    assert chosen_for(rig, {"schedule": "0 9 * * *"})[0]["writes"]


def test_a_forks_request_reaches_no_self_hosted_runner(rig, planned, request_file):
    registry = json.loads(rig.read("registry.yaml"))
    registry["ci"]["runners"] = {"cuda": ["self-hosted", "gpu"]}
    rig.write(
        {"registry.yaml": json.dumps(registry), "c/tasks.yaml": "tasks: {t: {run: x, kind: test, targets: [cuda]}}"}
    )
    (entry,) = (one for one in planned(request_file()) if one["labels"] == ["//c:t@cuda"])
    assert entry["runner"] == ["self-hosted", "gpu"] and "--no-skip" in entry["command"]
    assert all(one["runner"] == ["ubuntu-24.04"] for one in planned(request_file(head="stranger/repo")))
    assert "since the pull request is from a fork" in planned.said


def test_an_entry_requires_pins_if_all_its_images_have_them_for_its_machine(rig, planned):
    foreign = "arm64" if machine.architecture() == "x86_64" else "x86"
    tasks = {"here": {"run": "x", "image": "own"}, "there": {"run": "x", "image": "own", "targets": [foreign]}}
    tasks["there"]["kind"] = "test"
    rig.write({"tasks.yaml": json.dumps({"tasks": tasks}), "docker/own/Dockerfile": "FROM scratch"})
    rig.write({"registry.yaml": f"version: 1\nci: {{runners: {{{foreign}: [other]}}}}"})

    def requiring():
        return labels_in(entry for entry in planned() if "--require-pinned" in entry["command"])

    rig("images", "lock", "--no-build")
    assert requiring() == [] and "warning" not in planned.said
    lock = json.loads(rig.read("docker/images.lock"))
    lock["images"]["own"]["published"] = {machine.image_platform(): f"example.invalid/own@sha256:{'a' * 64}"}
    rig.write({"docker/images.lock": json.dumps(lock)})
    assert requiring() == ["//:here"] and '"own" has no current pin' in planned.said
    rig.write({"docker/own/Dockerfile": "FROM scratch\nENV A=1"})
    assert requiring() == []


def test_a_requests_text_stays_text(rig, request_file):
    files = {name: rig.outside / name for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
    event = request_file("skip-ci: $(touch x) <img src=x> | [a](b) ##[error]", title="`touch y`\nempty=false")
    result = rig("matrix", event, variables={name: str(path) for name, path in files.items()})
    output, summary = (path.read_text() for path in files.values())
    assert "touch" not in output and output.startswith("empty=true\n")
    assert r"\$(touch x) &lt;img src=x&gt; \| \[a\](b)" in summary and "##[" not in result.stdout


@pytest.mark.parametrize(("tasks", "entries"), [(0, 0), (256, 256), (257, 256)])
def test_no_task_is_dropped_at_the_limits_of_a_matrix(rig, tasks, entries):
    rig.write({"a/tasks.yaml": json.dumps({"tasks": {f"t{at}": {"run": "true"} for at in range(max(tasks, 1))}})})
    rig.commit()
    found = outputs_of(rig, "--shards=300", *([] if tasks else ["--affected=HEAD"]))
    include = found["matrix"]["include"]
    assert (found["empty"], len(include)) == (not tasks, entries)
    assert labels_in(include) == sorted(f"//a:t{at}" for at in range(tasks))
    assert all(entry["labels"] for entry in include) and len({entry["name"] for entry in include}) == entries


def test_more_devices_than_entries_share_them(rig, planned):
    devices = {f"box{at}": {"targets": ["x86"], "ssh": f"box{at}.invalid"} for at in range(257)}
    rig.write({"registry.yaml": json.dumps({"version": 1, "devices": devices})})
    rig.write({"a/tasks.yaml": "tasks: {t: {uses: benchmark, run: 'true', targets: [x86], on_device: true}}"})
    entries = planned()
    assert len(entries) == 256
    assert labels_in(entries) == sorted(task["label"] for task in json.loads(rig("list", "--json").stdout))


def test_shards_are_balanced_by_recorded_durations_and_their_commands_run(rig, planned):
    seconds = {"//a:t0": 30, "//a:t1": 30, "//a:t2": 20, "//a:t3": 20, "//a:t4": 20}
    rig.write({"a/tasks.yaml": json.dumps({"tasks": {label[4:]: {"run": "true"} for label in seconds}})})
    summary = rig("run", "//...").summary
    summary["tasks"] = [task | {"seconds": seconds[task["label"]]} for task in summary["tasks"]]
    (rig.outside / "earlier.json").write_text(json.dumps(summary))
    entries = planned("--shards=default=2", f"--durations={rig.outside}/earlier.json")
    assert [entry["seconds"] for entry in entries] == [60, 60]
    assert [entry["shard"] for entry in entries] == [{"index": 0, "count": 2}, {"index": 1, "count": 2}]
    for entry in entries:
        rig(*shlex.split(entry["command"])[1:])
        ran = json.loads(rig.read(f"build/results/summaries/{entry['name']}.json"))["tasks"]
        assert sorted(task["label"] for task in ran) == entry["labels"]
    assert len(planned("--shards=9")) == 5


def test_a_long_list_of_labels_still_fits_a_command(rig, planned):
    rig.write({"a/tasks.yaml": json.dumps({"tasks": {f"{'long-' * 20}{at}": {"run": "x"} for at in range(2000)}})})
    (entry,) = planned()
    words = shlex.split(entry["command"])
    assert len(entry["command"]) < 20_000
    assert len(json.loads(rig("list", "--json", *words[-2:]).stdout)) == 2000
    assert "cut short" in rig("list", "--exact", words[-1][:-40], status=2).stderr
