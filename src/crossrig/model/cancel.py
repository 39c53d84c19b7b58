"""Asking a run to stop."""

import time

from crossrig.model.errors import Cancelled


class Cancel:
    """A flag that threads poll. Unlike `threading.Event` it takes no lock, so a signal handler may set it."""

    def __init__(self) -> None:
        self.requested = False
        self.insisted = False
        """It came from outside the terminal, so it also ends a command that has the terminal."""

    def request(self, *, insist: bool = False) -> None:
        """Ask the run to stop."""
        self.requested = True
        self.insisted |= insist

    def check(self) -> None:
        """Raise Cancelled if the run is to stop."""
        if self.requested:
            raise Cancelled

    def sleep(self, seconds: float) -> None:
        """Check, and then wait."""
        self.check()
        time.sleep(seconds)
