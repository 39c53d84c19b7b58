import os
import shutil

import pytest

from crossrig.cache.outputs import OutputFiles
from crossrig.files.index import FileIndex

MAKE = {
    "nothing": lambda path: None,
    "file": lambda path: path.write_text("x"),
    "link": lambda path: path.symlink_to("nowhere"),
    "folder": lambda path: path.mkdir(),
}


@pytest.mark.parametrize(
    ("before", "after"), [("link", "nothing"), ("link", "file"), ("file", "nothing"), ("file", "folder")]
)
def test_a_scan_outlasts_another_run_that_replaces_an_output(tmp_path, monkeypatch, before, after):
    out, lstat = tmp_path / "out", os.lstat
    out.mkdir()
    MAKE[before](out / "replaced")
    (tmp_path / "kept").mkdir()

    def look_and_then_replace(path):
        status = lstat(path)
        if str(path).endswith("replaced"):
            monkeypatch.undo()
            shutil.rmtree(out)
            out.mkdir()
            MAKE[after](out / "replaced")
        return status

    monkeypatch.setattr(os, "lstat", look_and_then_replace)
    files = OutputFiles(FileIndex(tmp_path, None), "", ("out", "kept"))
    assert list(files.scan()) == ["kept"]
