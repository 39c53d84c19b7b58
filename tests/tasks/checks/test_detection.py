import pytest

from crossrig_tasks.checks.detection import configured_checks


@pytest.mark.parametrize(
    ("config", "content", "files", "build", "expected"),
    [
        (".clang-format", "", ["a.h"], None, ["format"]),
        ("lib/_clang-format", "", ["a.c"], None, ["format"]),
        ("other/.clang-format", "", ["a.c"], None, []),
        (".clang-format", "", ["a.py"], None, []),
        (".clang-tidy", "", ["a.c"], ":build", ["tidy"]),
        (".clang-tidy", "", ["a.c"], None, []),
        ("ruff.toml", "", ["a.py"], None, ["ruff"]),
        ("pyproject.toml", "[tool.ruff.format]", ["a.py"], None, ["ruff", "ruff-format"]),
        ("pyproject.toml", "[tool.black]", ["a.py"], None, []),
        ("pyproject.toml", "not toml", ["a.py"], None, []),
    ],
)
def test_a_check_needs_its_config_file_and_something_to_check(rig, config, content, files, build, expected):
    rig.write({config: content})
    assert list(configured_checks(rig.root, "lib", files, build)) == expected


def test_the_newest_versioned_program_is_named_only_if_the_plain_one_is_missing(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    for name in (".clang-format", "clang-format-9", "clang-format-19", "clang-format-diff-20"):
        (tmp_path / name).touch(0o755)
    assert configured_checks(tmp_path, "", ["a.c"]) == {
        "format": {"uses": "clang-format", "program": "clang-format-19"}
    }
    (tmp_path / "clang-format").touch(0o755)
    assert configured_checks(tmp_path, "", ["a.c"]) == {"format": {"uses": "clang-format"}}
