import json
import subprocess
import sys

import pytest
import yaml

from checkout import ROOT
from crossrig import machine

CMAKE = """
    cmake_minimum_required(VERSION 3.21)
    project(m C)
    enable_testing()
    add_subdirectory(src)
"""
REPOSITORY = {
    "native/CMakeLists.txt": CMAKE,
    "native/src/CMakeLists.txt": "project(inner C)\nadd_executable(m m.c)\nadd_test(NAME m COMMAND m)",
    "native/src/m.c": "int main(void) { return 0; }",
    "scripts é/tests/test_a.py": "def test_a(): pass",
    "third_party/zlib/CMakeLists.txt": CMAKE,
    "tests/examplefiles/cmake/CMakeLists.txt": CMAKE,
    "old-build/CMakeCache.txt": "",
    "old-build/_deps/x/CMakeLists.txt": CMAKE,
    "ignored/test_b.py": "",
    ".gitignore": "ignored/\n",
}


@pytest.fixture(autouse=True)
def no_workspace_yet(rig):
    (rig.root / "registry.yaml").unlink()


def labels(rig):
    return [task["label"] for task in json.loads(rig("list", "--json").stdout)]


def files(rig):
    return {path: path.read_bytes() for path in rig.root.rglob("*") if path.is_file() and ".crossrig" not in path.parts}


def test_an_empty_folder_gets_a_task_that_is_then_cached(rig):
    assert "Next: crossrig run //..." in rig("init").stdout
    assert [rig("run", "//...").statuses["//:hello"] for _ in range(2)] == ["ran", "cached"]


def test_a_repositorys_own_projects_are_found_and_run(rig, need):
    need("cmake", "cc")
    rig.write(REPOSITORY)
    assert "Add to it:\n  crossrig-out/\n" in rig("init").stdout
    assert labels(rig) == ["//native:cmake", "//native:cmake-test", "//scripts é:pytest"]
    rig.write({".gitignore": "ignored/\ncrossrig-out/\n__pycache__/\n"})
    rig.commit()
    session = "test-x86" if machine.architecture() == "x86_64" else "test-arm64"
    subprocess.run([sys.executable, "-m", "nox", "-s", session], cwd=rig.root, env=rig.variables, check=True)
    assert rig("run", "//...").having("cached") == set(labels(rig))
    assert rig.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "names",
    [
        "lib/__init__.py lib/sub/__init__.py lib/sub/tests/test_a.py",
        "conftest.py tools/tests/test_a.py",
        "tests/test_a.py tools/tests/test_b.py",
    ],
)
def test_tests_with_no_project_get_one_task_above_what_they_import(rig, names):
    rig.write(dict.fromkeys(names.split(), ""))
    rig("init")
    assert labels(rig) == ["//:pytest"]


def test_a_test_extra_is_installed_and_a_project_that_is_not_is_pointed_out(rig):
    project = '[project]\nname = "a"\nversion = "1"\noptional-dependencies = {test = ["pytest"], docs = []}'
    rig.write({"a/pyproject.toml": project, "a/src/a.py": "", "b/setup.py": "", "a/test_a.py": "", "b/test_b.py": ""})
    said = rig("init").stdout
    assert "  pytest: {uses: pytest, extras: [test], incremental: true}\n" in rig.read("a/tasks.yaml")
    assert "no [build-system]" in said and "only pytest is installed" in said
    assert labels(rig) == ["//a:pytest", "//b:pytest"]


def test_another_tools_tasks_file_is_named_with_the_remedy(rig):
    rig.write({"roles/web/tasks.yaml": "- name: install"})
    said = rig("init", status=2).stderr
    assert said.startswith("roles/web/tasks.yaml:1") and '"ignore"' in said


def test_a_bazel_workspace_is_one_task(rig):
    rig.write({"b/WORKSPACE": "", "b/BUILD": "", "b/inner/WORKSPACE": ""})
    rig("init")
    assert labels(rig) == ["//b:bazel", "//b:bazel-test"]


