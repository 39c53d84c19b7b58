import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossrig.files import index as index_module
from crossrig.files.index import FileIndex
from crossrig.model.content import contents_of, digest_in, is_executable

NAMES = ("a", "b", "sub/a")


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


@pytest.fixture
def reads(monkeypatch):
    """The names of the files that are hashed. Any file counts as old enough to be remembered."""
    names, hash_file = [], index_module.hash_file
    monkeypatch.setattr(index_module, "is_settled", lambda status: True)
    monkeypatch.setattr(index_module, "hash_file", lambda path, size: names.append(Path(path).name) or hash_file(path))
    return names


def after_a_tick(folder):
    """Return once the file system's clock has moved on, so that the next change gets another stamp."""
    (clock := folder / "clock").touch()
    before = clock.stat().st_ctime_ns
    while clock.stat().st_ctime_ns == before:
        clock.touch()


def test_an_unchanged_file_is_read_once_over_many_runs(tmp_path, reads):
    (tmp_path / "a").write_text("one")
    for _ in range(3):
        index = FileIndex(tmp_path, tmp_path / "index")
        assert contents_of(index.states(["a", "absent"])) == {"a": digest("one")}
        index.save()
    assert reads == ["a"]


def test_an_edit_that_keeps_the_size_and_the_modification_time_shows(tmp_path, reads):
    (path := tmp_path / "a").write_text("one")
    index, before = FileIndex(tmp_path, None), path.stat()
    index.state("a")
    after_a_tick(tmp_path)
    path.write_text("two")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert index.state("a")[1] == digest("two")


def test_a_file_that_has_only_just_changed_is_not_remembered(tmp_path, monkeypatch):
    (path := tmp_path / "a").write_text("one")
    monkeypatch.setattr(time, "time_ns", lambda: path.stat().st_ctime_ns + 1)
    index = FileIndex(tmp_path, None)
    assert index.state("a") and not index.remembered("a")


def test_a_link_counts_with_the_file_that_it_leads_to(tmp_path):
    (tmp_path / "link").symlink_to("a")
    index = FileIndex(tmp_path, None)
    assert digest_in(index.state("link")[1]) is None
    (tmp_path / "a").write_text("one")
    assert digest_in(index.state("link")[1]) == digest("one")


@pytest.mark.parametrize("keep", [0, 5, -5])
def test_an_index_that_is_cut_short_is_only_forgotten(tmp_path, reads, keep):
    (tmp_path / "a").write_text("one")
    index = FileIndex(tmp_path, state_file := tmp_path / "index")
    index.state("a")
    index.save()
    state_file.write_bytes(state_file.read_bytes()[:keep])
    assert FileIndex(tmp_path, state_file).state("a")[1] == digest("one") and reads == ["a", "a"]


names = st.sampled_from(NAMES)
edits = st.one_of(
    st.tuples(st.just("write"), names, st.sampled_from(["one", "two", "three"])),
    st.tuples(st.just("rename"), names, names),
    st.tuples(st.sampled_from(["remove", "chmod", "new run", "remove folder"]), names, st.none()),
)


def apply(root, action, name, argument):
    (path := root / name).parent.mkdir(exist_ok=True)
    if action == "write":
        path.write_text(argument)
        os.utime(path, ns=(0, 0))
    elif action == "remove folder":
        shutil.rmtree(root / "sub", ignore_errors=True)
    elif path.exists() and action == "rename":
        (root / argument).parent.mkdir(exist_ok=True)
        path.rename(root / argument)
    elif path.exists() and action == "chmod":
        path.chmod(path.stat().st_mode ^ 0o100)
    elif action == "remove":
        path.unlink(missing_ok=True)


@settings(max_examples=60)
@given(history=st.lists(edits, max_size=10))
def test_after_any_edits_the_index_agrees_with_the_disk(history):
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr(index_module, "is_settled", lambda status: True)
        (root := Path(folder, "root")).mkdir()
        index = FileIndex(root, state_file := Path(folder, "index"))
        for edit in history:
            after_a_tick(root.parent)
            apply(root, *edit)
            if edit[0] == "new run":
                index.save()
                index = FileIndex(root, state_file)
            files = {name: root / name for name in NAMES if (root / name).exists()}
            on_disk = {
                name: (digest(path.read_text()), bool(path.stat().st_mode & 0o100)) for name, path in files.items()
            }
            found = contents_of(index.states(NAMES))
            assert {name: (digest_in(content), is_executable(content)) for name, content in found.items()} == on_disk
            assert {*index.listing("")[0], *(f"sub/{name}" for name in index.listing("sub")[0])} == files.keys()


def test_a_child_process_hashes_a_new_checkout_and_a_later_edit_still_shows(tmp_path):
    for number in range(1000):
        (tmp_path / str(number)).write_text(str(number))
    script = """if True:
        import pathlib, time
        from crossrig.files.background_hashing import hashing_in_background
        from crossrig.files.index import FileIndex
        index = FileIndex(pathlib.Path.cwd(), None)
        for _ in range(200):
            with hashing_in_background(index, ["absent", *map(str, range(1000))]):
                time.sleep(0.05)
            if index.remembered("0"):
                break
        before = index.remembered("0")[1]
        pathlib.Path("0").write_text("1")
        print(before, index.state("0")[1])
    """
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.split() == [hashlib.sha256(text).hexdigest() for text in (b"0", b"1")]
