"""Storing, restoring, repairing and pruning."""

import json
import os
import shutil

import pytest

CHAIN = """
    tasks:
      a: {run: printf first > a.out, inputs: [], outputs: [a.out]}
      b: {run: cat a.out a.out > b.out, inputs: [], outputs: [b.out], deps: [":a"]}
      c: {run: cat b.out note > c.out, inputs: [note], outputs: [c.out], deps: [":b"]}
"""


def stored(rig, part):
    return sorted(path for path in (rig.cache / "v1" / part).rglob("*") if path.is_file())


def test_deleted_and_overwritten_outputs_come_back_with_the_log(rig):
    rig.write({"tasks.yaml": "tasks: {t: {run: 'echo hello; echo 1 > a; echo 2 > b; chmod +x b', outputs: [a, b]}}"})
    rig("run", ":t")
    (rig.root / "a").unlink()
    rig.write({"b": "spoilt"})
    shutil.rmtree(rig.root / ".crossrig")
    result = rig("run", ":t")
    assert (result.statuses, rig.read("a"), rig.read("b")) == ({"//:t": "cached"}, "1\n", "2\n")
    assert [os.access(rig.root / name, os.X_OK) for name in "ab"] == [False, True]
    assert "| hello" in result.stdout


@pytest.mark.parametrize("output", ["out", "'out/*.o'"])
def test_returning_to_earlier_sources_gives_exactly_the_earlier_outputs(rig, output):
    rig.write(
        {"tasks.yaml": f"tasks: {{t: {{run: 'mkdir -p out; cd out; xargs touch < ../list', outputs: [{output}]}}}}"}
    )
    for names, status in (("a.o", "ran"), ("a.o b.o", "ran"), ("a.o", "cached"), ("c.o", "ran")):
        rig.write({"list": names})
        assert rig("run", ":t").statuses == {"//:t": status}
        assert sorted(os.listdir(rig.root / "out")) == names.split()


def test_links_and_empty_folders_come_back_as_they_were(rig):
    run = "mkdir -p out/empty; ln -s <outside> out/folder; ln -s nowhere out/dangling"
    rig.write({"tasks.yaml": f"tasks: {{t: {{run: '{run}', outputs: [out]}}}}", f"{rig.outside}/kept": "mine"})
    rig("run", ":t")
    rig("run", ":t", "--force")
    shutil.rmtree(rig.root / "out")
    assert rig("run", ":t").statuses == {"//:t": "cached"}
    assert [os.readlink(rig.root / "out" / name) for name in ("folder", "dangling")] == [str(rig.outside), "nowhere"]
    assert os.listdir(rig.root / "out/empty") == []
    assert (rig.outside / "kept").read_text() == "mine"


def test_an_output_is_not_reached_through_a_link_out_of_the_package(rig):
    rig.write({"tasks.yaml": "tasks: {t: {run: touch out/kept, outputs: [out/kept]}}", f"{rig.outside}/kept": "mine"})
    (rig.root / "out").symlink_to(rig.outside)
    assert "through a link" in rig("run", ":t", status=2).stderr
    assert (rig.outside / "kept").read_text() == "mine"


def test_outputs_that_cover_a_tracked_file_are_refused_unless_the_task_opts_in(rig):
    rig.write({"tasks.yaml": "tasks: {t: {run: echo new > src/gen.c, outputs: ['src/*.c']}}", "src/gen.c": "mine"})
    rig.commit()
    assert "covers src/gen.c, which git tracks" in rig("run", ":t", status=2).stderr
    assert rig.read("src/gen.c") == "mine"
    rig.write({"tasks.yaml": "tasks: {t: {run: echo new > src/gen.c, outputs: ['src/*.c'], overwrite_tracked: true}}"})
    rig("run", ":t")
    assert rig.read("src/gen.c") == "new\n"


def test_only_files_that_are_needed_are_restored(rig):
    rig.write({"tasks.yaml": CHAIN, "note": "1"})
    rig("run", ":c")
    for path in rig.root.glob("*.out"):
        path.unlink()
    rig("run", ":c")
    assert [path.name for path in rig.root.glob("*.out")] == ["c.out"]
    rig.write({"note": "2"})
    rig("run", ":c")
    assert sorted(path.name for path in rig.root.glob("*.out")) == ["b.out", "c.out"]
    assert rig.read("c.out") == "firstfirst2"


@pytest.mark.parametrize(
    ("part", "spoil"),
    [
        ("blobs", lambda path: path.write_bytes(path.read_bytes()[:2])),
        ("blobs", lambda path: path.write_bytes(path.read_bytes().upper())),
        ("blobs", lambda path: path.unlink()),
        ("entries", lambda path: path.write_bytes(path.read_bytes().replace(b".out", b".oot"))),
        ("entries", lambda path: path.write_bytes(b"\0" * 50)),
    ],
)
@pytest.mark.parametrize("note", ["1", "2"])
def test_damage_gives_a_warning_a_miss_and_a_repair(rig, part, spoil, note):
    rig.write({"tasks.yaml": CHAIN, "note": "1"})
    rig("run", ":c")
    rig.write({"note": note})
    for path in stored(rig, part):
        spoil(path)
    for expected in ("ran", "cached"):
        for path in rig.root.glob("*.out"):
            path.unlink()
        result = rig("run", ":c")
        assert ("The cache is damaged" in result.stdout) == (expected == "ran")
        assert (set(result.statuses.values()), rig.read("c.out")) == ({expected}, f"firstfirst{note}")


