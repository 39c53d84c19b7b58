"""`--publish`, with which `ab` and `bisect` add their verdicts to the history."""

import argparse
import sys

import msgspec

from crossrig.api import Commits, Plugins
from crossrig_tasks.benchmark.history.annotations import verdicts_to_publish
from crossrig_tasks.benchmark.history.location import HistoryLocation, add_history


def add_publish(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--publish", action="store_true", help="add the verdict to the history, for `report`")
    add_history(parser)


class VerdictPublisher:
    """Made before anything is measured, so that a history that cannot be used is refused then."""

    def __init__(self, arguments: argparse.Namespace, plugins: Plugins) -> None:
        self._history = HistoryLocation(plugins, arguments.history) if arguments.publish else None
        self._store = self._history.store(create=True) if self._history else None

    def publish(self, printed: msgspec.Struct) -> None:
        """`printed` is the record that `--json` prints."""
        if self._history and self._store:
            commits = Commits(self._history.root)
            self._store.annotate(verdicts_to_publish(msgspec.to_builtins(printed), commits, "The verdict"))
            print("Published the verdict.", file=sys.stderr)
