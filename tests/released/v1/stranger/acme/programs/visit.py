"""Send a script to the task's device, run it there, and fetch what it wrote."""

import json
import os
from pathlib import Path

from crossrig_tasks.reach.forms import task_link

SCRIPT = 'echo "$ACME_DRIVER, $UNDER, $GIFT" > answer.txt; echo printed; exit 5'


def main():
    script, stdout, answer = (Path(os.environ["TMPDIR"], name) for name in ("script", "stdout", "answer"))
    script.write_text(SCRIPT)
    with task_link() as link:
        folder = link.place("visit", {"bin/script.sh": script})
        status = link.run(["sh", "bin/script.sh"], folder, {"GIFT": "flowers"}, stdout)
        link.fetch(f"{folder}/answer.txt", answer)
        found = {"status": status, "stdout": stdout.read_text(), "answer": answer.read_text()}
        found |= {"device": link.route.name, "silicon": link.route.facts["silicon"]}
    Path("visit.json").write_text(json.dumps(found))


if __name__ == "__main__":
    main()
