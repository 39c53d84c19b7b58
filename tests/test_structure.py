"""The rules of the source's structure that import-linter's layers cannot state."""

import ast
import graphlib
import importlib.util
import sys
import tomllib

import grimp
import pytest

from checkout import ROOT

PACKAGES = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["root_packages"]
APIS = ("crossrig.api", "crossrig_tasks.api", "crossrig_tasks.program_api")


@pytest.fixture(scope="module")
def imports():
    """Each module's, also under TYPE_CHECKING and inside functions."""
    graph = grimp.build_graph(*PACKAGES, cache_dir=None)
    return {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}


def package_of(module):
    return module.partition(".")[0]


def test_no_files_import_each_other_in_a_circle(imports):
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports) > 400


def test_one_package_uses_another_only_through_the_public_api(imports):
    crossing = {(user, used) for user in imports for used in imports[user] if package_of(user) != package_of(used)}
    assert {used for _, used in crossing} >= set(APIS)
    assert [pair for pair in crossing if pair[1] not in APIS] == []


def test_nothing_uses_an_import_path_that_is_kept_for_the_first_release(imports):
    sources = {module: importlib.util.find_spec(module).origin for module in imports}
    kept = {module for module, path in sources.items() if "first release's import path" in docstring_of(path)}
    assert "crossrig_tasks.reach.forms" in kept
    assert [module for module in imports if imports[module] & kept] == []


def docstring_of(path):
    with open(path, "rb") as source:
        return ast.get_docstring(ast.parse(source.read())) or ""


@pytest.mark.parametrize("name", APIS)
def test_each_public_name_can_be_imported(name):
    module = importlib.import_module(name)
    assert [one for one in module.__all__ if not hasattr(module, one)] == []
    assert not hasattr(module, "NoSuchName")


def test_the_api_for_programs_imports_only_the_standard_library_as_it_loads():
    for path in (ROOT / "tasks/crossrig_tasks/program_api").rglob("*.py"):
        statements = ast.parse(path.read_bytes()).body
        names = [node.module for node in statements if isinstance(node, ast.ImportFrom)]
        names += [alias.name for node in statements if isinstance(node, ast.Import) for alias in node.names]
        foreign = {name for name in names if package_of(name) not in sys.stdlib_module_names}
        assert all(name.startswith(APIS[2]) for name in foreign), path
