"""Build a dashboard of 200 series of times over 1,000 commits, and use it in Chromium. The history is invented.

./bootstrap python benchmarks/dashboard.py [PICTURE]
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/support"))

import histories

MODELS = ["resnet50", "minilm", "mobilenet", "bert", "whisper", "vit", "unet", "yolo", "t5", "clip"]
STEPS = {
    ("resnet50-b1+tuned@x86", "desk"): {310: 0.82, 640: 1.09, 972: 1.16},
    ("minilm-b8+default@x86", "cloud"): {984: 1.11},
    ("bert-b64+tuned@x86", "desk"): {990: 0.85},
    ("whisper-b1+default@x86", "cloud"): {500: 0.93},
}
SUBJECTS = {
    310: "Fuse the pooling",
    500: "Use IREE 3.14",
    640: "Check bounds",
    972: "Tile by 16",
    984: "Pad the keys",
    990: "Hoist the masks",
}
DRAWN = "() => new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def timed(name, action):
    began = time.perf_counter()
    action()
    print(f"{name}: {time.perf_counter() - began:.2f} s", flush=True)


def settle(page):
    page.wait_for_selector("#chart .points_marks path", state="attached")
    page.evaluate(DRAWN)


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        histories.invent(folder / "history", MODELS, 1000, STEPS, SUBJECTS)
        (folder / "registry.yaml").write_text("version: 1\nhistory: {commit_url: 'https://example.invalid/{commit}'}")
        command = [sys.executable, "-m", "crossrig", "report", "--history", "history", "--output", "index.html"]
        timed("Build", lambda: subprocess.run(command, cwd=folder, check=True))
        print(f"Size: {(folder / 'index.html').stat().st_size / 1e6:.1f} MB")
        with histories.browser_page(viewport={"width": 1240, "height": 760}) as page:
            timed("Open", lambda: (page.goto((folder / "index.html").as_uri()), settle(page)))
            found = page.evaluate("series.reduce((sum, one) => sum + one.segments.length - 1, 0)")
            print(f"Change points: {found} found, {sum(map(len, STEPS.values()))} planted")
            if sys.argv[1:]:
                page.screenshot(path=sys.argv[1])
            timed("Choose a series", lambda: (page.locator("#rows td:first-child").nth(5).click(), settle(page)))
            timed("Filter", lambda: (page.select_option("#model", "bert"), settle(page)))


if __name__ == "__main__":
    main()
