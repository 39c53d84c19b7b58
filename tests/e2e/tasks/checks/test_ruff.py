"""`uses: ruff`."""

import os
import sys

import pytest

UNUSED, UGLY = "import os\n", "x = ( 1 )\n"
LAX, STRICT = 'lint.select = ["E7"]\n', 'lint.select = ["F401"]\n'


@pytest.fixture(autouse=True)
def workspace(rig):
    rig.variables["PATH"] = f"{os.path.dirname(sys.executable)}:{rig.variables['PATH']}"
    rig.write({"lib/tasks.yaml": "tasks: {ruff: {uses: ruff, matrix: {command: [check, format]}}}", "lib/a.py": UNUSED})


def counts(rig, *more, status=0):
    tasks = rig("run", "//...", "--keep-going", *more, status=status).tasks
    return {
        label.partition("+")[2]: (task["tests"]["passed"], task["tests"]["failed"]) for label, task in tasks.items()
    }


def test_it_checks_the_files_that_ruff_would_and_changes_them_only_with_fix(rig):
    settings = 'fix = true\nextend-include = ["lib/script"]\nexclude = ["vendor"]\nformat.exclude = ["table.py"]\n'
    rig.write({"ruff.toml": STRICT + settings, "lib/script": UGLY, "lib/table.py": UGLY, "lib/vendor/v.py": UNUSED})
    assert counts(rig, status=1) == {"check": (2, 1), "format": (1, 1)}
    assert rig.read("lib/a.py") == UNUSED
    assert counts(rig, "--fix") == {"check": (3, 0), "format": (2, 0)}
    assert [rig.read(f"lib/{name}") for name in ("a.py", "script", "table.py")] == ["", "x = 1\n", UGLY]
    rig.write({"lib/broken.py": "def (\n"})
    assert counts(rig, "--fix", status=1) == {"check": (3, 1), "format": (2, 1)}


def test_what_a_config_file_extends_is_keyed_even_outside_the_workspace(rig):
    rig.write({"pyproject.toml": 'tool.ruff.extend = "style/base.toml"', f"{rig.outside}/last.toml": LAX})
    rig.write({"style/base.toml": 'extend = "../../outside/last.toml"'})
    rig("run", "//lib:ruff+check")
    rig.write({f"{rig.outside}/last.toml": STRICT})
    assert "lib/a.py:1:8: F401" in rig("run", "//lib:ruff+check", status=1).stdout


def test_what_a_subfolders_config_file_extends_must_be_an_input(rig):
    rig.write({"lib/sub/ruff.toml": 'extend = "../../base.toml"', "lib/sub/b.py": "", "base.toml": LAX})
    assert 'Add: data: ["//base.toml"]' in rig("run", "//lib:ruff+check", status=1).stdout


def test_the_users_own_settings_are_not_read(rig):
    rig.write({f"{rig.outside}/.config/ruff/ruff.toml": LAX})
    assert "F401" in rig("run", "//lib:ruff+check", status=1, variables={"HOME": str(rig.outside)}).stdout


def test_broken_settings_and_excluding_everything_are_failures(rig):
    for settings, expected in (("no-such-key = 1", "no-such-key"), ('exclude = ["lib"]', "ruff has no file to check")):
        rig.write({".ruff.toml": settings})
        assert expected in rig("run", "//lib:ruff+check", status=1).stdout
