"""Choosing a gcov, and finding the source of a copy."""

import hashlib
import subprocess

import pytest

from crossrig_tasks.coverage.programs.copies import Originals
from crossrig_tasks.coverage.programs.gcov import gcc_version, read_counters


@pytest.fixture
def notes(tmp_path, need):
    need("gcc", "gcov")
    (tmp_path / "a.c").write_text("int f(int a) { return a ? 1 : 2; }\n")
    subprocess.run(["gcc", "--coverage", "-c", "a.c"], cwd=tmp_path, check=True)
    return (tmp_path / "a.gcno").read_bytes()


def test_the_version_in_the_notes_is_the_compilers(notes):
    version = subprocess.check_output(["gcc", "-dumpfullversion"], text=True)
    assert gcc_version(notes) == tuple(map(int, version.split(".")[:2]))
    assert gcc_version(b"gcnoB41*" + bytes(12)) == (14, 1)  # From a big-endian machine.


def test_notes_of_another_gcc_name_the_gcov_that_they_need(notes):
    with pytest.raises(SystemExit, match=r"needs the gcov of GCC 99\.1, which is not on PATH"):
        read_counters(notes[:4] + b"*19J" + notes[8:], None, ())


def test_counters_of_another_compilation_are_refused(notes):
    with pytest.raises(ValueError, match="stamp mismatch"):
        read_counters(notes, b"adcg" + notes[4:8] + bytes(12), ())


def test_a_copy_has_its_sources_content_and_the_nearest_path(tmp_path, monkeypatch):
    monkeypatch.setenv("CROSSRIG_ROOT", str(tmp_path))
    files = {"a/x/same.h": "1", "a/y/same.h": "1", "b/y/same.h": "1", "b/z/same.h": "2"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    originals, one = Originals(files), hashlib.sha256(b"1").hexdigest()
    assert originals.find("a/out/include/y/same.h", one) == "a/y/same.h"
    assert originals.find("b/out/include/z/same.h", one) == "b/y/same.h"
    assert originals.find("a/out/include/y/same.h", hashlib.sha256(b"generated").hexdigest()) is None
