"""Restoring from a remote cache, and sharing tasks over a Dask cluster. All servers are on loopback.

./bootstrap python benchmarks/many_machines.py        # needs nginx, and SeaweedFS's weed
"""

import json
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/support"))

import services
from clusters import Cluster
from crossrig.testing import Rig

ROUNDS = 3
SMALL = {f"p{at}/tasks.yaml": f"tasks: {{t: {{run: seq {at} 2000 > out, outputs: [out]}}}}" for at in range(1000)}
SLEEPING = {"tasks.yaml": json.dumps({"tasks": {f"t{at}": {"run": "sleep 1"} for at in range(40)}})}


def timed(folder: Path, files: dict[str, str], variables: dict[str, str], status: str, *options: str) -> float:
    """In a new checkout with an empty cache."""
    rig = Rig(Path(tempfile.mkdtemp(dir=folder)))
    rig.variables = {name: value for name, value in rig.variables.items() if not name.startswith("AWS_")}
    rig.write(files)
    began = time.monotonic()
    result = rig("run", "//...", *options, variables=variables | {"no_proxy": "127.0.0.1"})
    seconds = time.monotonic() - began
    assert set(result.statuses.values()) == {status} and "warning" not in result.stdout, result.stdout[-2000:]
    return seconds


def restoring(folder: Path) -> None:
    for name in ("nginx", "s3"):
        (folder / name).mkdir()
    with services.webdav(folder / "nginx") as address, services.object_store(folder / "s3") as keys:
        print(f"1,000 small tasks, executed with no remote cache: {timed(folder, SMALL, {}, 'ran'):.1f} s")
        for name, url in (
            ("nginx", address),
            ("SeaweedFS", "s3://bucket/cache"),
            ("a folder", f"file://{folder}/cache"),
        ):
            first = timed(folder, SMALL, keys, "ran", "--remote-cache", url)
            again = statistics.median(
                timed(folder, SMALL, keys, "cached", "--remote-cache", url) for _ in range(ROUNDS)
            )
            print(f"{name}: executed and uploaded in {first:.1f} s, restored in {again:.1f} s", flush=True)


def sharing(folder: Path) -> None:
    with ExitStack() as started:
        clusters = {size: started.enter_context(Cluster(Path(tempfile.mkdtemp(dir=folder)))) for size in (1, 4)}
        for size, cluster in clusters.items():
            cluster.add(*(f"worker{at}" for at in range(size)))
        rounds = [
            [timed(folder, SLEEPING, cluster.variables, "ran", "--executor=dask") for cluster in clusters.values()]
            for _ in range(ROUNDS)
        ]
    one, four = map(statistics.median, zip(*rounds, strict=True))
    print(f"40 tasks of 1 s: {one:.1f} s on one worker, {four:.1f} s on four, {one / four:.2f} times sooner")


if __name__ == "__main__":
    for demonstration in (restoring, sharing):
        if demonstration.__name__ in sys.argv or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as temporary:
                demonstration(Path(temporary))
