"""A pytest plugin that turns pytest-cov off. It runs under the user's Python, and imports nothing of ours."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pytest


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: Any) -> Iterator[None]:
    """With `--cov` among the project's options, its tracer would take the place of ours."""
    early_config.known_args_namespace.cov_source = []  # `--no-cov` would warn, which a project may make an error.
    yield
