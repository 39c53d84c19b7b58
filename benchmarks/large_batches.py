"""ResNet50 at batch 1 to 256, in a fresh clone: compiled for x86 and CUDA, then verified and timed on x86.

./bootstrap python benchmarks/large_batches.py        # on Linux; up to half an hour on 2 cores
"""

import json
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from main_job import Clone


class PeakMemory(threading.Thread):
    """The largest sum of the resident sizes of all that this process has started, in bytes."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.peak = 0
        self.ended = threading.Event()

    def run(self) -> None:
        while not self.ended.wait(0.25):
            self.peak = max(self.peak, resident("self"))


def resident(process: str) -> int:
    total = 0
    with suppress(FileNotFoundError, ProcessLookupError):
        total = int(Path(f"/proc/{process}/statm").read_text().split()[1]) * 4096
        for children in Path(f"/proc/{process}/task").glob("*/children"):
            total += sum(map(resident, children.read_text().split()))
    return total


def megabytes(paths) -> str:
    return f"{sum(path.stat().st_size for path in paths) / 1e6:.1f} MB"


def stage(clone: Clone, *command: str) -> None:
    memory = PeakMemory()
    memory.start()
    seconds, printed, _ = clone.run(*command)
    memory.ended.set()
    print(printed[printed.rindex("\nran ") :].split("\n", 2)[2])
    print(
        f"{' '.join(command)}: {seconds:.0f} s; all its processes held at most {memory.peak / 1e9:.1f} GB\n", flush=True
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        fresh = Clone(Path(temporary))
        stage(fresh, "crossrig", "run", "//...", "--preset", "comp-stats-large")
        stage(fresh, "nox", "-s", "benchmark-x86", "--", "--preset", "x86-large")
        print("Verified:", json.dumps({entry["name"]: entry["verified"] for entry in fresh.results()}))
        folder = fresh.root / "build/models/resnet50"
        print(
            "IREE's weights:", megabytes(folder.rglob("*.irpa")), "beside modules of", megabytes(folder.rglob("*.vmfb"))
        )
        print("Everything under build/models:", megabytes(path for path in folder.rglob("*") if path.is_file()))
