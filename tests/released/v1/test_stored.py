"""All of `stored/` was written by the release, in the workspaces that lie there."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

STORED = Path(__file__).with_name("stored")
CACHED = ("//lib:build", "//lib:unit", "//lib:fit")
STAMP = "//lib:stamp"
"""Its tool is on no machine but the one that made the bundle."""


def read(name):
    return json.loads((STORED / name).read_bytes())


@pytest.fixture
def copy(rig):
    """Put a stored file or folder at a path from the workspace's root, and give its whole path."""

    def put(name, place):
        path = Path(os.path.normpath(rig.root / place))
        path.parent.mkdir(parents=True, exist_ok=True)
        if (STORED / name).is_dir():
            shutil.copytree(STORED / name, path, copy_function=shutil.copyfile)
        else:
            shutil.copyfile(STORED / name, path)
        return str(path)

    return put


def require_hits(rig, result):
    """The stored tasks were hits, and all that they had left is back."""
    assert result.having("cached") >= set(CACHED)
    out = rig.root / "lib/out"
    assert ((out / "table.txt").read_text(), os.readlink(out / "link")) == ("apple\npear\n", "table.txt")
    assert subprocess.check_output([out / "tool"]) == b"hello\n" and (out / "empty").is_dir()
    assert rig.read(result.tasks["//lib:build"]["log"]) == "The table is made.\n"
    unit, fit = result.tasks["//lib:unit"], result.tasks["//lib:fit"]
    assert (unit["tests"]["passed"], unit["tests"]["skipped"]) == (2, 1) and "says-hello" in rig.read(unit["report"])
    assert fit["metrics"] == {"loss": 0.25, "steps": 3}
    assert rig.read("lib/model.made").count("by the release") == 3


def test_its_cache_gives_hits(rig, commits, copy, linux_x86):
    copy("cache", rig.cache)
    require_hits(rig, rig("run", *CACHED))
    rig.write({"lib/words.txt": "plum\n"})
    assert rig("run", "//lib:build").statuses == {"//lib:build": "ran"}


def test_its_remote_cache_gives_hits(rig, commits, copy, linux_x86):
    require_hits(rig, rig("run", *CACHED, "--remote-cache", f"file://{copy('remote', '../remote')}"))


def test_its_bundle_gives_hits_also_where_a_tool_is_absent(rig, commits, copy, linux_x86):
    assert rig("run", STAMP).statuses == {STAMP: "skipped"}
    assert json.loads(rig("cache", "import", copy("bundle.tar", "../bundle.tar"), "--json").stdout)["entries"] == 4
    result = rig("run", *CACHED, STAMP)
    require_hits(rig, result)
    assert (result.statuses[STAMP], rig.read("lib/stamp.made")) == ("cached", "stamped\n")


def test_the_identities_that_it_imported_still_stand(rig, commits, copy, linux_x86):
    copy("cache", rig.cache)
    copy("handover.json", ".crossrig/handover.json")
    assert rig("run", STAMP).statuses == {STAMP: "cached"}


def test_its_journal_is_resumed(rig, commits, copy, linux_x86):
    copy("journal", ".crossrig/journal")
    rig("run", "//lib:speed", "--resume", variables={"NANOSECONDS": "222"})
    (series,) = json.loads(rig.read("build/results/benchmark-results-local.json"))["benchmarks"]
    assert series["runs_ns"] == [[111], [111], [222], [222]]


def test_a_task_goes_on_from_its_checkpoint(rig, commits, copy, linux_x86):
    copy("checkpoints", ".crossrig/checkpoints")
    rig("run", "//lib:fit", variables={"TRAINER": "this one"})
    assert rig.read("lib/model.made") == "step 1 by the release\nstep 2 by the release\nstep 3 by this one\n"


@pytest.mark.parametrize("name", ["benchmark-results-local.json", "compile-statistics-x86.json"])
def test_its_results_are_shown_and_merged_whole(rig, copy, holds, name):
    path = copy(f"results/{name}", name)
    assert "product-b2+default@x86" in rig("results", "show", path).stdout
    holds(json.loads(rig("results", "merge", path).stdout), read(f"results/{name}"))


def test_its_history_gives_each_commits_figures(rig, commits, copy, holds):
    history = copy("history", "../history")
    head = read("results/benchmark-results-local.json") | {"commit": rig.commit()}
    rig.write({"../head.json": json.dumps(head)})
    for commit in commits:
        (stored,) = (json.loads(path.read_bytes())["results"] for path in STORED.glob(f"history/results/{commit}/*"))
        printed = rig.start("compare", commit, "../head.json", "--history", history, "--json").wait().stdout
        times = [{"id": one["id"], "metric": "time", "base": one["median_ns"]} for one in stored["benchmarks"]]
        metrics = ("file_bytes", "dispatch_bytes", "constant_bytes", "vm_bytes", "dispatch_count")
        sizes = [{"id": one["id"], "metric": key, "base": one[key]} for one in stored["modules"] for key in metrics]
        holds(json.loads(printed)["benchmarks"], [one | {"base_commit": commit} for one in times + sizes])


