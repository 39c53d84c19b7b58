"""crossrig destroys only what it made itself, even among a task's outputs."""

import shutil
import signal

import pytest


def trashed(rig):
    found = (path for path in rig.root.glob(".crossrig/trash/*/**/*") if path.is_file())
    return {"/".join(path.relative_to(rig.root).parts[3:]): path.read_text() for path in found}


def declare(rig, keys):
    rig.write({"tasks.yaml": f"tasks: {{t: {{inputs: [in], {keys}}}}}", "in": "one"})


@pytest.mark.parametrize("then", ["is cached", "runs", "is restored for a dependent"])
def test_a_file_written_by_hand_among_the_outputs_is_moved_to_the_trash(rig, then):
    rig.write({"in": "one", "tasks.yaml": """
        tasks:
          t: {run: cp in made.h, inputs: [in], outputs: ["*.h"]}
          user: {run: cat made.h, inputs: [], deps: [":t"]}
    """})  # fmt: skip
    rig("run", ":t")
    rig.write({"api.h": "mine", "empty.h": "", "made.h": "edited", "in": "two" if then == "runs" else "one"})
    result = rig("run", ":user" if "dependent" in then else ":t")
    assert trashed(rig) == {"api.h": "mine", "empty.h": "", "made.h": "edited"}
    assert "Moved api.h, empty.h, made.h to .crossrig/trash/" in result.stdout
    assert rig.read("made.h") == rig.read("in") and not (rig.root / "api.h").exists()


def test_a_folder_that_held_notes_and_a_repository_is_recoverable(rig):
    declare(rig, "run: mkdir data && cp in data/made, outputs: [data]")
    rig.write({"data/notes": "mine", "data/.git/HEAD": "ref"})
    rig("run", ":t")
    assert trashed(rig) == {"data/notes": "mine", "data/.git/HEAD": "ref"}


def test_of_tracked_outputs_only_what_git_does_not_hold_is_kept(rig):
    declare(rig, "run: touch a.c b.c c.c, outputs: ['*.c'], overwrite_tracked: true")
    rig.write(dict.fromkeys(("a.c", "b.c", "c.c"), "committed"))
    rig.commit()
    rig.git("update-index", "--assume-unchanged", "c.c")
    rig.write({"b.c": "edited", "c.c": "edited unseen"})
    rig("run", ":t")
    assert trashed(rig) == {"b.c": "edited", "c.c": "edited unseen"}


@pytest.mark.parametrize("keys", ["cache: true", "cache: false", "kind: test, retries: 1"])
def test_what_a_task_made_is_removed_without_a_word(rig, keys):
    declare(rig, f"run: 'mkdir out; cp in out/$(cat in); ! grep bad in', outputs: [out], {keys}")
    for content in ("one", "two", "bad", "one", "three"):
        rig.write({"in": content})
        assert "Moved" not in rig("run", ":t", status=int(content == "bad")).stdout
    assert trashed(rig) == {} and [path.name for path in rig.root.glob("out/*")] == ["three"]


def test_outputs_that_were_in_place_at_a_hit_count_as_made(rig):
    declare(rig, "run: cp in out, outputs: [out]")
    rig("run", ":t")
    shutil.rmtree(rig.root / ".crossrig")
    assert rig("run", ":t").statuses == {"//:t": "cached"}
    rig.write({"in": "two"})
    rig("run", ":t")
    assert trashed(rig) == {}


def test_what_an_interrupted_task_left_counts_as_made(rig):
    declare(rig, "run: 'cp in out; grep two in || sleep 60', outputs: [out]")
    running = rig.start("run", ":t")
    rig.until(lambda: (rig.root / "out").exists())
    running.process.send_signal(signal.SIGINT)
    assert running.wait().status == 130
    rig.write({"in": "two"})
    rig("run", ":t")
    assert trashed(rig) == {}
