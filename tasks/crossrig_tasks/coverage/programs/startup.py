"""The `sitecustomize` of a measured test: it starts coverage.py in pytest, in its workers and in their subprocesses.

It runs under the user's Python, and imports nothing of ours.
"""

from __future__ import annotations

import atexit
import importlib.machinery
import importlib.util
import json
import os
import sys


def _start(work: str) -> None:
    import coverage

    with open(os.path.join(work, "settings.json"), encoding="utf-8") as stream:
        settings = json.load(stream)
    here = os.open(".", os.O_RDONLY)
    os.chdir(settings["folder"])  # The project's configuration is there.
    try:
        measuring = coverage.Coverage(os.path.join(work, "data"), data_suffix=True, branch=True)
        measuring.set_option("run:relative_files", False)
        measuring.get_exclude_list()  # This lets the project's plugins set their options, before the rest of ours.
        threads = [name for name in measuring.get_option("run:concurrency") if name != "multiprocessing"]
        ours = {"include": settings["include"], "concurrency": threads, "patch": ["_exit", "execv"]}
        ours |= {"source": None, "source_pkgs": [], "source_dirs": [], "omit": []}
        ours["disable_warnings"] = ["no-data-collected", "no-ctracer", "no-sysmon", "already-imported"]
        for name, value in ours.items():
            measuring.set_option(f"run:{name}", value)
        measuring.start()
    finally:
        os.fchdir(here)
        os.close(here)
    atexit.register(measuring.save)


def _run_hidden_module() -> None:
    """The environment may have a `sitecustomize` of its own."""
    others = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    if (spec := importlib.machinery.PathFinder.find_spec(__name__, others)) and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


_run_hidden_module()
if "CROSSRIG_COVERAGE" in os.environ:
    _start(os.environ["CROSSRIG_COVERAGE"])
