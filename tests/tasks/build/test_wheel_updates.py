import zipfile

import pytest

from crossrig_tasks.build.python.programs.wheel_updates import update_modules

FILES = {"p/a.py": "a", "p/b.py": "b", "p/c.so": "c", "p-1.data/scripts/d.py": "d", "p-1.dist-info/METADATA": "m"}
RECORD = "p-1.dist-info/RECORD"


def update(folder, changes):
    """Whether it was done, and the files that are then installed."""
    for name, files in (("before", FILES), ("after", FILES | changes)):
        with zipfile.ZipFile(folder / name, "w") as wheel:
            for path, text in (files | {RECORD: "".join(f"{path},{text}\n" for path, text in files.items())}).items():
                wheel.writestr(path, text)
    site = folder / "lib/python3/site-packages"
    with zipfile.ZipFile(folder / "before") as wheel:
        wheel.extractall(site, [name for name in wheel.namelist() if ".data" not in name])
    (site / "p/__pycache__").mkdir()
    for stem in "ab":
        (site / f"p/__pycache__/{stem}.cpython-311.pyc").touch()
    is_done = update_modules(folder, folder / "before", folder / "after")
    return is_done, {path.name: path.read_text() for path in site.rglob("*") if path.is_file()}


def test_only_the_edited_module_loses_its_bytecode(tmp_path):
    is_done, files = update(tmp_path, {"p/a.py": "new"})
    assert is_done and files["a.py"] == "new" and files["RECORD"].startswith("p/a.py,new\np/b.py,b\n")
    assert [name for name in files if name.endswith(".pyc")] == ["b.cpython-311.pyc"]


@pytest.mark.parametrize("other", ["p/new.py", *list(FILES)[2:]])
def test_any_other_change_is_left_to_the_installer(tmp_path, other):
    is_done, files = update(tmp_path, {"p/a.py": "new", other: "new"})
    assert not is_done and files["a.py"] == "a"
