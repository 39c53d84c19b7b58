"""Whether two commands take a model that we did not write to a verified time, on each runtime that reads it.

./bootstrap python benchmarks/models.py models.jsonl              # about half an hour, and 8 GB of downloads
./bootstrap python benchmarks/models.py models.jsonl minilm vit   # two of the models

Each model gets an empty workspace. It is added to the file, so the same command goes on where it was stopped.
"""

import argparse
import functools
import json
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from crossrig import machine

NATIVE = "x86" if machine.architecture() == "x86_64" else "arm64"
MEDIAPIPE = "mediapipe==0.10.21"
"""Its wheel holds TFLite models, by Google, under the Apache licence."""
BUILT_ON = {
    "minilm": "Xenova/all-MiniLM-L6-v2",
    "resnet18": "timm/resnet18.a1_in1k",
    "vit": "google/vit-base-patch16-224",
    "distilbert": "distilbert/distilbert-base-uncased",
    "distilgpt2": "distilbert/distilgpt2",
    "face-landmarks": "face_landmark.tflite",
    "face-detection": "face_detection_short_range.tflite",
    "iris": "iris_landmark.tflite",
    "selfie": "selfie_segmentation.tflite",
}
HELD_OUT = {
    "dinov2": "facebook/dinov2-small",
    "ms-marco": "cross-encoder/ms-marco-MiniLM-L6-v2",
    "t5": "google-t5/t5-small",
    "whisper": "openai/whisper-tiny",
    "palm": "palm_detection_lite.tflite",
}


def crossrig(root, *arguments):
    command = [sys.executable, "-m", "crossrig", *arguments, "--executor=host"]
    return subprocess.run(command, cwd=root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


@functools.cache
def mediapipe(folder):
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", MEDIAPIPE, "--dest", folder]
    subprocess.run(command, check=True, capture_output=True)
    return zipfile.ZipFile(next(folder.glob("mediapipe-*.whl")))


def fetched(source, folder):
    """What `models add` is given."""
    if not source.endswith(".tflite"):
        return source
    wheel = mediapipe(folder)
    (path := folder / source).write_bytes(wheel.read(next(one for one in wheel.namelist() if one.endswith(source))))
    return str(path)


def trial(name, source, folder, target):
    (root := folder / name).mkdir()
    done = crossrig(root, "models", "add", fetched(source, folder), f"--name={name}")
    if not done.returncode:
        done = crossrig(root, "run", f"//models:{name}-b1", "--kind=benchmark", f"--target={target}")
    files = root.glob("build/results/benchmark-results-*.json")
    entries = [entry for path in files for entry in json.loads(path.read_bytes())["benchmarks"]]
    times = {re.split("[+@]", one["name"])[1]: one["verified"] and one["median_ns"] for one in entries}
    # The last line that a failed task printed.
    problems = re.findall(r"^  \| (.*)\n(?!  \|)", done.stdout, re.MULTILINE)
    claims = sorted({one["verification"] for one in entries if one["verified"]})
    return {"name": name, "target": target, "times": times, "claims": claims, "problems": problems}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("names", nargs="*", help=", ".join(sources := BUILT_ON | HELD_OUT))
    parser.add_argument("--target", default=NATIVE)
    arguments = parser.parse_args()
    arguments.file.touch()
    done = list(map(json.loads, arguments.file.read_text().splitlines()))
    for name in arguments.names or sources:
        if not any((one["name"], one["target"]) == (name, arguments.target) for one in done):
            with tempfile.TemporaryDirectory() as folder, arguments.file.open("a") as file:
                done.append(trial(name, sources[name], Path(folder), arguments.target))
                print(json.dumps(done[-1]), file=file)
    for one in done:
        times = (
            f"{runtime} {time / 1e6:.3g} ms" if time else f"{runtime} FAILED" for runtime, time in one["times"].items()
        )
        print(f"{one['name']} on {one['target']}: {', '.join(times)}", *one["claims"], *one["problems"], sep="\n  ")


if __name__ == "__main__":
    main()
