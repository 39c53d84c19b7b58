"""The reference page of the Python API, made from the source's signatures and docstrings.

It has each hook, and each name in an API module's `__all__`, under the comment above it there. Of a class it has the
fields, and the methods that have a docstring. A public name with no docstring is an error.
"""

import ast
import copy
import functools
import importlib.util
import inspect
import itertools
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

HOOK_MODULES = ("crossrig.plugins.hooks", "crossrig_tasks.hooks")
API_MODULES = ("crossrig.api", "crossrig_tasks.api", "crossrig_tasks.program_api")
INTRODUCTION = """# Python API

Look up a hook, a class or a function here. [Write a plugin](../plugins.md) shows how they fit together.

What is on this page keeps working in later releases. Members of these classes that are not on it may change. Records
are frozen [msgspec](https://jcristharif.com/msgspec/) structs: copy one with `msgspec.structs.replace`."""


class Definition(NamedTuple):
    name: str
    node: ast.AST
    doc: str


@functools.cache
def source_of(module: str) -> str:
    return Path(importlib.util.find_spec(module).origin).read_text("utf-8")


def definitions(body: Sequence[ast.stmt]) -> Iterator[Definition]:
    """A variable's docstring is the string that follows it."""
    for node, following in itertools.pairwise([*body, None]):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield Definition(node.name, node, ast.get_docstring(node) or "")
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.target if isinstance(node, ast.AnnAssign) else node.targets[0]
            described = isinstance(following, ast.Expr) and isinstance(following.value, ast.Constant)
            yield Definition(ast.unparse(target), node, inspect.cleandoc(following.value.value) if described else "")


def find(api: str, name: str) -> Definition:
    imports = (node for node in ast.walk(ast.parse(source_of(api))) if isinstance(node, ast.ImportFrom))
    module = next(node.module for node in imports if name in [alias.name for alias in node.names])
    if found := next((one for one in definitions(ast.parse(source_of(module)).body) if one.name == name), None):
        return found
    tree = ast.parse(source_of(f"{module}.{name}"))
    return Definition(name, tree, ast.get_docstring(tree))


def signature(node: ast.FunctionDef) -> str:
    returns = ast.unparse(node.returns).strip("'")
    if "property" in map(ast.unparse, node.decorator_list):
        return f"{node.name}: {returns}"
    if "contextmanager" in map(ast.unparse, node.decorator_list):
        returns = returns.replace("Iterator", "ContextManager", 1)
    arguments = copy.copy(node.args)
    arguments.args = [one for one in arguments.args if one.arg not in ("self", "cls")]
    return f"{node.name}({ast.unparse(arguments)}) -> {returns}"


def member_line(member: Definition) -> str | None:
    if member.name.startswith("_") and member.name != "__init__":
        return None
    if isinstance(member.node, ast.FunctionDef) and member.doc:
        spelling = signature(member.node)
    elif isinstance(member.node, ast.AnnAssign):
        spelling = re.sub(r"(?s) = (_|msgspec\.|field\(|\{').*", " = ...", ast.unparse(member.node))
    else:
        return None
    return f"- `{spelling}`" + (f": {' '.join(member.doc.split())}" if member.doc else "")


def entry(found: Definition, level: str) -> Iterator[str]:
    if not found.doc:
        sys.exit(f"{found.name} is public, so it needs a docstring.")
    yield f"{level} {found.name}"
    node = found.node
    if isinstance(node, ast.FunctionDef):
        yield f"`{signature(node)}`"
    elif isinstance(node, ast.ClassDef) and node.bases:
        yield f"`class {node.name}({', '.join(map(ast.unparse, node.bases))})`"
    elif isinstance(node, ast.Assign | ast.AnnAssign) and not ast.unparse(node.value).startswith("Annotated"):
        yield f"`{ast.unparse(node)}`"
    yield found.doc
    if isinstance(node, ast.ClassDef | ast.Module):
        yield "\n".join(filter(None, map(member_line, definitions(node.body))))


def api_section(api: str) -> Iterator[str]:
    yield f"## {api}"
    yield ast.get_docstring(ast.parse(source_of(api)))
    for group, name in re.findall(r'(?m)^    (?:# (.*)|"(\w+)",)$', source_of(api).partition("__all__")[2]):
        yield from [f"### {group}"] if group else entry(find(api, name), "####")


def api_page() -> str:
    found = (one for module in HOOK_MODULES for one in definitions(ast.parse(source_of(module)).body))
    hooks = [part for one in found if one.name.startswith("crossrig_") for part in entry(one, "###")]
    parts = [INTRODUCTION, "## Hooks", *hooks, *(part for api in API_MODULES for part in api_section(api))]
    return "\n\n".join(filter(None, parts))
