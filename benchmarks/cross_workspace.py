"""zlib, libpng and qrencode, from `crossrig init` to passing tests on x86, arm64 and RISC-V.

./bootstrap python benchmarks/cross_workspace.py [--keep FOLDER]

The only edit is to add `targets`. It needs Debian on x86, with cmake, g++-aarch64-linux-gnu,
libc6-riscv64-cross, ninja-build and qemu-user. libpng's tests take many minutes under qemu, even in the mode `release`.
"""

import argparse
import json
import os
import shutil
import tempfile
from pathlib import Path

import yaml
from real_projects import apt_options, run

PROJECTS = {"zlib": "zlib", "libpng": "libpng1.6", "qrencode": "qrencode"}
TARGETS = ["x86", "arm64", "riscv"]


def prepare(root: Path, downloads: Path) -> None:
    for name, package in PROJECTS.items():  # As their authors released them, without Debian's patches.
        run(
            downloads,
            "apt-get",
            *apt_options("bookworm", downloads),
            "source",
            "--download-only",
            "--tar-only",
            package,
        )
        (root / name).mkdir()
        run(root / name, "tar", "--strip-components=1", "-xf", next(downloads.glob(f"{package}_*.orig.tar.*[z2]")))
    # Debian removes zlib's files for Windows, one of which its CMakeLists.txt names on every system.
    (root / "zlib/win32").mkdir(exist_ok=True)
    (root / "zlib/win32/zlib1.rc").touch()
    run(root, "crossrig", "init")
    for name in PROJECTS:
        file = root / name / "tasks.yaml"
        print(f"init wrote for {name}: {file.read_text().splitlines()[1].strip()}")
        written = yaml.load(file.read_text(), yaml.BaseLoader)
        written["tasks"]["cmake"]["targets"] = TARGETS
        file.write_text(yaml.safe_dump(written))


def run_all(root: Path) -> list[dict]:
    summary = root.with_name("summary.json")
    said = run(root, "crossrig", "run", "//...", "--mode=release", "--keep-going", "--summary", summary, check=False)
    with open(root.with_name("run.log"), "a") as log:
        log.write(said)
    return json.loads(summary.read_bytes())["tasks"]


def writes_a_png(root: Path, target: str) -> bool:
    """qrencode's own tests write no picture. This one goes through the workspace's libpng and zlib."""
    picture = root / f"{target}.png"
    run(
        root,
        "crossrig",
        "exec",
        f"//qrencode:cmake@{target}",
        "--mode=release",
        "--",
        "qrencode",
        "-o",
        picture.name,
        "crossrig",
    )
    commands = (root / f"qrencode/crossrig-out/cmake-{target}/compile_commands.json").read_text()
    return picture.read_bytes().startswith(b"\x89PNG") and f"libpng/crossrig-out/cmake-{target}/install" in commands


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the downloads, builds and logs there")
    with tempfile.TemporaryDirectory() as temporary:
        top = (parser.parse_args().keep or Path(temporary)).absolute()
        shutil.rmtree(root := top / "workspace", ignore_errors=True)
        for folder in (root, top / "downloads"):
            folder.mkdir(parents=True, exist_ok=True)
        os.environ["CROSSRIG_CACHE_DIR"] = str(top / "cache")
        prepare(root, top / "downloads")
        tasks = run_all(root)
        for task in tasks:
            counts = ", ".join(f"{count} {name}" for name, count in (task.get("tests") or {}).items() if count)
            print(f"{task['status']:8} {task['label']:32} {task['seconds']:6.0f} s  {counts}")
        if any(task["status"] not in ("ran", "cached") for task in tasks):
            return 1
        for nth in ("second", "third"):  # zlib's first build renames one of its sources, and so is not cached.
            again = [task["label"] for task in run_all(root) if task["status"] != "cached"]
            print(f"A {nth} run executes: {', '.join(again) or 'nothing'}")
        pictures = {target: writes_a_png(root, target) for target in TARGETS}
        print(f"qrencode writes a PNG file: {pictures}")
    return int(bool(again) or not all(pictures.values()))


if __name__ == "__main__":
    raise SystemExit(main())
