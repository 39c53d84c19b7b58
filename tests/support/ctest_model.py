"""A CMake project whose tests print all that reaches them, and random edits to it.

Each test follows a script of its own, so an edit can also change which files it touches. It fails on some of what it
finds. Since what it prints is compared too, a stale result shows even where the verdict is the same.
"""

import random
import shutil
import subprocess
import xml.etree.ElementTree as ET

LISTS = """\
cmake_minimum_required(VERSION 3.21)
project(p C)
enable_testing()
add_library(script STATIC script.c)
add_library(shared SHARED shared.c)
add_library(plugin MODULE plugin.c)
add_executable(helper helper.c)
foreach(name a b c)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} script ${CMAKE_DL_LIBS})
endforeach()
target_link_libraries(a shared)
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/work)
"""
SCRIPT = r"""
#include <dirent.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int number_in(FILE *file) {
  int number = -1;
  if (file && fscanf(file, "%d", &number) != 1) number = -2;
  return number;
}

static int perform(const char *verb, const char *path, int sum) {
  struct stat status;
  struct dirent **names;
  if (!strcmp(verb, "read")) return number_in(fopen(path, "r"));
  if (!strcmp(verb, "exists")) return access(path, F_OK);
  if (!strcmp(verb, "size")) return stat(path, &status) ? -1 : S_ISREG(status.st_mode) ? status.st_size : 0;
  if (!strcmp(verb, "list")) return scandir(path, &names, 0, 0);
  if (!strcmp(verb, "run")) return number_in(popen(path, "r"));
  if (!strcmp(verb, "remove")) return remove(path);
  if (!strcmp(verb, "enter")) return chdir(path) ? -1 : number_in(fopen("1", "r"));
  if (!strcmp(verb, "load")) return *(int *)dlsym(dlopen(path, RTLD_NOW), "plugin");
  FILE *file = fopen(path, "w");
  return fprintf(file, "%d", sum), fclose(file);
}

int follow(char **argv, int sum) {
  char verb[16], place, name[64], path[4096];
  FILE *script = fopen(argv[1], "r");
  sum += getenv("SETTING") ? atoi(getenv("SETTING")) : 0;
  printf("starts with %d\n", sum);
  while (fscanf(script, "%15s %c:%63s", verb, &place, name) == 3) {
    snprintf(path, sizeof path, "%s/%s", argv[place == 'S' ? 2 : 3], name);
    int found = perform(verb, path, sum);
    printf("%s %s %d\n", verb, name, found);
    sum += found;
  }
  return sum % 9 == 0;
}
"""
MAIN = "int follow(char **, int), shared(void);\nint main(int argc, char **argv) { return follow(argv, %d + MORE); }\n"
SOURCES = {
    "a.c": "#define MORE shared()\n" + MAIN,
    "b.c": '#include "header.h"\n' + MAIN,
    "c.c": "#define MORE 0\n" + MAIN,
    "shared.c": "int shared(void) { return %d; }\n",
    "plugin.c": "int plugin = %d;\n",
}
HELPERS = {
    "helper.c": '#include <stdio.h>\nint main(void) { printf("%d"); }\n',
    "helper.sh": '#!/bin/sh\ncat "${0%%/*}/data/one/2" 2>/dev/null || echo %d\n',
}
DATA = [f"data/{folder}/{name}" for folder in ("one", "two", "two/deep") for name in "12"]
FOLDERS = ["data/one", "data/two", "data/two/deep", "data/link"]
STEPS = [
    *(f"{verb} S:{path}" for verb in ("read", "exists", "size") for path in (*DATA[::2], "data/link/2")),
    *(f"{verb} S:{path}" for verb in ("list", "enter") for path in FOLDERS),
    *("run B:helper", "run S:helper.sh", "load B:libplugin.so", "read S:data/link/../one/2", "list B:work"),
    *(f"{verb} B:work/{name}" for verb in ("write", "read", "remove") for name in "xy"),
]
PROPERTIES = [
    *["LABELS none"] * 6,
    *("ENVIRONMENT SETTING=1", "ENVIRONMENT SETTING=2", "WILL_FAIL ON", "DISABLED ON", "DEPENDS t0"),
    *("FIXTURES_SETUP f", "FIXTURES_REQUIRED f", "REQUIRED_FILES ${CMAKE_SOURCE_DIR}/data/two/2"),
]
NAMES = [f"t{number}" for number in range(8)]
EDITS = ["source", "header", "helper", "data", "data", "add_or_delete", "add_or_delete", "link", "script", "script"]
EDITS += ["property", "add_or_remove_test"]


