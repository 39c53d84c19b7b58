import subprocess
import sys

import pytest

from crossrig_tasks.build.cmake.programs.embedded_paths import holds_path

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs a compiler that writes ELF")


@pytest.mark.parametrize("flags", [["-shared"], ["-c"]])
@pytest.mark.parametrize(("value", "expected"), [('""', False), ("__FILE__", True)])
def test_a_path_counts_unless_only_a_debugger_reads_it(tmp_path, need, flags, value, expected):
    need("cc")
    (tmp_path / "a.c").write_text(f"const char name[] = {value};")
    subprocess.run(["cc", "-g", *flags, tmp_path / "a.c", "-o", built := tmp_path / "a"], check=True)
    content = built.read_bytes()
    assert bytes(tmp_path) in content
    assert holds_path(built, str(tmp_path)) == expected
    for damaged in (content[:-70], content[:5] + bytes(tmp_path), content + bytes(tmp_path)):
        built.write_bytes(damaged)
        assert holds_path(built, str(tmp_path))


@pytest.mark.parametrize(
    ("tags", "overridden", "expected"), [("enable", "ab", False), ("enable", "a", True), ("disable", "ab", True)]
)
def test_a_folder_of_libraries_counts_unless_the_loaders_variable_comes_before_it(
    tmp_path, need, tags, overridden, expected
):
    need("cc")
    flags = f"-Wl,--{tags}-new-dtags,-rpath,/old/a:/usr/lib:/old/b"
    subprocess.run(["cc", "-shared", "-xc", "/dev/null", flags, "-o", built := tmp_path / "a"], check=True)
    assert holds_path(built, "/old/", [f"/old/{name}" for name in overridden]) == expected
