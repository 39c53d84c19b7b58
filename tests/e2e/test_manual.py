"""The manual's examples. `console` blocks are run, after the files above them that start with their own path."""

import importlib
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

import crossrig
from crossrig.cli.parsers import command_parser
from crossrig.config.package import read_package
from crossrig.config.registry import read_registry
from crossrig.config.schemas import registry_schema, tasks_schema
from crossrig.plugins.loading import load_plugins

ROOT = Path(__file__).parents[2]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text()
    for path in (ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md")))
}
PLUGINS = load_plugins()


def blocks(page):
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```$", PAGES[page])


def having(kind):
    return [page for page in PAGES if kind in dict(blocks(page))]


def parse(line):
    """Raises SystemExit if the command would refuse these words."""
    _, name, *words = shlex.split(re.split(" [>|] ", line)[0], comments=True)
    command_parser(PLUGINS, name)[0].parse_intermixed_args(words[: words.index("--")] if "--" in words else words)


@pytest.mark.parametrize("page", having("console"))
def test_a_session_prints_what_the_page_shows(rig, need, page):
    if " cc " in PAGES[page].partition("```console")[0]:
        need("cc")
    if page == "docs/start.md":
        (rig.root / "registry.yaml").unlink()
    variables = rig.variables | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    variables |= {"GIT_AUTHOR_NAME": "test", "GIT_COMMITTER_NAME": "test", "EMAIL": "test@example.invalid"}
    for kind, text in blocks(page):
        if named := re.match(r"# (\S+\.\w+)\n", text):
            rig.write({named[1]: text})
        for command, *shown in (step.splitlines() for step in re.split(r"(?m)^\$ ", text)[1:] if kind == "console"):
            done = subprocess.run(command, shell=True, cwd=rig.root, env=variables, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr
            for line in shown:
                assert " ".join(line.split()) in " ".join(done.stdout.split())


@pytest.mark.parametrize("page", having("yaml"))
def test_yaml_examples_are_read_and_fit_the_schemas(tmp_path, page):
    types, sections = PLUGINS.task_types, PLUGINS.sections
    for text in (text for kind, text in blocks(page) if kind == "yaml"):
        if "tasks" in (content := yaml.safe_load(text)):
            (tmp_path / "tasks.yaml").write_text(text)
            assert list(read_package(tmp_path, "", "tasks.yaml", [], types))
            jsonschema.validate(content, tasks_schema(types))
        else:
            (tmp_path / "registry.yaml").write_text(text if "version" in content else f"version: 1\n{text}")
            read_registry(tmp_path, sections)
            jsonschema.validate({"version": 1} | content, registry_schema(types, sections))


@pytest.mark.parametrize("page", having("sh"))
def test_commands_take_the_options_that_the_page_gives_them(page):
    for line in (line for kind, text in blocks(page) if kind == "sh" for line in text.splitlines()):
        if session := re.match(r"nox -s \S+ -- (.*)", line):
            parse(f"crossrig {'ab' if '--base' in line else 'run'} //... {session[1]}")
        elif line.startswith("crossrig "):
            parse(line)


@pytest.mark.parametrize("name", PLUGINS.commands)
def test_each_commands_help_has_examples_that_it_accepts(name):
    examples = re.split("examples?:\n", command_parser(PLUGINS, name)[0].format_help())[1].partition("\n\n")[0]
    assert f"crossrig {name}" in examples
    for line in re.findall("crossrig .*", examples):
        parse(line)


@pytest.mark.parametrize("page", PAGES)
def test_each_link_leads_somewhere(page):
    assert page.endswith("README.md") or f"({page})" in PAGES["README.md"]
    for path, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists()
        if heading:
            headings = re.findall("(?m)^#+ (.*)", target.read_text().lower())
            assert heading in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]


def test_the_public_api_is_all_there():
    rows = dict(
        re.findall(r"(?m)^\| `(crossrig[\w.]*)` \| (`.*?`) \|", PAGES["docs/plugins.md"].split("## The pub")[1])
    )
    listed = {module: re.findall(r"\w+", names) for module, names in rows.items()}
    assert sorted(listed["crossrig"]) == sorted(crossrig.__all__) and len(listed) > 10
    for module, names in listed.items():
        assert [name for name in names if not hasattr(importlib.import_module(module), name)] == []
