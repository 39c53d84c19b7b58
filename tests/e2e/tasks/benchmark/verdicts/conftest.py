"""Benchmarks that report the times which their files hold, so that no test rests on this machine's speed."""

import json

import pytest

REPORT = """
    printf '{"benchmarks": ['
    while read -r name time; do
        printf '%s{"name": "%s", "real_time": %s}' "$comma" "$name" "$time"
        comma=,
    done
    echo ']}'
"""


@pytest.fixture
def bench(rig):
    """Write a package whose benchmark `speed` reports these times, after a build that copies them."""

    def write(package="lib", *, speed=None, build=None, **times):
        tasks = {
            "build": {"run": "mkdir -p out && cp times out/", "inputs": ["times"], "outputs": ["out"]} | (build or {}),
            "speed": {
                "uses": "benchmark",
                "run": "sh report.sh < out/times",
                "format": "google-benchmark",
                "deps": [":build"],
            }
            | (speed or {}),
        }
        rig.write(
            {
                ".gitignore": "out/\nbuild/\n",
                f"{package}/report.sh": REPORT,
                f"{package}/times": "".join(f"{name} {time}\n" for name, time in times.items()),
                f"{package}/tasks.yaml": json.dumps({"tasks": tasks}),
            }
        )

    return write


@pytest.fixture
def judged(rig):
    """Run a command with --json, and give its verdicts by name."""

    def run(*arguments, status=0):
        report = json.loads(rig(*arguments, "--json", status=status).stdout)
        assert report["schema"] == 1
        return {one["name"]: one for one in report["benchmarks"]}

    return run


@pytest.fixture
def git_state(rig):
    """Every file of the repository's own folder, and what git says of the work tree."""

    def read():
        files = {path: path.read_bytes() for path in (rig.root / ".git").rglob("*") if path.is_file()}
        return files, rig.git("--no-optional-locks", "status", "--porcelain")

    return read


@pytest.fixture
def stored(rig):
    """Write a results file of these times, each a number or None for a failure. Returns its path."""

    def write(times, commit=None, name=None, modules=(), **more):
        benchmarks = [
            {"id": key, "name": key, "label": f"//lib:{key}", "status": "ran", "runs_ns": [[time]] * 3}
            | ({"status": "failed", "reason": "crashed", "runs_ns": []} if time is None else {})
            | more.get("entry", {})
            for key, time in times.items()
        ]
        more.pop("entry", None)
        content = {"schema": 1, "commit": commit, "device": "box", "benchmarks": benchmarks, "modules": modules}
        path = rig.outside / (name or f"results-{len(list(rig.outside.iterdir()))}.json")
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(content | more))
        return str(path)

    return write
