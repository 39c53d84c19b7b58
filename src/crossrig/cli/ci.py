"""The last steps of a workflow.

`gate` fails if a job that the plan required failed or never ran. It reads $NEEDS, which is toJSON(needs).
`comment` adds a file to the job's summary, and makes it the pull request's one comment.

examples:
  NEEDS="$(cat needs.json)" crossrig ci gate
  crossrig ci comment comment.md
"""

import argparse
import os
import sys
from pathlib import Path

from crossrig.ci.gate import gate_failures
from crossrig.ci.github_comment import Forbidden, keep_comment
from crossrig.ci.github_event import read_event
from crossrig.ci.github_outputs import append
from crossrig.model.errors import UsageError
from crossrig.plugins.loading import Plugins


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=["gate", "comment"])
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="for comment: its Markdown")
    parser.add_argument("--event", type=Path, metavar="FILE", help="(default: $GITHUB_EVENT_PATH)")


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    if (arguments.action == "comment") != bool(arguments.file):
        raise UsageError("`crossrig ci comment` needs a file, and `gate` takes none.")
    if arguments.action == "gate":
        faults = gate_failures(os.environ.get("NEEDS", ""))
        print("\n".join(faults) or "Every job that was planned has passed.")
        return int(bool(faults))
    text, event = arguments.file.read_text("utf-8-sig", errors="replace"), read_event(arguments.event)
    append("GITHUB_STEP_SUMMARY", text)
    if event and (request := event.pull_request):
        try:
            print(f"{keep_comment(request.number, text)} the comment on pull request {request.number}.")
        except Forbidden as refusal:
            print(
                f"warning: {refusal} A fork's token may not comment; the job's summary has the text.", file=sys.stderr
            )
    return 0
