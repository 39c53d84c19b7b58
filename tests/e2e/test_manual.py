"""The manual's examples, followed as a reader would: from the top of each page, in a new workspace.

A block whose first line is a comment with a path is written to that file, or appended after "add to". In a `console`
block each command must succeed and print the lines below it, though times and sizes may differ. Other YAML blocks are
checked against the schemas, and `sh` blocks against the commands' help.
"""

import functools
import json
import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

ROOT = Path(__file__).parents[2]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text()
    for path in (ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/**/*.md")))
}
sys.path.append(str(ROOT / "docs"))
REFERENCE = runpy.run_path(str(ROOT / "docs/generate_reference.py"))
PROGRAMS_NEEDED = {
    "README.md": ["cc"],
    "docs/plugins.md": ["cmake", "aarch64-linux-gnu-gcc", "qemu-aarch64"],
    "docs/guides/cargo.md": ["cargo", "cc"],
    "docs/guides/incremental-tests.md": ["cmake"],
    "docs/guides/lit.md": ["FileCheck-19"],
    "docs/guides/cross-compiling.md": ["cc", "aarch64-linux-gnu-gcc", "qemu-aarch64"],
    "docs/guides/coverage.md": ["cc", "gcov", "aarch64-linux-gnu-gcc", "qemu-aarch64"],
    "docs/guides/debugging.md": ["cc", "cmake", "aarch64-linux-gnu-gcc", "qemu-aarch64"],
    "docs/guides/checks.md": ["cc", "cmake", "clang-format-19", "clang-tidy-19"],
    "docs/guides/gpu-code.md": ["c++", "glslc"],
    "docs/guides/make-and-meson.md": ["make", "aarch64-linux-gnu-gcc", "qemu-aarch64"],
    "docs/guides/profiling.md": ["cc", "readelf", f"qemu-{os.uname().machine}"],
    "docs/guides/tasks.md": ["cc"],
    "docs/tutorial.md": ["cc", "cmake", "aarch64-linux-gnu-g++", "qemu-aarch64"],
}
START_WITHOUT_A_WORKSPACE = {"docs/tutorial.md", "docs/guides/setup.md"}
FILE_NAME = re.compile(r"(?:#|//) (add to )?(\S+\.\w+|\S+/(?:Docker|Make)file)\n")
# A count that ends a row of measurements, such as the pairs that a verdict took, can vary too.
MEASUREMENT = re.compile(r"(?m)[-+±]?\b[\d.]+ ?(?:[nµm]?s|%|[kMG]B)(?!\w)(?: +\d+$)?")


def blocks(page):
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```$", PAGES[page])


def having(kind):
    return [page for page in PAGES if kind in dict(blocks(page))]


def can_be_followed(page):
    return any(kind == "console" or FILE_NAME.match(text) for kind, text in blocks(page))


def comparable(output):
    return " ".join(MEASUREMENT.sub("<measured>", output).split())


def run_session(rig, session):
    variables = rig.variables | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "ANDROID_NDK_HOME": ""}
    variables |= {"GIT_AUTHOR_NAME": "test", "GIT_COMMITTER_NAME": "test", "EMAIL": "test@example.invalid"}
    for command, *shown in (step.splitlines() for step in re.split(r"(?m)^\$ ", session)[1:]):
        done = subprocess.run(command, shell=True, cwd=rig.root, env=variables, capture_output=True, text=True)
        output = f"$ {command}\n{done.stdout}{done.stderr}"
        assert done.returncode == 0, output
        assert [line for line in shown if comparable(line) not in comparable(done.stdout)] == [], output


@functools.cache
def schema(name):
    return json.loads(REFERENCE["crossrig"]("schema", name))


def check_options(line):
    """Each option must be in the command's help, and have one of the values that the help lists for it, if any."""
    _, name, *words = shlex.split(re.split(" [>|] | -- ", line)[0], comments=True)
    values = {}
    for spelling in REFERENCE["command_help"](name).arguments:
        choices = re.search(r"\{(.*)\}", spelling)
        values |= dict.fromkeys(re.findall(r"(?<!\S)-[\w-]+", spelling), choices and choices[1].split(","))
    for word, following in zip(words, [*words[1:], None], strict=False):
        if word.startswith("-"):
            assert word in values, line
            assert not values[word] or following in values[word], line


@pytest.mark.parametrize("page", [page for page in PAGES if can_be_followed(page)])
def test_following_a_page_gives_the_output_that_it_shows(rig, need, page):
    need(*PROGRAMS_NEEDED.get(page, ()))
    if page in START_WITHOUT_A_WORKSPACE:
        (rig.root / "registry.yaml").unlink()
    for kind, text in blocks(page):
        if named := FILE_NAME.match(text):
            rig.write({named[2]: rig.read(named[2]) + text if named[1] else text})
        elif kind == "console":
            run_session(rig, text)
    assert "is valid" in rig("doctor").stdout


@pytest.mark.parametrize("page", [page for page in having("yaml") if "# crossrig_plugins/" not in PAGES[page]])
def test_yaml_examples_fit_the_schemas(page):
    """A page's own plugins add keys that these schemas lack. Following that page checks its examples."""
    for content in (yaml.safe_load(text) for kind, text in blocks(page) if kind == "yaml"):
        if "tasks" in content:
            jsonschema.validate(content, schema("tasks"))
        else:
            jsonschema.validate({"version": 1} | content, schema("registry"))


@pytest.mark.parametrize("page", having("sh"))
def test_commands_take_the_options_that_the_page_gives_them(page):
    """The reference page of commands has the examples from their help, so this checks those too."""
    for line in (line for kind, text in blocks(page) if kind == "sh" for line in text.splitlines()):
        if session := re.match(r"nox -s \S+ -- (.*)", line):
            check_options(f"crossrig {'ab' if re.search('--base|--toolchains', line) else 'run'} {session[1]}")
        elif line.startswith("crossrig "):
            check_options(line)


def test_each_commands_help_has_an_example_of_it():
    for name in REFERENCE["command_summaries"]():
        assert any(f"crossrig {name}" in line for line in REFERENCE["command_help"](name).examples), name


@pytest.mark.parametrize("page", REFERENCE["PAGES"])
def test_a_generated_page_is_up_to_date(page):
    advice = f"docs/{page} is out of date. Run: {REFERENCE['REWRITE_COMMAND']}"
    assert PAGES.get(f"docs/{page}") == REFERENCE["render"](page), advice


@pytest.mark.parametrize("page", PAGES)
def test_each_link_leads_somewhere(page):
    """mkdocs checks the site's links. This checks the READMEs too, and headings as GitHub spells them."""
    assert page.endswith("README.md") or f"({page})" in PAGES["README.md"]
    for path, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists()
        if heading:
            headings = re.findall("(?m)^#+ (.*)", target.read_text().lower())
            assert heading in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]
