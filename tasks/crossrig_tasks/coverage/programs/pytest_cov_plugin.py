"""A pytest plugin that turns pytest-cov off. It runs under the user's Python, and imports nothing of ours."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pytest


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: Any, args: list[str]) -> Iterator[None]:
    """With `--cov` among the project's options, its tracer would take the place of ours."""
    if getattr(early_config.known_args_namespace, "cov_source", None):
        early_config.known_args_namespace.no_cov = True
        args.insert(0, "--no-cov")
    yield
