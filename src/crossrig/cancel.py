"""Asking a run to stop."""

import time

from crossrig.errors import Cancelled


class Cancel:
    """A flag that threads poll. Unlike `threading.Event` it takes no lock, so a signal handler may set it."""

    def __init__(self) -> None:
        self.requested = False

    def request(self) -> None:
        self.requested = True

    def check(self) -> None:
        if self.requested:
            raise Cancelled

    def sleep(self, seconds: float) -> None:
        self.check()
        time.sleep(seconds)
