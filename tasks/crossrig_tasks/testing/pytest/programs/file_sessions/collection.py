"""The pytest plugins that list a suite's files without importing them, and that collect only some."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import pytest
from _pytest import junitxml

from .markers import accounted_for

_WHOLE_SESSION_OPTIONS = {
    "numprocesses": "-n",
    "tx": "--tx",
    "cov_source": "--cov",
    "lf": "--last-failed",
    "stepwise": "--stepwise",
    "collectonly": "--collect-only",
    "basetemp": "--basetemp",
    "htmlpath": "--html",
    "splits": "--splits",
}
_ORDERING_PLUGINS = ("pytest-dependency", "pytest-depends", "pytest-order", "pytest-ordering")


def _nothing(collector: Any) -> Any:
    return pytest.CollectReport(collector.nodeid, "passed", None, [])


def _is_file(collector: Any) -> bool:
    return isinstance(collector, pytest.File) and not isinstance(collector, pytest.Package)


class Start:
    """`on_start` is called when pytest has been configured, and returns the plugin for the rest of the session."""

    def __init__(self, on_start: Callable[[], object]) -> None:
        self._on_start = on_start
        junitxml.bin_xml_escape("")  # Or each session would compile its pattern, which is slow.

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self) -> Iterator[None]:
        """pytest looks for folders named `test*`, with a `stat` of each such file."""
        original = Path.glob

        def glob(folder: Path, pattern: str, **keywords: Any) -> Any:
            if pattern != "test*" or sys._getframe(1).f_globals["__name__"] != "_pytest.config":
                return original(folder, pattern, **keywords)
            with accounted_for("search", os.fspath(folder)):
                return [path for path in original(folder, pattern) if path.is_dir()]

        Path.glob = glob  # type: ignore[method-assign, assignment]
        yield
        Path.glob = original  # type: ignore[method-assign]

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionstart(self, session: Any) -> Iterator[None]:
        session.config.pluginmanager.register(self._on_start())
        yield


class Listing:
    """`report` is where pytest has been told to write its JUnit XML."""

    def __init__(self, report: str) -> None:
        self._report = report
        self.found: dict[str, Any] = {"obstacle": "pytest did not get as far as collecting"}

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: Any) -> None:
        config = session.config
        if obstacle := next(self._obstacles(config), None):
            self.found = {"obstacle": obstacle}
            pytest.exit(obstacle)
        paths = (str(getattr(plugin, "__file__", "")) for plugin in config.pluginmanager.get_plugins())
        self.found = {
            "files": [],
            "conftests": sorted(path for path in paths if path.endswith("/conftest.py")),
            "stops_at_failure": config.option.maxfail == 1,
            "parallel": any(map(config.pluginmanager.has_plugin, ("xdist", "xdist.plugin"))),
        }

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> Any:
        if not _is_file(collector):
            return None
        self.found["files"].append(str(collector.path))
        return _nothing(collector)

    def _obstacles(self, config: Any) -> Iterator[str]:
        if not hasattr(pytest, "Directory"):
            yield "that needs pytest 8 or newer"
        if any("::" in argument for argument in config.args):
            yield "an argument names single tests"
        if getattr(config.option, "xmlpath", None) != self._report:
            yield "--junitxml is for a whole session"
        for name, option in _WHOLE_SESSION_OPTIONS.items():
            if getattr(config.option, name, None):
                yield f"{option} is for a whole session"
        for _, distribution in config.pluginmanager.list_plugin_distinfo():
            if (name := distribution.project_name.replace("_", "-")) in _ORDERING_PLUGINS:
                yield f"with {name}, one file's tests may need another's"


class OnlyFiles:
    """pytest keeps the task's arguments, and so finds the same configuration as for the whole suite.

    Its search for files is made again by each run's `Listing`, so that need not be in a file's record.
    """

    def __init__(self, paths: Iterable[str], report: str) -> None:
        self._files, self._report = set(map(Path, paths)), report
        self._on_the_way = self._files.union(*(path.parents for path in self._files))

    def pytest_configure(self, config: Any) -> None:
        """pytest may have been configured before the fork, for all the sessions."""
        if writer := config.stash.get(junitxml.xml_key, None):
            writer.logfile = config.option.xmlpath = self._report

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        return None if collection_path in self._on_the_way else True

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> Any:
        """An argument may name another file."""
        return _nothing(collector) if _is_file(collector) and collector.path not in self._files else None

    @pytest.hookimpl(hookwrapper=True, trylast=True, specname="pytest_make_collect_report")
    def pytest_list_folder(self, collector: Any) -> Iterator[None]:
        """Not the whole hook, which first loads the folder's conftest.py."""
        if type(collector) in (pytest.Dir, pytest.Package):
            collect = collector.collect

            def search() -> list[Any]:
                with accounted_for("search", os.fspath(collector.path)):
                    return list(collect())

            collector.collect = search
        yield
