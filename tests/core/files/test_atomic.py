import pytest

from crossrig.files.atomic import write_atomically


@pytest.mark.parametrize("name", ["folder", "n" * 250], ids=["renaming", "opening"])
def test_a_failed_write_names_only_the_file_that_was_asked_for(tmp_path, name):
    (tmp_path / "folder").mkdir()
    with pytest.raises(OSError) as caught:
        write_atomically(tmp_path / name, b"")
    assert str(caught.value).endswith(f": '{tmp_path / name}'")