def test_nothing_is_overwritten_and_a_second_time_adds_nothing(rig):
    own = {"noxfile.py": "import nox\n", "registry.yaml": "version: 1\n", "native/tasks.yaml": "tasks: {a: {run: x}}"}
    rig.write(REPOSITORY | own | {".github/workflows/crossrig.yml": "mine"})
    before = files(rig)
    said = rig("init", "--with", "ci", "--with", "models", folder="native/src").stdout
    assert "  from crossrig.sessions import register_sessions\n  register_sessions()\n" in said
    assert "To add to it:\n  cmake: {uses: cmake, incremental: true, portable: true}\n" in said
    assert "microsoft/resnet-50" in said
    after = files(rig)
    assert after.items() >= before.items() and after.keys() - before.keys() == {rig.root / "scripts é/tasks.yaml"}
    assert "Wrote" not in rig("init").stdout and files(rig) == after


def test_a_project_that_cannot_run_yet_is_a_comment_that_says_why(rig, wheel):
    project = '[project]\nname = "p"\nversion = "1"\ndependencies = ["absent"]'
    rig.write(REPOSITORY | {"native/pyproject.toml": project, "native/tests/test_p.py": ""})
    said = rig("init").stdout
    assert '"pytest" is commented out' in said and "Next: mend" in said
    assert "uv could not write its requirements.lock" in said and not (rig.root / "native/requirements.lock").exists()
    assert "Run `uv lock`" in rig.read("native/tasks.yaml") and "  # pytest: {uses" in rig.read("native/tasks.yaml")
    assert labels(rig) == ["//native:cmake", "//native:cmake-test", "//scripts é:pytest"]


def test_the_models_are_those_of_the_main_job(rig):
    rig("init", "--with", "models")
    theirs = yaml.safe_load(rig.read("registry.yaml"))
    ours = yaml.safe_load((ROOT / "registry.yaml").read_bytes())
    assert theirs["models"] == {name: ours["models"][name] | {"batches": [1]} for name in ("resnet50", "minilm")}
    assert theirs["compile_configs"]["tuned"] == ours["compile_configs"]["tuned"]
    assert "//models:minilm-b1+tuned@x86" in labels(rig)


def test_actionlint_accepts_the_workflow(rig, need):
    need("actionlint", "shellcheck")
    rig("init", "--with", "ci")
    subprocess.run(["actionlint", ".github/workflows/crossrig.yml"], cwd=rig.root, check=True)


PROJECT = '[project]\nname = "p"\nversion = "1"\n'
SCRIPT = "import setuptools\nsetuptools.setup(name='p', version='1', py_modules=[], %s)"


@pytest.mark.parametrize(
    "described",
    [
        {"pyproject.toml": PROJECT + 'dependencies = ["crtool"]'},
        {"pyproject.toml": PROJECT + '[dependency-groups]\ntests = ["crtool"]'},
        {"pyproject.toml": PROJECT, "requirements/tests.txt": "crtool"},
        {"pyproject.toml": PROJECT, "requirements.txt": "crtool"},
        {"setup.py": SCRIPT % "extras_require={'test': ['crtool']}"},
    ],
)
def test_a_project_with_no_lock_is_given_one(rig, wheel, described):
    wheel("crtool", 1)
    for name in ("UV_OFFLINE", "UV_CACHE_DIR"):
        del rig.variables[name]
    vendored = f"crtool @ {(rig.outside / 'crtool-1-py3-none-any.whl').as_uri()}"  # So that no index is asked for it.
    rig.write({name: text.replace("crtool", vendored) for name, text in described.items()})
    rig.write({"test_it.py": "import crtool\ndef test_it(): pass"})
    said = rig("init").stdout
    assert "Wrote  requirements.lock" in said and "--hash=sha256:" in rig.read("requirements.lock")
    assert rig("run", "//...").tasks["//:pytest"]["tests"]["passed"] == 1


