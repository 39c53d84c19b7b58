"""`crossrig clean` removes what crossrig made, and nothing else."""

import os
import shutil
import time

import pytest

BUILD = "run: 'mkdir -p out/sub $CROSSRIG_SCRATCH/obj; cp in out/a; cp in out/sub/b; cp in $CROSSRIG_SCRATCH/obj/a.o'"
TREE = ".crossrig/build/lib/build.host"
MODES = """
    import msgspec
    from crossrig.api import UsageError, hookimpl

    @hookimpl
    def crossrig_amend_tasks(context, tasks):
        if context.mode and context.mode not in context.read("modes").decode().split():
            raise UsageError("There is no such mode.")
        for task in tasks.values() if context.mode else ():
            run = task.run.replace("out", f"out-{context.mode}")
            yield msgspec.structs.replace(task, mode=context.mode, run=run, outputs=(f"out-{context.mode}",))
"""


def declare(rig, name="build", outputs="[out]", more="scratch: true"):
    rig.write({"lib/tasks.yaml": f"tasks: {{{name}: {{{BUILD}, inputs: [in], outputs: {outputs}, {more}}}}}"})


@pytest.fixture
def built(rig):
    rig.write({"lib/in": "one"})
    declare(rig)
    rig("run", "//lib:build")
    time.sleep(0.02)  # Longer than a tick of the file system's clock.
    return rig


def everything(rig):
    """All paths but for crossrig's own records and the sources."""
    found = {
        str(path.relative_to(rig.root)) for top in ("lib", ".crossrig/build") for path in rig.root.glob(f"{top}/**/*")
    }
    return found - {"lib/in", "lib/tasks.yaml"}


def test_it_removes_the_selected_tasks_files_and_a_dry_run_only_names_them(built):
    built.write({"app/tasks.yaml": "tasks: {app: {run: touch app, inputs: [], outputs: [app], deps: ['//lib:build']}}"})
    built("run", "//app:app")
    before = everything(built)
    assert built("clean", "//lib:build", "--dry-run").stdout.splitlines() == [
        "would remove  2 files in lib/out (of //lib:build)",
        f"would remove  1 file in {TREE} (of //lib:build)",
        "Would remove 3 files, 9 B.",
    ]
    assert everything(built) == before
    assert "removed  app/app (of //app:app)" in built("clean", "//app:app").stdout
    assert everything(built) == before
    built("clean")
    assert everything(built) == set()
    assert built("clean").stdout == "Nothing to remove.\n"
    assert built("run", "//lib:build").statuses == {"//lib:build": "cached"}
    assert built.read("lib/out/sub/b") == "one"


def test_the_users_files_are_kept_and_named_even_after_a_later_run(built):
    old = built.outside / "old"
    old.write_text("mine")
    os.utime(old, (0, 0))
    old.rename(built.root / TREE / "moved")
    built.write({f"{TREE}/obj/notes": "mine", "lib/in": "two"})
    built("run", "//lib:build")
    built.write({"lib/out/a": "edited", "lib/out/mine": "mine"})
    assert [line for line in built("clean").stdout.splitlines() if line.startswith("kept")] == [
        "kept     lib/out/a: it has been edited",
        "kept     lib/out/mine: crossrig did not make it",
        f"kept     {TREE}/moved: it was not written by a run",
        f"kept     {TREE}/obj/notes: it was not written by a run",
    ]
    assert built.read("lib/out/a") == "edited" and built.read("lib/out/mine") == "mine"
    assert not {"lib/out/sub", f"{TREE}/obj/a.o"} & everything(built)
    built("run", "//lib:build", "--force")
    assert built.read(f"{TREE}/obj/notes") == built.read(f"{TREE}/moved") == "mine"


def test_what_a_task_no_longer_declares_is_stale_even_after_it_has_run_again(built):
    declare(built, outputs="[out/a]", more="")
    built.write({"lib/tasks.yaml": built.read("lib/tasks.yaml").replace(BUILD, "run: cp in out/a")})
    built("run", "//lib:build")
    assert "removed  lib/out/sub/b (stale, from //lib:build)" in built("clean", "--stale").stdout
    assert everything(built) == {"lib/out", "lib/out/a"}


def test_a_deleted_tasks_output_is_removed_unless_git_now_tracks_it(built):
    (built.root / "lib/tasks.yaml").unlink()
    built.git("init", "-q")
    built.git("add", "lib/out/a")
    assert "kept     lib/out/a: git tracks it" in built("clean").stdout
    assert everything(built) == {"lib/out", "lib/out/a"}
    built.git("rm", "--cached", "lib/out/a")
    assert built("clean").stdout == "Nothing to remove.\n"


