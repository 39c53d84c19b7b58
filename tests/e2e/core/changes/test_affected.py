import json

import pytest

PIN = "tools@sha256:" + "a" * 64
FILES = {
    "a/tasks.yaml": "tasks: {t: {run: 'true'}}",
    "b/tasks.yaml": f"tasks:\n  t: {{run: 'true', inputs: ['*.py']}}\n  u: {{run: 'true', inputs: [], image: {PIN}}}\n",
    "c/tasks.yaml": "tasks: {t: {inputs: [], deps: ['//b:t', '//b:u']}, own: {run: x, inputs: [], image: own}}",
    "a/x.py": "moved",
    "b/y.py": "y",
    "docker/own/Dockerfile": "FROM scratch",
    "README": "",
}
ALL = "a:t b:t b:u c:own c:t"


@pytest.fixture(autouse=True)
def branch(rig):
    rig.write(FILES)
    rig.commit()
    rig.git("checkout", "-qb", "work")


def affected(rig, ref="main", **options):
    return " ".join(
        task["label"][2:] for task in json.loads(rig("list", "--json", "--affected", ref, **options).stdout)
    )


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"README": "new"}, ""),
        ({"a/deep/new file": ""}, "a:t"),
        ({"b/notes.txt": ""}, ""),
        ({"b/y.py": None}, "b:t c:t"),
        ({"a/x.py": None, "b/x.py": "moved"}, "a:t b:t c:t"),
        ({"b/tasks.yaml": FILES["b/tasks.yaml"].replace("'true'", "'exit 0'", 1)}, "b:t c:t"),
        ({"b/tasks.yaml": FILES["b/tasks.yaml"].replace("aaaa", "bbbb")}, "b:u c:t"),
        ({"b/tasks.yaml": "# A comment.\n" + FILES["b/tasks.yaml"]}, ""),
        ({"docker/own/Dockerfile": "FROM other"}, "c:own"),
        (
            {
                "docker/images.lock": json.dumps(
                    {"schema": 1, "images": {"own": {"recipe": "", "published": {"p": PIN}}}}
                )
            },
            "c:own",
        ),
        ({"a/sub/tasks.yaml": "tasks: {t: {run: x, inputs: []}}"}, "a/sub:t"),
    ],
)
def test_a_change_affects_its_readers_and_their_dependents(rig, files, expected, committed):
    for name, content in files.items():
        (rig.root / name).unlink() if content is None else rig.write({name: content})
    if committed:
        rig.commit()
    assert affected(rig) == expected


def test_what_the_base_has_done_since_does_not_count_and_nothing_is_a_success(rig):
    rig.git("checkout", "-q", "main")
    rig.write({"a/x.py": "later"})
    rig.commit()
    rig.git("checkout", "-q", "work")
    result = rig("run", "//...", "--affected", "main")
    assert (result.summary["tasks"], "Nothing that was selected" in result.stderr) == ([], True)
    rig.write({"b/y.py": "edited"})
    assert rig("run", "//a/...", "//b/...", "--affected", "main").statuses == {"//b:t": "ran"}


def test_a_change_behind_a_link_counts(rig):
    (rig.root / "b/link.py").symlink_to("../README")
    (rig.root / "a/folder").symlink_to("../docker")
    base = rig.commit()
    rig.write({"README": "edited", "docker/notes": ""})
    assert affected(rig, base) == "a:t b:t c:t"


def test_a_submodule_counts_here_and_as_an_input(rig):
    rig.write(
        {"a/sub/kept.c": "", "a/sub/f.c": "1", "d/tasks.yaml": "tasks: {t: {run: 'true', inputs: [//a/sub/kept.c]}}"}
    )
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "one"]):
        rig.git("-C", "a/sub", *command)
    base = rig.commit()
    rig("run", "//a:t")
    assert affected(rig, base) == ""
    rig.write({"a/sub/f.c": "2"})
    assert (affected(rig, base), rig("run", "//a:t").statuses) == ("a:t", {"//a:t": "ran"})
    rig.git("-C", "a/sub", "commit", "-qam", "two")
    rig.commit()
    assert affected(rig, base) == "a:t"
    rig.git("clone", "-q", ".", str(rig.outside / "bare"))
    assert affected(rig, base, folder=rig.outside / "bare") == "a:t d:t", (
        "not checked out, so any of it may have changed"
    )


def test_a_workspace_in_a_subfolder_sees_only_its_own(rig):
    rig.write(
        {
            "w/registry.yaml": "version: 1",
            "w/a/tasks.yaml": "tasks: {t: {run: x}}",
            "w/b/tasks.yaml": "tasks: {t: {run: x}}",
        }
    )
    base = rig.commit()
    rig.write({"a/x.py": "edited", "w/b/new": ""})
    rig.commit()
    assert affected(rig, base, folder="w") == "b:t"


def test_without_a_base_it_is_everything_or_an_error_and_never_nothing(rig):
    rig.commit()
    assert affected(rig, "0" * 40) == ALL
    assert "Everything counts as affected" in rig("list", "--affected", "0" * 40).stderr
    for ref in ("mian", "", "--all"):
        assert "fetch it" in rig("list", f"--affected={ref}", status=2).stderr
    shallow = rig.outside / "shallow"
    rig.git("clone", "-q", "--depth=1", "--no-single-branch", f"file://{rig.root}", str(shallow))
    assert affected(rig, "origin/main", folder=shallow) == ALL
    assert "fetch-depth: 0" in rig("list", "--affected", "HEAD~1", folder=shallow, status=2).stderr


def test_a_base_whose_tasks_cannot_be_read_affects_everything(rig):
    rig.write({"a/tasks.yaml": "broken: ["})
    base = rig.commit()
    rig.write(FILES)
    assert affected(rig, base) == ALL


@pytest.mark.parametrize(
    ("task", "link", "change"),
    [
        ("inputs: [], tools: ['$CC'], env: {CC: ../data/f}", None, {"w/data/f": "2"}),
        ("inputs: ['inc/*']", ("w/p/inc", "../data"), {"w/p/inc": None}),
        ("inputs: ['//skipped']", ("w/skipped/f", "../data/f"), {"w/data/f": "2"}),
        ("inputs: [f]", ("w/p/f", "../../README"), {"README": "2"}),
        ("inputs: [], outputs: [made]", ("w/p/made", "../data/f"), {"w/data/f": "2"}),
        ("kind: build", None, {"w/p/sub/tasks.yaml": ""}),
    ],
)
def test_an_indirect_change_counts(rig, task, link, change):
    rig.write({"w/registry.yaml": "version: 1\nignore: [skipped]", "w/.gitignore": "made", "w/skipped/other": ""})
    rig.write({"w/p/tasks.yaml": f"tasks: {{t: {{run: x, {task}}}}}", "w/data/f": "1", "w/p/sub/f": ""})
    if link:
        (rig.root / link[0]).symlink_to(link[1])
    base = rig.commit()
    assert affected(rig, base, folder="w") == ""
    for name, content in change.items():
        (rig.root / name).unlink() if content is None else rig.write({name: content})
    assert affected(rig, base, folder="w") == "p:t"