def test_a_lock_is_never_replaced_and_a_sibling_is_not_sought_in_the_index(rig, wheel):
    pinned = wheel("crtool", 1)
    rig.write(
        {
            "a/pyproject.toml": PROJECT + 'dependencies = ["crtool"]',
            "a/test_a.py": "",
            "b/pyproject.toml": '[project]\nname = "crtool"\nversion = "1"',
            "c/pyproject.toml": '[project]\nname = "c"\nversion = "1"',
            "c/requirements.lock": pinned,
            "c/requirements-test.txt": "crtool",
            "c/test_c.py": "",
        }
    )
    rig("init")
    assert not (rig.root / "a/requirements.lock").exists() and rig.read("c/requirements.lock") == pinned


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["asan", "dev"], "  cmake: {uses: cmake, preset: dev, incremental: true, portable: true}\n"),
        (["asan"], "one of: asan.\n  cmake: {uses: cmake, incremental: true, portable: true}\n"),
    ],
)
def test_a_usual_preset_is_chosen_if_it_suits_this_machine(rig, need, names, expected):
    need("cmake")
    presets = [{"name": "default", "condition": False}, *({"name": name} for name in names)]
    rig.write({"CMakeLists.txt": CMAKE, "CMakePresets.json": json.dumps({"version": 3, "configurePresets": presets})})
    rig("init")
    assert rig.read("tasks.yaml").endswith(expected)


@pytest.mark.parametrize("enabling", ["include(own.cmake)", "if(BUILD_TESTING)\nenable_testing()\nendif()"])
def test_tests_that_a_module_or_an_option_enables_are_run_and_not_by_bazel_too(rig, need, enabling):
    need("cmake", "cc")
    rig.write(
        {
            "CMakeLists.txt": CMAKE.replace("enable_testing()", enabling),
            "WORKSPACE": "",
            "own.cmake": "enable_testing()",
            "src/CMakeLists.txt": "add_test(NAME t COMMAND true)",
        }
    )
    rig("init")
    assert labels(rig) == ["//:cmake", "//:cmake-test"]
    assert "  # bazel: {uses: bazel, portable: true}\n" in rig.read("tasks.yaml")
    assert rig("run", "//...").tasks["//:cmake-test"]["tests"]["passed"] == 1


def test_a_project_depends_on_one_that_it_looks_for_even_if_that_was_adopted_earlier(rig):
    rig.write({"zlib/CMakeLists.txt": "project(zlib)\ninstall(FILES z.h TYPE INCLUDE)"})
    rig("init")
    rig.write(
        {
            "png/CMakeLists.txt": "project(libpng)\nfind_package(ZLIB)\ninstall(FILES p.h TYPE INCLUDE)",
            "app/CMakeLists.txt": "project(app)\nfind_package(PNG)",
        }
    )
    assert 'Add "install: true" to //zlib:cmake' in rig("init").stdout
    written = {name: yaml.safe_load(rig.read(f"{name}/tasks.yaml"))["tasks"]["cmake"] for name in ("png", "app")}
    usual = {"uses": "cmake", "incremental": True, "portable": True}
    assert written == {
        "png": {**usual, "install": True, "deps": ["//zlib:cmake"]},
        "app": {**usual, "deps": ["//png:cmake"]},
    }


def test_a_configured_check_is_a_comment_that_works_once_its_marks_are_removed(rig):
    rig.write({"CMakeLists.txt": "project(a)", "a.c": "", ".clang-format": "BasedOnStyle: LLVM"})
    rig("init")
    assert labels(rig) == ["//:cmake"]
    rig.write({"tasks.yaml": rig.read("tasks.yaml").replace("# format:", "format:")})
    assert labels(rig) == ["//:cmake", "//:format"]


def test_each_native_build_tool_is_found_and_a_makefile_of_chores_is_not(rig):
    rig.write(
        {
            "Makefile": "all:",
            "docs/Makefile": "html:",
            "plain/Makefile": "all:",
            "plain/src/a.c": "",
            "auto/configure.ac": "AC_INIT([auto], [1])",
            "auto/contrib/CMakeLists.txt": "project(contrib)",
            "both/meson.build": "project('both', 'c')",
            "both/configure.ac": "",
            "both/test/lit.cfg.py": "",
            "crate/Cargo.toml": '[package]\nname = "crate"\nversion = "1.0.0"',
            "crate/fuzz/Cargo.toml": "",
        }
    )
    rig("init")
    found = [label for label in labels(rig) if not label.endswith("-test")]
    assert found == ["//auto:make", "//both:lit", "//both:meson", "//crate:cargo", "//plain:make"]