def results(report):
    """By name: each test's status, and what it printed if it was started."""
    return {
        case.get("name"): (case.get("status"), "" if case.get("status") == "notrun" else case.findtext("system-out"))
        for case in ET.parse(report).iter("testcase")
    }


class Model:
    def __init__(self, rig, seed):
        self.rig, self.chance, self.plain = rig, random.Random(seed), rig.outside / "plain"
        self.tests = dict.fromkeys(NAMES[:6], PROPERTIES[0])
        self.cached = self.total = self.restarts = 0
        rig.write({"tasks.yaml": "tasks: {c: {uses: cmake, incremental: true, cpus: 1}}", "script.c": SCRIPT})
        rig.write({name: text % 1 for name, text in (SOURCES | HELPERS).items()} | dict.fromkeys(DATA, "1"))
        (rig.root / "helper.sh").chmod(0o755)
        for name in NAMES:
            self.script(name)
        self.header()
        self.link()
        self._write_lists()
        self._call("cmake", "-GNinja", "-S", rig.root, "-B", self.plain)

    def step(self, *edits):
        """Make the edits, and require the results that all the tests give when CTest runs them by hand."""
        for edit in edits:
            getattr(self, edit)()
        run = self.rig.start("run", "//:c-test").wait()
        task = run.tasks["//:c-test"]
        assert task["report"], run.stdout
        for left in (self.plain / "work").iterdir():
            left.unlink()
        shutil.rmtree(self.plain / "Testing", ignore_errors=True)
        self._call("ninja", "-C", self.plain)
        report = self.rig.outside / "plain.xml"
        status = self._call("ctest", "--test-dir", self.plain, "--output-junit", report, check=False)
        ours, theirs = results(self.rig.root / task["report"]), results(report)
        assert (ours, bool(run.status)) == (theirs, bool(status)), f"{ours}\n{theirs}\n{run.stdout}"
        if task["status"] != "cached":
            self.cached, self.total = self.cached + task["cached_tests"], self.total + len(ours)
            self.restarts += "now share a file" in self.rig.read(task["log"])

    def random_edits(self):
        return self.chance.sample(EDITS, self.chance.choice([1, 1, 1, 2, 3]))

    def source(self):
        name = self.chance.choice(list(SOURCES))
        self.rig.write({name: SOURCES[name] % self._number()})

    def header(self):
        self.rig.write({"header.h": f"#define MORE {self._number()}\n"})

    def helper(self):
        name = self.chance.choice(list(HELPERS))
        self.rig.write({name: HELPERS[name] % self._number()})

    def data(self):
        self.rig.write({self.chance.choice(DATA): str(self._number())})

    def add_or_delete(self):
        path = self.rig.root / self.chance.choice([*DATA, "data/one/3", "data/two/deep"])
        if path.is_dir():
            shutil.rmtree(path)
        elif path.exists():
            path.unlink()
        elif path.name != "deep":
            self.rig.write({str(path): str(self._number())})
        # As in git, an empty folder is not an input, so no task would start when it goes.
        for folder in (self.rig.root / name for name in ("data/two/deep", "data/two", "data/one")):
            if folder.is_dir() and not any(folder.iterdir()):
                folder.rmdir()

    def link(self):
        (link := self.rig.root / "data/link").unlink(missing_ok=True)
        link.symlink_to(self.chance.choice(["one", "two", "two/deep"]))

    def script(self, name=None):
        steps = self.chance.sample(STEPS, self.chance.randint(1, 3))
        self.rig.write({f"scripts/{name or self.chance.choice(NAMES)}": "\n".join(steps)})

    def property(self):
        self.tests[self.chance.choice(list(self.tests)[1:])] = self.chance.choice(PROPERTIES)
        self._write_lists()

    def add_or_remove_test(self):
        if not self.tests.pop(name := self.chance.choice(NAMES[2:]), None):
            self.tests[name] = PROPERTIES[0]
        self._write_lists()

    def _number(self):
        return self.chance.choice([1, 2, 3, 5, 8, 13, 21, 144])

    def _write_lists(self):
        folders = "${CMAKE_SOURCE_DIR} ${CMAKE_BINARY_DIR}"
        tests = (
            f"add_test(NAME {name} COMMAND {'abc'[int(name[1]) % 3]} ${{CMAKE_SOURCE_DIR}}/scripts/{name} {folders})\n"
            f"set_tests_properties({name} PROPERTIES {properties})\n"
            for name, properties in self.tests.items()
        )
        self.rig.write({"CMakeLists.txt": LISTS + "".join(tests)})

    def _call(self, *command, check=True):
        return subprocess.run(command, capture_output=True, check=check).returncode