def test_a_renamed_task_takes_over_the_outputs_but_not_the_tree(built):
    declare(built, name="renamed")
    built("clean", "--stale")
    assert everything(built) == {"lib/out", "lib/out/a", "lib/out/sub", "lib/out/sub/b"}
    built("clean", "//lib:renamed")
    assert everything(built) == set()


def test_every_mode_is_cleaned_and_only_one_that_is_gone_is_stale(built):
    built.write({"crossrig_plugins/modes.py": MODES, "modes": "asan tsan"})
    for mode in ("asan", "tsan"):
        built("run", "//lib:build", "--mode", mode)
    before = everything(built)
    built.write({"modes": "asan"})
    built("clean", "--stale")
    assert everything(built) == {path for path in before if "tsan" not in path} != before
    assert {"lib/out-asan/a", f"{TREE}.asan/obj/a.o"} <= everything(built)
    built("clean", "//lib:build")
    assert everything(built) == set()


@pytest.mark.parametrize("folder", ["lib/out", "lib/out/sub", TREE, f"{TREE}/obj"])
def test_nothing_is_removed_through_a_link_that_the_user_made(built, folder):
    elsewhere = (built.root / folder).rename(built.outside / "elsewhere")
    (built.root / folder).symlink_to(elsewhere)
    before = set(elsewhere.rglob("*"))
    built("clean")
    assert set(elsewhere.rglob("*")) == before and (built.root / folder).is_symlink()


def test_links_read_only_folders_and_repositories_that_a_task_made_are_removed(rig):
    made = "ln -s <outside> link; mkdir empty ro; touch ro/f; git init -q; git add ro; chmod a-w ro"
    rig.write({"lib/tasks.yaml": f"""
        tasks:
          t:
            run: mkdir out; for d in out $CROSSRIG_SCRATCH; do (cd $d; {made}); done
            outputs: [out]
            scratch: true
    """, f"{rig.outside}/mine": "mine"})  # fmt: skip
    rig("run", "//lib:t")
    assert "kept" not in rig("clean").stdout
    assert everything(rig) == set() and (rig.outside / "mine").exists()


def test_generated_sources_checkpoints_and_results_stay(rig):
    rig.write({"build/results/r.json": "{}", "tasks.yaml": """
        tasks:
          generate: {run: touch a.c, inputs: [], outputs: [a.c], overwrite_tracked: true}
          train: {run: 'touch $CROSSRIG_CHECKPOINT/step; false', inputs: [], checkpoint: true}
    """})  # fmt: skip
    rig("run", "//...", "--keep-going", status=1)
    assert rig("clean").stdout == "Nothing to remove.\n"
    for pattern in ("a.c", "build/results/r.json", ".crossrig/checkpoints/*/*/step"):
        assert list(rig.root.glob(pattern))


def test_what_the_first_release_left_is_removed(built):
    shutil.rmtree(built.root / ".crossrig")
    built.write({f".crossrig/scratch/{name}": "" for name in (f"{'a' * 16}/a.o", f"{'a' * 16}.setup", "mine")})
    assert built("run", "//lib:build").statuses == {"//lib:build": "cached"}
    built("clean")
    assert everything(built) == set() and os.listdir(built.root / ".crossrig/scratch") == ["mine"]


def test_it_waits_for_a_task_that_is_running(rig):
    wait = "touch $CROSSRIG_SCRATCH/a.o <outside>/started; until [ -e <outside>/go ]; do sleep 0.02; done"
    run = f"{wait}; cp $CROSSRIG_SCRATCH/a.o out"
    rig.write({"lib/tasks.yaml": f"tasks: {{t: {{run: '{run}', outputs: [out], scratch: true}}}}"})
    running = rig.start("run", "//lib:t")
    rig.until((rig.outside / "started").exists)
    cleaning = rig.start("clean")
    assert cleaning.process.stderr.readline() == "Waiting for another run that is using //lib:t.\n"
    (rig.outside / "go").touch()
    assert running.wait().status == cleaning.wait().status == 0
    assert everything(rig) == set()


def test_a_wrong_selection_removes_nothing(built):
    before = everything(built)
    assert 'Did you mean "//lib:build"?' in built("clean", "//lib:biuld", status=2).stderr
    assert "--stale is for the whole workspace" in built("clean", "//lib:build", "--stale", status=2).stderr
    assert everything(built) == before
