"""Invented histories for the dashboard, and a browser to open it in."""

import hashlib
import math
import random
import re
import shutil
from contextlib import contextmanager
from typing import NamedTuple

from playwright.sync_api import sync_playwright

from crossrig_tasks.benchmark.history.store import HistoryStore, Published
from crossrig_tasks.benchmark.results.records import Benchmark, ModuleStatistics, Results

START, HOURS_APART = 1_780_000_000, 6
FAILED = 0
"""As a factor, it makes a series fail."""


class Invented(NamedTuple):
    """A series of times. `steps` has the factor that each commit brings."""

    name: str
    device: str = "desk"
    steps: dict = {}  # noqa: RUF012
    level: float = 1e7
    measured: range = range(10**6)
    noise: float = 0.02


def commit_id(at):
    return hashlib.sha1(b"%d" % at).hexdigest()


def benchmark(series, at, chance):
    """A name like `net-b8+tuned@x86` is a model's."""
    factor = math.prod(factor for when, factor in series.steps.items() if when <= at)
    level = series.level * factor * math.exp(chance.gauss(0, series.noise))
    runs = [[round(level * chance.uniform(0.99, 1.01), 3) for _ in range(3)] for _ in range(5)]
    fields = {"status": "ran", "runs_ns": runs, "median_ns": level}
    fields = fields if factor else {"status": "failed", "reason": f"exited with status {at}"}
    if sized := re.fullmatch(r"(.*)-b(\d+)\+.*", series.name):
        fields |= {"model": sized[1], "batch": int(sized[2]), "module": f"{sized[1]} module"}
    identity = f"{series.name} {series.device}" if sized else f"//{series.name}"
    return Benchmark(id=identity, name=series.name, label=f"//{series.name}", **fields)


def invent(folder, series, count, subjects=None, *, ids=None, settings=lambda at: {}):
    """Each model also has a size. `settings` gives more fields for a commit's results, such as its environment."""
    chance, store = random.Random(0), HistoryStore(str(folder), create=True)
    for at in range(count):
        for device in dict.fromkeys(one.device for one in series):
            entries = [benchmark(one, at, chance) for one in series if one.device == device and at in one.measured]
            modules = {one.module: one.name for one in reversed(entries) if one.module}
            results = Results(
                commit=ids[at] if ids else commit_id(at),
                device=device,
                benchmarks=entries,
                modules=[ModuleStatistics(id=key, name=name, file_bytes=170_000) for key, name in modules.items()],
                **settings(at),
            )
            subject, time = (subjects or {}).get(at, f"Change {at}"), START + HOURS_APART * 3600 * at
            if entries:
                store.add(Published(subject=subject, commit_time=time, results=results))
    return store


@contextmanager
def browser_page(**settings):
    """With no network: it is offline, and no name resolves."""
    flags = ["--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server"]
    with (
        sync_playwright() as driver,
        driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags) as browser,
    ):
        yield browser.new_page(offline=True, **settings)
