"""Digests of a module's parts: each function, and all the rest. A script, since it needs the tests' own Python.

It reads a JSON list of paths, and prints a list of their outlines. A file that does not compile has none.
"""

from __future__ import annotations

import ast
import hashlib
import json
import sys
import warnings
from collections.abc import Iterator
from types import CodeType
from typing import Any

_IS_FUNCTION = 1
"""CO_OPTIMIZED, without the time that it takes to import `inspect`."""


def outline(source: bytes) -> dict[str, Any] | None:
    """`functions` has the first line, last line and digest of each that is not inside another."""
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            tree = ast.parse(source)
            code = compile(tree, "", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    lines, functions = source.splitlines(keepends=True), []
    for node in _outermost_functions(tree):
        first, last = min(part.lineno for part in (node, *node.decorator_list)), node.end_lineno
        functions.append((first, last, _digest(b"".join(lines[first - 1 : last]))))
        node.body = node.body[:1] if ast.get_docstring(node, clean=False) is not None else []
    rest = (ast.dump(tree), list(_effects_of_bodies(code)), [str(one.message) for one in caught])
    return {"source": _digest(source), "rest": _digest(ascii(rest).encode()), "functions": functions}


def _outermost_functions(node: ast.AST) -> Iterator[ast.FunctionDef | ast.AsyncFunctionDef]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef)):
            yield child
        elif not isinstance(child, ast.expr):
            yield from _outermost_functions(child)


def _effects_of_bodies(code: CodeType) -> Iterator[object]:
    """What a body decides without running: whether it is a generator, its closure, and `__static_attributes__`."""
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant.co_flags, constant.co_freevars
            if not constant.co_flags & _IS_FUNCTION or constant.co_name.startswith("<generic"):
                yield from _effects_of_bodies(constant)
        elif isinstance(constant, tuple):
            yield constant


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def _outline_of(path: str) -> dict[str, Any] | None:
    try:
        with open(path, "rb") as stream:
            return outline(stream.read())
    except OSError:
        return None


if __name__ == "__main__":
    json.dump([_outline_of(path) for path in json.load(sys.stdin)], sys.stdout)
