"""A project and its presets mean what they mean by hand, with the oldest CMake, the system's and a current one."""

import functools
import hashlib
import http.server
import json
import subprocess
import sys
import tarfile
import threading
import xml.etree.ElementTree as ET

import pytest
from uv import find_uv_bin

HEAD = "cmake_minimum_required(VERSION 3.21)\nproject(p NONE)\nenable_testing()\n"


@pytest.fixture(scope="session", params=["3.21.4", "system", "4.5.2"])
def cmake_folder(request, tmp_path_factory):
    if request.param == "system":
        return ""
    folder = tmp_path_factory.mktemp("cmake")
    install = ["pip", "install", "--quiet", f"--python={sys.executable}", f"--target={folder}"]
    subprocess.run([find_uv_bin(), *install, f"cmake=={request.param}"], check=True)
    return f"{next(folder.glob('cmake/data/**/bin/ctest')).parent}:"


@pytest.fixture(autouse=True)
def cmake(rig, need, cmake_folder):
    need("cmake", "ninja")
    rig.variables["PATH"] = cmake_folder + rig.variables["PATH"]
    rig.write({"p/tasks.yaml": "tasks: {c: {uses: cmake, preset: dev, install: true}}"})


def write_presets(rig, configure, **sections):
    presets = [{"name": "dev", "binaryDir": "elsewhere", "generator": "Ninja", **configure}]
    rig.write({"p/CMakePresets.json": json.dumps({"version": 3, "configurePresets": presets, **sections})})


def cases_run(rig):
    return sorted(case.get("name") for case in ET.parse(rig.root / "build/results/junit.xml").iter("testcase"))


@pytest.mark.parametrize(
    ("variables", "sections", "expected"),
    [
        ({}, {}, "Debug"),
        ({"CMAKE_DEFAULT_BUILD_TYPE": "RelWithDebInfo"}, {}, "RelWithDebInfo"),
        ({}, {"buildPresets": [{"name": "b", "configurePreset": "dev", "configuration": "Release"}]}, "Release"),
    ],
)
def test_one_configuration_of_several_is_built_tested_and_installed(rig, variables, sections, expected):
    lists = """
add_custom_target(t ALL COMMAND touch $<CONFIG>.txt)
add_test(NAME t COMMAND test -f $<CONFIG>.txt)
install(FILES ${CMAKE_BINARY_DIR}/$<CONFIG>.txt DESTINATION .)
"""
    rig.write({"p/CMakeLists.txt": HEAD + lists})
    write_presets(rig, {"generator": "Ninja Multi-Config", "cacheVariables": variables}, **sections)
    assert rig("run", "//...").tasks["//p:c-test"]["tests"]["passed"] == 1
    assert [path.stem for path in rig.root.glob("p/crossrig-out/c/install/*")] == [expected]


def test_only_the_projects_own_warnings_are_errors(rig):
    """The policy CMP0126 warns of this only when CMake is tracing."""
    lists = 'cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\nset(A 1)\nset(A 2 CACHE STRING "")\n'
    write_presets(rig, {"errors": {"dev": True}})
    for more, status in (("", 0), ('message(AUTHOR_WARNING "mind")', 1)):
        rig.write({"p/CMakeLists.txt": lists + more})
        rig("run", "//p:c", status=status)


def test_build_and_test_presets_give_their_environments_and_filters(rig):
    lists = """
add_custom_target(t ALL COMMAND sh -c "test $A = a" VERBATIM)
foreach(name quick slow other)
  add_test(NAME ${name} COMMAND sh -c [[test "$B" = a-p]])
endforeach()
set_tests_properties(slow PROPERTIES LABELS long)
"""
    rig.write({"p/CMakeLists.txt": HEAD + lists})
    base = {"name": "base", "hidden": True, "configurePreset": "dev", "filter": {"exclude": {"label": "long"}}}
    own = {"environment": {"B": "$env{A}-${sourceDirName}"}, "filter": {"include": {"name": "quick|slow"}}}
    write_presets(
        rig,
        {"environment": {"A": "a"}},
        buildPresets=[{"name": "dev", "configurePreset": "dev"}],
        testPresets=[base, {"name": "dev", "inherits": "base", **own}],
    )
    rig("run", "//...")
    for command in ("cmake", "cmake --build"):
        subprocess.run([*command.split(), "--preset=dev"], cwd=rig.root / "p", env=rig.variables, check=True)
    by_hand = ["ctest", "--preset=dev", "--show-only=json-v1"]
    listed = json.loads(subprocess.check_output(by_hand, cwd=rig.root / "p", env=rig.variables))["tests"]
    assert cases_run(rig) == [test["name"] for test in listed] == ["quick"]


