"""Whether instruction counts repeat, and show a 0.5% change, for zlib on x86, arm64 and RISC-V.

./bootstrap python benchmarks/instruction_counts.py

It needs Debian on x86, with g++-aarch64-linux-gnu and qemu-user.
"""

import json
import tempfile
from pathlib import Path

from planted.programs import commit, run_ab
from real_projects import apt_options, run

TARGETS, RUNS = ("x86", "arm64", "riscv"), 10
DRIVER = """
#include <stdlib.h>
#include "zlib/zlib.h"
static unsigned char text[12000], packed[24000];
int main(int count, char **words) {
  for (size_t at = 0; at < sizeof text; at++) text[at] = "eeettaoinshr  \\n."[rand() % 16];
  for (long rounds = atol(words[1]); rounds--;) {
    uLongf size = sizeof packed;
    if (compress(packed, &size, text, sizeof text) != Z_OK) return 1;
  }
}
"""
SOURCES = " ".join(f"zlib/{name}.c" for name in ("adler32", "compress", "crc32", "deflate", "trees", "zutil"))


def declare(root, rounds):
    compiling = f"$CC -O2 driver.c {SOURCES} -o work-{{target}}"
    build = {"run": compiling, "inputs": ["driver.c", "zlib"], "outputs": ["work-{target}"]}
    speed = {
        "uses": "benchmark",
        "run": ["./work-{target}", str(rounds)],
        "deps": [":build"],
        "record": ["instructions"],
    }
    tasks = {"build": build | {"targets": TARGETS}, "speed": speed | {"targets": TARGETS}}
    (root / "tasks.yaml").write_text(json.dumps({"tasks": tasks}))


def count(root, target):
    run(root, "crossrig", "run", f":speed+instructions@{target}")
    latest = max((root / "build/results").iterdir(), key=lambda path: path.stat().st_mtime)
    return json.loads(latest.read_bytes())["benchmarks"][0]["metrics"]["instructions"]["values"][0]


def main():
    with tempfile.TemporaryDirectory() as temporary:
        downloads, root = Path(temporary), Path(temporary, "workspace")
        (root / "zlib").mkdir(parents=True)
        run(
            downloads, "apt-get", *apt_options("bookworm", downloads), "source", "--download-only", "--tar-only", "zlib"
        )
        run(root / "zlib", "tar", "--strip-components=1", "-xf", next(downloads.glob("zlib_*.orig.tar.*[z2]")))
        for name, text in {"driver.c": DRIVER, "registry.yaml": "version: 1\n", ".gitignore": "/work-*\n"}.items():
            (root / name).write_text(text)
        declare(root, 200)
        commit(root)
        print(
            f"| Target | Count | Range of {RUNS} runs | Against itself | With 0.5% more work |\n|---|---|---|---|---|"
        )
        for target in TARGETS:
            counts, cells = [count(root, target) for _ in range(RUNS)], []
            for rounds in (200, 201):
                declare(root, rounds)
                found = run_ab(root, f":speed@{target}", "--metric=instructions")
                cells.append(f"`{found['verdict']}`, {found['change']:+.4%}")
            declare(root, 200)
            print(
                f"| {target} | {counts[0]:,.0f} | {max(counts) - min(counts):,.0f} | {' | '.join(cells)} |", flush=True
            )


if __name__ == "__main__":
    main()
