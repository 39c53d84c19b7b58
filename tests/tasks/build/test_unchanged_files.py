import os

import pytest

from crossrig_tasks.program_api.unchanged_files import keeping_unchanged_files


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).symlink_to(text[1:]) if text[0] == ">" else (folder / name).write_text(text)


def read(folder):
    paths = {str(path.relative_to(folder)): path for path in folder.rglob("*")}
    return {
        name: f">{os.readlink(path)}" if path.is_symlink() else path.read_text()
        for name, path in paths.items()
        if path.is_symlink() or path.is_file()
    }


def test_the_folder_is_as_it_was_last_written_and_the_same_files_are_untouched(tmp_path):
    old = {"a/same": "1", "a/other": "1", "gone/b": "1", "was/folder": "1", "file": "1", "link": ">a", "run": "1"}
    new = {"a/same": "1", "a/other": "2", "come/b": "1", "was": "1", "file/c": "1", "link": ">was", "run": "1"}
    write(folder := tmp_path / "install", old)
    before = (folder / "a/same").stat()
    with keeping_unchanged_files(folder):
        assert not folder.exists()
        write(folder, new)
        (folder / "run").chmod(0o755)
    after = (folder / "a/same").stat()
    assert (read(folder), os.listdir(tmp_path), os.access(folder / "run", os.X_OK)) == (new, ["install"], True)
    assert (after.st_ino, after.st_ctime_ns) == (before.st_ino, before.st_ctime_ns)


def test_after_a_failure_no_old_file_is_left(tmp_path):
    write(tmp_path / "install", {"a": "1"})
    with pytest.raises(SystemExit), keeping_unchanged_files(tmp_path / "install"):
        raise SystemExit(1)
    assert os.listdir(tmp_path) == []
