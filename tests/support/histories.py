"""Invented histories for the dashboard, and a browser to open it in."""

import hashlib
import math
import random
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from crossrig_tasks.benchmark.history.store import HistoryStore, Published
from crossrig_tasks.benchmark.results.records import Benchmark, ModuleStatistics, Results

BATCHES = (1, 8, 64, 128, 256)
CONFIGS = ("default", "tuned")
DEVICES = ("desk", "cloud")


def commit_id(at):
    return hashlib.sha1(b"%d" % at).hexdigest()


def invent(folder, models, commits, steps, subjects=None):
    """Twenty series of times and one of sizes for each model, with 2% of noise.

    `steps` has, for a series' name and device, the factor that each commit brings. The image changes halfway.
    """
    noise, store = random.Random(0), HistoryStore(str(folder), create=True)

    def benchmark(at, device, model, batch, config):
        name = f"{model}-b{batch}+{config}@x86"
        factor = math.prod(factor for when, factor in steps.get((name, device), {}).items() if when <= at)
        level = 1e7 * (3 + batch) * factor * (0.6 if config == "tuned" else 1) * math.exp(noise.gauss(0, 0.02))
        runs = [[round(level * noise.uniform(0.99, 1.01), 3) for _ in range(3)] for _ in range(5)]
        timing = {"status": "ran", "runs_ns": runs, "median_ns": level} if factor else {"status": "failed"}
        return Benchmark(id=f"{name} {device}", name=name, model=model, batch=batch, **timing)

    for at in range(commits):
        for device in DEVICES:
            cases = [(model, batch, config) for model in models for batch in BATCHES for config in CONFIGS]
            results = Results(
                commit=commit_id(at),
                device=device,
                environment=f"image iree {'3.13' if at < commits // 2 else '3.14'}",
                benchmarks=[benchmark(at, device, *case) for case in cases],
                modules=[ModuleStatistics(id=model, name=model, file_bytes=170_000) for model in models],
            )
            subject = (subjects or {}).get(at, f"Change {at}")
            store.add(Published(subject=subject, commit_time=1_780_000_000 + 7200 * at, results=results))


@contextmanager
def browser_page(**settings):
    """With no network: it is offline, and no name resolves."""
    flags = ["--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server"]
    with (
        sync_playwright() as driver,
        driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags) as browser,
    ):
        yield browser.new_page(offline=True, **settings)
