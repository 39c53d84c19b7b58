import os
from pathlib import Path

import pytest

from crossrig.files.limited_read import read_at_most


@pytest.mark.parametrize(("limit", "expected"), [(4, None), (5, b"12345")])
def test_a_file_and_a_pipe_have_the_same_limit(tmp_path, limit, expected):
    (tmp_path / "file").write_bytes(b"12345")
    reading, writing = os.pipe()
    with open(reading, "rb"):
        with open(writing, "wb") as stream:
            stream.write(b"12345")
        assert read_at_most(Path(f"/dev/fd/{reading}"), limit) == expected
    assert read_at_most(tmp_path / "file", limit) == expected


@pytest.mark.parametrize("command", [("results", "show"), ("repro",)])
def test_results_past_their_limit_are_refused(rig, command):
    rig.write({"large.json": "{}"})
    os.truncate(rig.root / "large.json", 200_000_001)
    assert "large.json is larger than the limit of 200 MB" in rig(*command, "large.json", status=2).stderr
