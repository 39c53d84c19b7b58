import pytest

from crossrig_tasks.init.project_dependencies import infer_dependencies

ZLIB = "project(zlib C)\nset_target_properties(zlib PROPERTIES OUTPUT_NAME z)\ninstall(TARGETS zlib)"


def inferred(rig, files):
    rig.write(files)
    return infer_dependencies(rig.root, sorted({name.partition("/")[0] for name in files}), [])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("CMakeLists.txt", "find_package(ZLIB REQUIRED)"),
        ("src/CMakeLists.txt", "pkg_check_modules(Z REQUIRED IMPORTED_TARGET zlib>=1.2)"),
        ("meson.build", "z = dependency('zlib', version: '>=1')"),
        ("configure.ac", "AC_CHECK_LIB([z], [deflate])"),
        ("configure.ac", "PKG_CHECK_MODULES([DEPS], [glib-2.0 zlib >= 1.2])"),
        ("Makefile", "LDLIBS = -lm -lz"),
    ],
)
def test_each_way_to_look_for_a_library_makes_a_dependency(rig, name, text):
    assert inferred(rig, {"compress/CMakeLists.txt": ZLIB, f"app/{name}": text}) == {"app": ["compress"]}


def test_a_library_is_known_by_its_package_files_whatever_their_prefix_and_version(rig):
    files = {"a/Makefile": "install:", "a/libpng16.pc.in": "", "app/CMakeLists.txt": "find_package(PNG)"}
    assert inferred(rig, files) == {"app": ["a"]}


@pytest.mark.parametrize(
    "files",
    [
        {"z/CMakeLists.txt": ZLIB, "app/CMakeLists.txt": "# find_package(ZLIB)"},
        {"z/CMakeLists.txt": "project(zlib)", "app/CMakeLists.txt": "find_package(ZLIB)"},
        {"z/CMakeLists.txt": ZLIB, "other/CMakeLists.txt": ZLIB, "app/CMakeLists.txt": "find_package(ZLIB)"},
        {"z/CMakeLists.txt": ZLIB, "z/examples/CMakeLists.txt": "find_package(ZLIB)"},
    ],
    ids=["a comment", "installs nothing", "two provide it", "itself"],
)
def test_nothing_is_inferred(rig, files):
    assert inferred(rig, files) == {}


def test_projects_that_look_for_each_other_form_no_cycle(rig):
    text = "project({})\nfind_package({})\ninstall(FILES a)"
    files = {
        "a/CMakeLists.txt": text.format("freetype", "harfbuzz"),
        "b/CMakeLists.txt": text.format("harfbuzz", "freetype"),
    }
    assert inferred(rig, files) == {"a": ["b"]}


def test_names_that_differ_only_in_their_number_are_told_apart(rig):
    files = {f"{name}/CMakeLists.txt": f"project({name})\ninstall(FILES a)" for name in ("codec1", "codec2")}
    assert inferred(rig, files | {"app/CMakeLists.txt": "find_package(Codec2)"}) == {"app": ["codec2"]}
