"""Backfill a history of a real project's releases, settle what is suspected, and make its dashboard.

./bootstrap python benchmarks/real_history.py FOLDER [PICTURE]   # about ten minutes

The project is SQLGlot, by Toby Mao and others, under the MIT licence. Its wheels become the commits of a repository,
each with its release's date. The same command goes on where it was stopped.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from datetime import datetime
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/support"))

import histories

RELEASES = 70
BENCHMARK = '''
import json, timeit
import sqlglot
from sqlglot.tokens import Tokenizer

QUERY = """
    WITH spent AS (SELECT c.id, SUM(o.price * (1 - o.discount)) AS total FROM customers AS c
    JOIN orders AS o ON c.id = o.customer WHERE o.placed >= CAST('2020-01-01' AS DATE) GROUP BY c.id)
    SELECT id, CASE WHEN total > 100 THEN 'high' ELSE 'low' END AS band, RANK() OVER (ORDER BY total DESC)
    FROM spent WHERE id IN (SELECT customer FROM returns WHERE reason LIKE '%late%') ORDER BY total LIMIT 10
"""
tree = sqlglot.parse_one(QUERY)
work = {"tokenize": lambda: Tokenizer().tokenize(QUERY), "parse": lambda: sqlglot.parse_one(QUERY)}
work["generate"] = tree.sql
times = {name: min(timeit.repeat(one, number=5, repeat=20)) / 5 for name, one in work.items()}
rows = [{"name": name, "real_time": time, "time_unit": "s"} for name, time in times.items()]
print(json.dumps({"benchmarks": rows}))
'''
FILES = {
    "registry.yaml": "version: 1\nhistory: {store: ../history}\nmeasuring: {overlay: [speed.py]}\n",
    "tasks.yaml": f"tasks:\n  sqlglot:\n    uses: benchmark\n    format: google-benchmark\n"
    f"    run: [{sys.executable}, speed.py]\n",
    "speed.py": BENCHMARK,
}


def pip(*arguments):
    return subprocess.run([sys.executable, "-m", "pip", *arguments], capture_output=True, text=True, check=True).stdout


def make_repository(root, wheels):
    listed = re.search("Available versions: (.*)", pip("index", "versions", "sqlglot"))[1].split(", ")[::-1]
    minor = [version for version in listed if version.endswith(".0") and int(version.partition(".")[0]) >= 10]
    subprocess.run(["git", "init", "--quiet", root], check=True)
    for version in minor[:: -max(1, len(minor) // RELEASES)][::-1]:
        pip("download", "--no-deps", "--only-binary=:all:", f"sqlglot=={version}", "--dest", wheels)
        shutil.rmtree(root / "sqlglot", ignore_errors=True)
        with zipfile.ZipFile(next(wheels.glob(f"sqlglot-{version}-*.whl"))) as wheel:
            wheel.extractall(root, [name for name in wheel.namelist() if name.startswith("sqlglot/")])
            date = datetime(*max(member.date_time for member in wheel.infolist())).isoformat()
        who = {"NAME": "crossrig", "EMAIL": "crossrig@example.invalid", "DATE": date}
        variables = os.environ | {f"GIT_{role}_{key}": who[key] for role in ("AUTHOR", "COMMITTER") for key in who}
        for command in (["add", "."], ["commit", "--quiet", "-m", f"SQLGlot {version}"], ["tag", version]):
            subprocess.run(["git", *command], cwd=root, env=variables, check=True)
    for name, text in FILES.items():
        (root / name).write_text(text)


def main():
    folder = Path(sys.argv[1]).resolve()
    if not (root := folder / "sqlglot").exists():
        make_repository(folder / "partial", folder / "wheels")
        (folder / "partial").rename(root)
    first = subprocess.check_output(["git", "rev-list", "--max-parents=0", "HEAD"], cwd=root, text=True).strip()
    crossrig = [sys.executable, "-m", "crossrig"]
    subprocess.run([*crossrig, "backfill", f"{first}..", ":sqlglot", "--executor=host"], cwd=root, check=True)
    for event in json.loads(subprocess.check_output([*crossrig, "report", "--json"], cwd=root))["events"]:
        if (event["direction"], event["status"]) == ("regressed", "suspected"):
            # One process times all three series, so a profile of it would mix them.
            bisecting = [*shlex.split(event["changes"][0]["command"])[1:], "--no-why"]
            subprocess.run([*crossrig, *bisecting, "--executor=host"], cwd=root)
    subprocess.run([*crossrig, "report"], cwd=root, check=True)
    for picture in sys.argv[2:]:
        with histories.browser_page(viewport={"width": 1240, "height": 800}) as page:
            page.goto((root / "build/results/dashboard.html").as_uri())
            page.screenshot(path=picture)


if __name__ == "__main__":
    main()