def test_its_history_is_drawn_from_its_first_commit_on(rig, commits, copy):
    history = copy("history", "../history")
    rig("report", "--history", history)
    rig("report", "--history", history, "--branch", commits[0], "--output", "../first.html")
    assert rig.read("build/results/dashboard.html") != rig.read("../first.html")


def test_its_history_is_not_rewritten_and_takes_nothing_twice(rig, commits, copy):
    def objects(history):
        return {path.relative_to(history): path.read_bytes() for path in history.glob("results/*/*")}

    history = copy("history", "../history")
    rig("publish", copy("results/benchmark-results-local.json", "../results.json"), "--history", history)
    assert objects(Path(history)) == objects(STORED / "history")


def test_its_summary_is_reproduced(rig, commits, copy):
    result = rig("repro", copy("summary.json", "../summary.json"), status=1)
    assert "//lib:broken" in result.stdout
    assert "//lib:unit" in rig("repro", "../summary.json", "//lib:unit").stdout


def test_its_lock_still_matches_its_recipes_and_pins_their_images(rig, commits, acme):
    lock = read("workspace/docker/images.lock")
    rig("images", "verify", "tools")
    (used,) = rig("run", "//lib:boxed", "--require-pinned", variables={"ACME_JAIL": "1"}).summary["environments"]
    assert used["reference"] == lock["images"]["tools"]["published"]["linux/amd64"]
    rig.write({"docker/ground/motd": "Go away\n"})
    rig("images", "verify", "tools", status=1)


def test_its_lock_keeps_its_pins_when_a_recipe_is_added(rig, commits, holds):
    rig.write({"docker/more/Dockerfile": "FROM scratch\n"})
    rig("images", "lock", "more", "--no-build")
    lock = json.loads(rig.read("docker/images.lock"))
    holds(lock, read("workspace/docker/images.lock"))
    holds(lock["images"], {"more": {"recipe": "<text>", "published": "<mapping>"}})


def test_its_plan_is_judged(rig):
    def gate(test, status):
        setup = {"result": "success", "outputs": {"plan": (STORED / "plan.json").read_text()}}
        needs = {"setup": setup, "build": {"result": "success"}, "test": {"result": test}}
        rig("ci", "gate", variables={"NEEDS": json.dumps(needs)}, status=status)

    gate("success", status=0)
    gate("skipped", status=1)


def test_its_archive_is_verified_and_timed(rig, copy, holds, shared_cache, linux_x86):
    rig.write({"../outside/bench/registry.yaml": "prebuilt: archive\nmeasuring: {runs: 1, min_time: 1ms}\n"})
    archive = copy("archive.tar", "../outside/x86.tar")
    rig("benchmark", archive, "--into", "bench", "--", "--no-skip", folder="../outside")
    (earlier,) = (one for one in read("results/benchmark-results-local.json")["benchmarks"] if "onnx" in one["name"])
    results = json.loads(rig.read("../outside/bench/build/results/benchmark-results-local.json"))
    holds(results["benchmarks"], [{"id": earlier["id"], "name": earlier["name"], "status": "ran", "verified": True}])


def test_its_encoder_goes_on_from_its_checkpoint_and_embeds_as_it_did(
    rig, holds, need, lacking, shared_cache, linux_x86
):
    need("clang-19", "llc-19")
    if "19.1.7" not in subprocess.check_output(["llc-19", "--version"], text=True):
        lacking("needs LLVM 19.1.7, since a checkpoint belongs to the live ranges that it was trained on")
    shutil.copytree(STORED / "encoder/workspace", rig.root, dirs_exist_ok=True)
    train = "//live-ranges:train@x86"
    holds(rig("run", train).tasks[train]["metrics"], read("encoder/metrics.json"))

    printed = rig("embed", "steps.c", "--target", "x86", "--jobs", "2", "--executor", "host", "--", "-DUNUSED").stdout
    stored = (STORED / "encoder/embeddings.jsonl").read_text()
    for now, then in zip(*(map(json.loads, text.splitlines()) for text in (printed, stored)), strict=True):
        holds(now, then | {"embedding": pytest.approx(then["embedding"], abs=1e-3)})

    # Only this test has ranges and a vocabulary written, so it holds their fields too.
    written = rig.root / "build/live-ranges"
    token = ["opcode", "reads", "writes", "hint", "partial", "block", "frequency", "depth", "span", "calls", "pressure"]
    ranges = json.loads((written / "ranges/steps/steps.json").read_bytes())
    first = {"function": "walk", "register": 0, "spilled": True, "tokens": "<list>"}
    holds(ranges, {"schema": "<number>", "ranges": [first]})
    assert ranges["token"][: len(token)] == token
    vocabulary = json.loads((written / "x86/export/vocabulary.json").read_bytes())
    holds(vocabulary, {"schema": "<number>", "batch": 64, "length": 64, "side_features": "<list>", "opcodes": "<list>"})

    # Training afresh would pass, so this shows that the file is read.
    rig.write({"registry.yaml": rig.read("registry.yaml").replace("seed: 0", "seed: 1")})
    assert rig("run", train, status=1).having("failed") == {train}