def test_a_test_of_any_name_runs_on_its_device_with_its_arguments_and_its_shared_library(rig, need):
    need("aarch64-linux-gnu-gcc", "qemu-aarch64")
    lists = """
enable_language(C)
add_library(value SHARED value.c)
add_executable(main main.c)
target_link_libraries(main $<BUILD_INTERFACE:value>)
add_test(NAME "two words" COMMAND $<TARGET_FILE:main> "" "a;b" [[${c}"]])
add_test(NAME by_target COMMAND main "" "a;b" [[${c}"]])
file(WRITE ${CMAKE_BINARY_DIR}/found.cmake "add_test([=[found (1)]=] ./main [[]] [[a;b]] [[\\${c}\\"]])")
set_property(DIRECTORY PROPERTY TEST_INCLUDE_FILES ${CMAKE_BINARY_DIR}/found.cmake)
"""
    main = """
        #include <string.h>
        int value(void);
        int main(int n, char **v) {
          return n != 4 || *v[1] || strcmp(v[2], "a;b") || strcmp(v[3], "${c}\\"") || value();
        }
    """
    rig.variables["ANDROID_NDK_HOME"] = ""
    rig.write({"p/CMakeLists.txt": HEAD + lists, "p/main.c": main, "p/value.c": "int value(void) { return 0; }"})
    rig.write({"p/tasks.yaml": "tasks: {c: {uses: cmake, targets: [android]}}"})
    result = rig("run", "//p:c-test", "--device", "qemu-aarch64", "--no-skip")
    assert result.tasks["//p:c-test+qemu-aarch64@android"]["tests"]["passed"] == 3
    assert "runs on this machine" not in result.stdout


@pytest.fixture
def archives(rig):
    """A server of the files in `rig.outside`, and the paths that it has been asked for."""
    asked = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    with http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=rig.outside)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def test_a_pinned_archive_is_downloaded_once_for_all_trees_and_never_stands_for_another(rig, archives):
    address, asked = archives

    def publish(content):
        pins = []
        for name in ("fetched", "external"):
            with tarfile.open(archive := rig.outside / f"{name}.tar", "w") as packed:
                (rig.outside / "file").write_text(f"{name} {content}")
                packed.add(rig.outside / "file", "top/file")
            pins.append(f"URL {address}/{name}.tar URL_HASH SHA256={hashlib.sha256(archive.read_bytes()).hexdigest()}")
        return f"""
cmake_minimum_required(VERSION 3.21...4.0)
project(p NONE)
include(FetchContent)
include(ExternalProject)
FetchContent_Declare(f {pins[0]})
FetchContent_MakeAvailable(f)
ExternalProject_Add(e {pins[1]} SOURCE_DIR e CONFIGURE_COMMAND "" BUILD_COMMAND "" INSTALL_COMMAND "")
"""

    def build(package, lists):
        rig.write({f"{package}/CMakeLists.txt": lists, f"{package}/tasks.yaml": "tasks: {c: {uses: cmake}}"})
        asked.clear()
        rig("run", f"//{package}:c")
        return len(asked), [rig.read(f"{package}/crossrig-out/c/{name}/file") for name in ("_deps/f-src", "e")]

    old = publish("old")
    assert build("p", old) == (2, ["fetched old", "external old"])
    assert build("q", old) == (0, ["fetched old", "external old"])
    assert build("p", new := publish("new")) == (2, ["fetched new", "external new"])
    for stored in rig.cache.glob("shared/*/sha256-*[0-9a-f]"):
        stored.write_text("damaged")
    assert build("r", new) == (2, ["fetched new", "external new"])
    assert build("s", new)[0] == 0


def test_only_the_tests_that_an_edit_reaches_run_again(rig):
    tests = "".join(f"add_test(NAME {name} COMMAND cat ${{CMAKE_SOURCE_DIR}}/{name})\n" for name in "abcd")
    tests += (
        "set_tests_properties(a PROPERTIES FIXTURES_SETUP f)\nset_tests_properties(d PROPERTIES FIXTURES_REQUIRED f)"
    )
    rig.write({f"p/{name}": "" for name in "abcd"} | {"p/CMakeLists.txt": HEAD + tests})
    rig.write({"p/tasks.yaml": "tasks: {c: {uses: cmake, incremental: true}}"})
    rig("run", "//...")
    rig.write({"p/d": "edited"})
    assert "4 passed (2 of them cached)" in rig("run", "//...").stdout
