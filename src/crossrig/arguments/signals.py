"""Turning Ctrl-C, and the signals that CI systems send, into an orderly stop."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from crossrig.model.cancel import Cancel


@contextmanager
def cancel_on_signals() -> Iterator[Cancel]:
    """Meanwhile, Ctrl-C and SIGTERM set the flag that this gives, and raise nothing."""
    cancel = Cancel()
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # Under nohup, it stays ignored.
        numbers.append(signal.SIGHUP)
    previous = {
        number: signal.signal(number, lambda got, _: cancel.request(insist=got != signal.SIGINT)) for number in numbers
    }
    try:
        yield cancel
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