def test_two_runs_at_once_execute_a_task_once_beside_a_prune(rig):
    run = "echo x >> <outside>/count; until test -e <outside>/go; do sleep 0.05; done; echo done > o"
    rig.write({"tasks.yaml": f"tasks: {{t: {{run: '{run}', outputs: [o]}}}}"})
    first = rig.start("run", ":t")
    rig.until((rig.outside / "count").exists)
    second = rig.start("run", ":t")
    assert "waits for another run" in second.process.stdout.readline()
    rig("cache", "clear")
    (rig.outside / "go").touch()
    assert [running.wait().statuses["//:t"] for running in (first, second)] == ["ran", "cached"]
    assert ((rig.outside / "count").read_text(), rig.read("o")) == ("x\n", "done\n")


def test_the_size_limit_drops_the_least_recently_used(rig):
    tasks = (
        f"  {name}: {{run: 'yes {name} | head -c 100000 > {name}.o', inputs: [], outputs: [{name}.o]}}\n"
        for name in "abc"
    )
    rig.write({"tasks.yaml": "tasks:\n" + "".join(tasks)})
    rig.variables["CROSSRIG_CACHE_MAX_SIZE"] = "250kB"
    for name in "abac":
        rig("run", f":{name}")
    assert json.loads(rig("cache", "--json").stdout)["size"] <= 250_000
    assert rig("run", ":a", ":c").having("cached") == {"//:a", "//:c"}
    assert rig("run", ":b").having("ran") == {"//:b"}
    assert json.loads(rig("cache", "prune", "--max-size", "150kB", "--json").stdout)["entries"] == 1
    rig("cache", "clear")
    assert stored(rig, "blobs") == stored(rig, "entries") == []


def test_a_limit_that_is_not_a_size_is_refused(rig):
    assert (
        "CROSSRIG_CACHE_MAX_SIZE must be a size"
        in rig("cache", status=2, variables={"CROSSRIG_CACHE_MAX_SIZE": "big"}).stderr
    )


@pytest.mark.parametrize("situation", ["through a link", "in a hook", "in a nested clone", "for another task"])
def test_a_tracked_file_is_protected(rig, situation):
    output = "gen" if situation == "through a link" else "src"
    tasks = f"tasks: {{t: {{run: touch {output}/x.h, outputs: ['{output}/*.h']}}, other: {{run: 'true'}}}}"
    rig.write({"w/registry.yaml": "version: 1", "w/p/tasks.yaml": tasks, "w/p/src/hand.h": "mine"})
    (rig.root / "w/p/gen").symlink_to("src")
    if situation == "in a nested clone":
        rig.commit()
        rig.git("rm", "-rq", "--cached", "w/p")
        rig.git("-C", "w/p", "init", "-q")
        rig.git("-C", "w/p", "add", ".")
    else:
        rig.commit()
    variables = {"GIT_DIR": str(rig.root / ".git")} if situation == "in a hook" else {}
    rig("run", "//p:other" if situation == "for another task" else "//p:t", folder="w", variables=variables, status=2)
    assert rig.read("w/p/src/hand.h") == "mine"


def test_a_wildcard_output_spares_a_work_trees_git_file(rig):
    rig.write({"tasks.yaml": "tasks: {t: {run: touch .made, outputs: ['.*']}}"})
    rig.commit()
    rig.git("worktree", "add", "-q", str(rig.outside / "tree"))
    rig("run", ":t", folder=rig.outside / "tree")
    assert (rig.outside / "tree/.git").is_file()


def test_outputs_with_an_exception_leave_only_that(rig):
    run = "mkdir -p out; mkdir out/$(cat name); touch out/$(cat name)/f"
    rig.write(
        {"tasks.yaml": f"tasks: {{t: {{run: {run}, inputs: [name], outputs: [out, '!out/keep']}}}}", "out/keep": ""}
    )
    for name in "aba":
        rig.write({"name": name})
        rig("run", ":t")
        assert sorted(os.listdir(rig.root / "out")) == [name, "keep"]
    rig("run", ":t", "--force")


def test_bytecode_in_a_dependencys_outputs_troubles_nobody(rig):
    use = "{run: 'mkdir -p out/__pycache__; touch out/__pycache__/m.pyc', deps: [':gen']}"
    gen = "{run: mkdir out; touch out/m.py, outputs: [out], cache: false}"
    rig.write({"tasks.yaml": f"tasks: {{gen: {gen}, a: {use}, b: {use}}}"})
    rig("run", ":a", ":b", "-j", "1")
    assert rig("run", ":a", ":b").having("cached") == {"//:a", "//:b"}
