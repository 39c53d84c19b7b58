"""A CMake project whose program prints one number for each way in which a file can reach it, and edits to that."""

import os
import random
import shutil
import subprocess

LISTS = """\
cmake_minimum_required(VERSION 3.21)
project(p C)
set(S ${CMAKE_SOURCE_DIR})
set(B ${CMAKE_BINARY_DIR})
set(DEFAULT %(default)d CACHE STRING "")
execute_process(COMMAND sh version.sh WORKING_DIRECTORY ${S} OUTPUT_VARIABLE EXECUTED OUTPUT_STRIP_TRAILING_WHITESPACE)
file(READ read.txt READ)
try_compile(TRIED ${B}/try ${S}/tried.c)
file(GLOB globbed globbed/*)
list(LENGTH globbed GLOBBED)
configure_file(config.h.in config.h)
file(WRITE ${B}/constant.h "")
file(COPY copied.h DESTINATION ${B}/copies)
if(%(written)d)
  file(WRITE ${B}/written.h "")
endif()
if(%(target)d)
  add_library(extra quiet.c)
endif()
add_executable(tool tool.c)
add_custom_command(OUTPUT by_tool.h COMMAND tool > by_tool.h)
add_custom_command(OUTPUT by_script.h COMMAND sh ${S}/script.sh > by_script.h)
add_custom_command(OUTPUT empty.h COMMAND touch empty.h)
include_directories(. first second ${B} ${B}/copies)
add_library(quiet quiet.c empty.h)
add_library(posts posts.c)
add_custom_command(TARGET posts POST_BUILD COMMAND cp ${S}/posted.h posted.txt)
add_executable(main main.c included.c probes.c embeds.c flagged.c generated.c by_tool.h by_script.h)
set_source_files_properties(flagged.c PROPERTIES COMPILE_OPTIONS "@${S}/flags.rsp;-DOPTION=%(option)d")
target_link_options(main PRIVATE LINKER:${S}/script.ld)
"""
PRINTS = '#include <stdio.h>\n#define SAY(name, value) printf(#name " %d\\n", value)\n'
FIXED = {
    "version.sh": "cut -d' ' -f3 executed.h",
    "script.sh": 'sed s/SCRIPTED/BY_SCRIPT/ "$(dirname "$0")/scripted.h"',
    "config.h.in": "#cmakedefine01 TRIED\n"
    + "".join(f"#define {name} @{name}@\n" for name in ("DEFAULT", "READ", "GLOBBED"))
    + "#define BY_CONFIGURE @EXECUTED@\n",
    "say.h": PRINTS,
    "quiet.c": '#include <stdio.h>\n#include "constant.h"\nint quiet;\n#if __has_include("never.h")\n#endif\n',
    "posts.c": "int posts;",
    "second/hidden.h": "#define HIDDEN 0\n",
    # The compiler reads these headers too, so that Ninja and make see an edit and think that they have dealt with it.
    "included.c": '#include "say.h"\n#include "executed.h"\n#include "scripted.h"\n#include "posted.h"\n'
    '#include "assembled.h"\n#include "header.h"\nvoid included(void) { SAY(header, HEADER); }\n',
    "probes.c": """\
#include "say.h"
#include <hidden.h>
#define TEXT(name) #name
#define HAS(name) __has_include(TEXT(name.h))
void probes(void) {
  int local = 0, computed = 0, written = 0;
#if __has_include("local.h")
  local = 1;
#endif
#if HAS(computed)
  computed = 1;
#endif
#if __has_include(<written.h>)
  written = 1;
#endif
  SAY(local, local); SAY(computed, computed); SAY(written, written); SAY(hidden, HIDDEN);
}
""",
    "embeds.c": """\
#include "say.h"
#include <stdlib.h>
__asm__(".data\\ndata: .incbin \\"data.txt\\"\\n.byte 0\\nheader: .incbin \\"assembled.h\\"\\n.byte 0\\n.text");
extern char data[], header[];
void embeds(void) { SAY(data, atoi(data)); SAY(assembled, atoi(header + sizeof "#define ASSEMBLED")); }
""",
    "flagged.c": '#include "say.h"\nvoid flagged(void) { SAY(flags, FLAGS); SAY(option, OPTION); }\n',
    "generated.c": """\
#include "say.h"
#include "config.h"
#include "by_tool.h"
#include "by_script.h"
#include <copied.h>
void generated(void) {
  SAY(default, DEFAULT); SAY(read, READ); SAY(tried, TRIED); SAY(globbed, GLOBBED); SAY(executed, BY_CONFIGURE);
  SAY(tool, BY_TOOL); SAY(scripted, BY_SCRIPT); SAY(copied, COPIED);
}
""",
}
MAIN = """\
#include "say.h"
void included(void), probes(void), embeds(void), flagged(void), generated(void);
int linked(void);
int linked0(void) { return 0; }
int linked1(void) { return 1; }
int main(void) { included(); probes(); embeds(); flagged(); generated(); SAY(linked, linked()); SAY(source, %d); }
"""
HEADERS = ("header", "executed", "scripted", "posted", "assembled", "copied")
NUMBERS = (*HEADERS, "source", "read", "data", "flags", "option", "default", "tool")
SWITCHES = ("local", "computed", "written", "hidden", "tried", "globbed", "linked", "target")
MISHAPS = ("unrelated", "compile error", "configure error", "overwritten output", "built by hand")
EDITS = (*NUMBERS, *SWITCHES, *MISHAPS)


