"""Build a dashboard of 2,000 series of times over 1,000 commits, and use it in Chromium. The history is invented.

./bootstrap python benchmarks/dashboard.py   # about five minutes, most of them to invent it
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/support"))

import histories

COMMITS, EVERY = 1000, 20
NAMES = [f"net{at}-b{batch}+{config}@x86" for at in range(100) for batch in (1, 8, 64, 128, 256) for config in "ab"]
DRAWN = "() => new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def timed(name, action):
    began = time.perf_counter()
    result = action()
    print(f"{name}: {time.perf_counter() - began:.2f} s", flush=True)
    return result


def main():
    planted = {name: 10 + 37 * at % (COMMITS - 10) for at, name in enumerate(NAMES[::EVERY])}
    series = [
        histories.Invented(name, device, {planted[name]: 1.25} if name in planted else {})
        for name in NAMES
        for device in ("desk", "cloud")
    ]
    with tempfile.TemporaryDirectory() as name:
        histories.invent(Path(name, "history"), series, COMMITS)
        command = [sys.executable, "-m", "crossrig", "report", "--history=history", "--output=index.html", "--json"]
        events = json.loads(timed("Build", lambda: subprocess.check_output(command, cwd=name)))["events"]
        right = sum(one["commits"] == [histories.commit_id(planted.get(one["series"][0], -1))] for one in events)
        print(f"Events: {len(planted)} planted, {right} at their own commits, {len(events) - right} others")
        print(f"Size: {Path(name, 'index.html').stat().st_size / 1e6:.1f} MB")
        with histories.browser_page(viewport={"width": 1240, "height": 800}) as page:
            actions = {
                "Open": lambda: page.goto(Path(name, "index.html").as_uri()),
                "Filter the front page": lambda: page.fill("#q", "b1"),
                "List the series": lambda: page.click("#views >> text=Series"),
                "Filter them": lambda: page.fill("#q", "net1 desk"),
                "Compare two commits": lambda: page.click("#views >> text=Two commits"),
                "Filter those to all": lambda: page.fill("#q", ""),
                "Show the models": lambda: page.click("#views >> text=Models"),
                "Chart a row": lambda: page.locator("tbody a").first.click(),
            }
            for what, action in actions.items():
                timed(what, lambda action=action: (action(), page.evaluate(DRAWN)))


if __name__ == "__main__":
    main()
