import os
from pathlib import Path

from crossrig.executors.kept_programs import kept_program

PROGRAM = {"__main__.py": b"import a.b", "a/b.py": b"print()"}


def test_a_program_keeps_its_folder_and_a_damaged_file_is_written_again(tmp_path):
    folder = Path(kept_program(tmp_path, PROGRAM))
    untouched = (folder / "__main__.py").stat().st_ino
    (folder / "a/b.py").write_bytes(b"")
    assert kept_program(tmp_path, PROGRAM) == str(folder)
    assert ((folder / "a/b.py").read_bytes(), (folder / "__main__.py").stat().st_ino) == (b"print()", untouched)


def test_another_version_has_another_folder_and_one_that_is_long_unused_is_removed(tmp_path):
    old, recent = (kept_program(tmp_path, PROGRAM | {"a/b.py": text}) for text in (b"1", b"2"))
    os.utime(old, (1e9, 1e9))
    kept_program(tmp_path, PROGRAM)
    assert (os.path.exists(old), os.path.exists(recent)) == (False, True)