def files_of(values):
    """None stands for a file that is absent."""
    return FIXED | {
        "CMakeLists.txt": LISTS % values,
        **{f"{name}.h": f"#define {name.upper()} {values[name]}\n" for name in HEADERS},
        **{f"{name}.txt": str(values[name]) for name in ("read", "data")},
        **{f"{name}.h": "" if values[name] else None for name in ("local", "computed")},
        "main.c": MAIN % values["source"],
        "flags.rsp": f"-DFLAGS={values['flags']}\n",
        "tool.c": f'#include <stdio.h>\nint main(void) {{ puts("#define BY_TOOL {values["tool"]}"); }}\n',
        "first/hidden.h": "#define HIDDEN 1\n" if values["hidden"] else None,
        "tried.c": "int main(void) { return 0; }" if values["tried"] else "#error",
        "globbed/file": "" if values["globbed"] else None,
        "script.ld": f"linked = linked{values['linked']};\n",
    }


def behaviour_of(folder):
    lines = subprocess.check_output([folder / "main"], text=True).splitlines()
    return {name: int(value) for name, value in map(str.split, lines)} | {
        "posted": int((folder / "posted.txt").read_text().split()[-1]),
        "target": int((folder / "libextra.a").exists()),
    }


class Model:
    def __init__(self, rig, generator, seed):
        self._rig, self._generator, self.chance = rig, generator, random.Random(seed)
        self._values = dict.fromkeys((*NUMBERS, *SWITCHES), 0)
        self._written, self._steps = {}, 0
        self._outputs = rig.root / "p/crossrig-out/c"
        rig.write({"p/tasks.yaml": f"tasks: {{c: {{uses: cmake, env: {{CMAKE_GENERATOR: {generator}}}}}}}"})
        self._write(files_of(self._values))
        self._build()

    def step(self, *edits):
        """Make these edits, build, and hold the outputs to the model. Each step is new to the cache."""
        self._steps += 1
        more = {}
        if "built by hand" in edits:
            self._build_by_hand(self.chance.choice(["source", "header", "tool", "posted", "flags"]))
        for edit in edits:
            if edit in self._values:
                self._values[edit] = self._steps if edit in NUMBERS else 1 - self._values[edit]
            elif edit == "unrelated":
                more[f"unrelated{self._steps}.{self.chance.choice(['h', 'md', 'c'])}"] = ""
            elif edit == "overwritten output":
                (self._outputs / "posted.txt").write_text("-1")
        if not set(edits) & set(NUMBERS):
            self._values["source"] = self._steps
        files = files_of(self._values) | more
        for edit, name in (("compile error", "flagged.c"), ("configure error", "CMakeLists.txt")):
            if edit in edits:
                self._write(files | {name: files[name] + "\nwrong(\n"})
                self._rig("run", "//p:c", status=1)
        self._write(files)
        log = self._build()
        assert behaviour_of(self._outputs) == self._values, f"after {edits}\n{log}"
        assert "quiet.dir/quiet.c.o" not in log, f"an unrelated file was compiled after {edits}\n{log}"
        return log

    def compare_with_a_build_from_nothing(self):
        tree = self._rig.outside / "by hand"
        shutil.rmtree(tree, ignore_errors=True)
        for words in (["-G", self._generator, "-S", self._rig.root / "p", "-B", tree], ["--build", tree]):
            subprocess.run(["cmake", *words], check=True, capture_output=True, env=self._rig.variables)
        assert behaviour_of(tree) == behaviour_of(self._outputs)

    def _build_by_hand(self, edit):
        """In crossrig's tree, with an edit that is then taken back."""
        self._write(self._written | files_of(self._values | {edit: -self._steps}))
        tree = self._rig.root / ".crossrig/build/p/c.host/build"
        subprocess.run(["cmake", "--build", tree], check=True, capture_output=True, env=self._rig.variables)

    def _build(self):
        return self._rig.read(self._rig("run", "//p:c").tasks["//p:c"]["log"])

    def _write(self, files):
        for name, text in files.items():
            if text is None:
                (self._rig.root / "p" / name).unlink(missing_ok=True)
            elif text != self._written.get(name):
                self._rig.write({f"p/{name}": text.encode()})
                if self.chance.random() < 0.5:  # As when an archive is unpacked.
                    os.utime(self._rig.root / "p" / name, (1e9, 1e9))
        self._written = files
