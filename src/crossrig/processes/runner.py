"""Running one command on this machine, and leaving none of its processes behind."""

import itertools
import mmap
import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO

from crossrig.files.locks import lock_descriptors
from crossrig.files.removal import remove_path
from crossrig.model.cancel import Cancel
from crossrig.model.execution import Exit, Output
from crossrig.model.units import format_duration
from crossrig.processes import watchdog
from crossrig.processes.time_slices import TIME_SLICES

GRACE_SECONDS = 2.0
"""How long a command has between SIGTERM and SIGKILL."""
_CRASHES = (signal.SIGILL, signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGKILL, signal.SIGSEGV)
_POLL_MILLISECONDS = 50
_RECENT_SECONDS = 0.1
_MOST_AT_ONCE = 1024


class ProcessRunner:
    def __init__(self, cancel: Cancel) -> None:
        self._cancel = cancel
        self._numbers = itertools.count()
        self._mark = os.urandom(8).hex()
        self._starting = threading.Lock()
        self._watchdog: subprocess.Popen[bytes] | None = None
        self._running: set[int] = set()
        self._shells: dict[str, str | None] = {}
        self._temporary = ""
        self._reusable_folders: list[str] = []
        self._groups = memoryview(b"").cast("i")

    @contextmanager
    def temporary_folder(self, reusable: Callable[[str], bool] | None = None) -> Iterator[str]:
        """With `reusable`, it may be one that an earlier caller had, and that this has passed."""
        self._start()
        with self._starting:
            folder = self._reusable_folders.pop() if reusable and self._reusable_folders else ""
        if not folder:
            os.mkdir(folder := f"{self._temporary}/{next(self._numbers)}")
        try:
            yield folder
        finally:
            if reusable and reusable(folder):
                self._reusable_folders.append(folder)
            else:
                with suppress(OSError):  # The watchdog tries again in another way.
                    remove_path(folder)

    def run(
        self,
        argv: Sequence[str],
        folder: Path,
        variables: Mapping[str, str],
        output: Output,
        *,
        timeout: float | None = None,
        stdout: IO[bytes] | None = None,
    ) -> Exit:
        """Raises Cancelled if the run is interrupted, whatever the command then exits with."""
        self._cancel.check()
        self._start()
        mark = f"{self._mark}-{next(self._numbers)}."
        reader, writer = os.pipe()
        with ExitStack() as cleanup:
            cleanup.callback(os.close, reader)
            had_slice = TIME_SLICES.end()  # Starting a process waits for its exec.
            try:
                process = subprocess.Popen(
                    argv,
                    executable=self._shell(variables) if argv[0] == "sh" else None,
                    cwd=folder,
                    env={**variables, watchdog.MARK: mark},
                    stdin=subprocess.DEVNULL,
                    stdout=stdout or writer,
                    stderr=writer,
                    start_new_session=True,
                )
            except OSError as error:
                return Exit(None, f'could not start "{argv[0]}": {error.strerror}')
            finally:
                os.close(writer)
            began, place = time.monotonic(), None
            self._running.add(process.pid)
            try:
                place = self._list_group(process.pid)
                in_time = self._relay_output(process, reader, output, timeout)
            finally:
                if had_slice:
                    TIME_SLICES.begin()
                watchdog.signal_group(process.pid, signal.SIGKILL)
                process.wait()
                self._running.discard(process.pid)
                recent = time.monotonic() < began + _RECENT_SECONDS
                candidates = (
                    partial(watchdog.started_since, process.pid, self._running) if recent else watchdog.list_processes
                )
                watchdog.kill_marked(mark, candidates, {process.pid})
                if place is not None:
                    self._groups[place] = 0
            _drain(reader, output)
        self._cancel.check()
        return describe_exit(process.returncode) if in_time else timed_out(timeout or 0)

    def run_in_foreground(self, argv: Sequence[str], folder: Path, variables: Mapping[str, str]) -> Exit:
        """Run with this process's terminal. The terminal sends Ctrl-C to the command itself, which may go on."""
        self._start()
        mark = f"{self._mark}-{next(self._numbers)}."
        try:
            process = subprocess.Popen(argv, cwd=folder, env={**variables, watchdog.MARK: mark})
        except OSError as error:
            return Exit(None, f'could not start "{argv[0]}": {error.strerror}')
        try:
            while process.poll() is None and not (self._cancel.insisted if os.isatty(0) else self._cancel.requested):
                time.sleep(_POLL_MILLISECONDS / 1000)
        finally:
            process.kill()
            process.wait()
            watchdog.kill_marked(mark)
        return describe_exit(process.returncode)

    @contextmanager
    def awaiting(self, process: int) -> Iterator[None]:
        """For one that ends by itself when the runner is killed. The run's locks then last until it has."""
        self._start()
        place = self._list_group(-process)
        try:
            yield
        finally:
            if place is not None:
                self._groups[place] = 0

    def close(self) -> None:
        if self._watchdog:
            with suppress(OSError):
                remove_path(self._temporary)
            if not os.path.exists(self._temporary):
                self._watchdog.kill()  # It has nothing to do, and may still be starting.
            self._watchdog.communicate()
            self._watchdog = None

    def _relay_output(
        self, process: "subprocess.Popen[bytes]", reader: int, output: Output, timeout: float | None
    ) -> bool:
        """Pass on the output until the first process ends. Returns whether it did so within its time."""
        deadline = time.monotonic() + timeout if timeout else float("inf")
        stopping = False
        poller = select.poll()
        poller.register(reader, select.POLLIN)
        with ExitStack() as cleanup:
            # Without a pidfd, the end of the process is noticed at the next poll instead of at once.
            with suppress(AttributeError, OSError):
                ended = os.pidfd_open(process.pid)
                cleanup.callback(os.close, ended)
                poller.register(ended, select.POLLIN)
            # When it is stopped, `sh -c` ends at once, and what it started still needs its grace.
            while process.poll() is None or (stopping and watchdog.signal_group(process.pid, 0)):
                if process.returncode is not None:
                    time.sleep(0.01)
                if any(descriptor == reader for descriptor, _ in poller.poll(_POLL_MILLISECONDS)):
                    if chunk := os.read(reader, 1 << 16):
                        output(chunk)
                    else:
                        poller.unregister(reader)
                late = time.monotonic() > deadline
                if stopping and late:
                    break
                if not stopping and (late or self._cancel.requested):
                    watchdog.signal_group(process.pid, signal.SIGTERM)
                    stopping, deadline = True, time.monotonic() + GRACE_SECONDS
        return not stopping

    def _shell(self, variables: Mapping[str, str]) -> str | None:
        """Where `sh` is. Looking for it again for each task takes a tenth of the time that starting it does."""
        if (path := variables.get("PATH", os.defpath)) not in self._shells:
            is_fixed = all(map(os.path.isabs, path.split(os.pathsep)))
            self._shells[path] = shutil.which("sh", path=path) if is_fixed else None
        return self._shells[path]

    def _start(self) -> None:
        with self._starting:
            if self._watchdog is None:
                self._temporary = tempfile.mkdtemp(prefix="crossrig-")
                with open(f"{self._temporary}/{watchdog.GROUPS}", "w+b", buffering=0) as listed:
                    listed.write(bytes(4 * _MOST_AT_ONCE))
                    self._groups = memoryview(mmap.mmap(listed.fileno(), 0)).cast("i")
                self._watchdog = subprocess.Popen(
                    [sys.executable, "-I", "-S", watchdog.__file__, self._mark, self._temporary],
                    # Unmarked, so that it is not killed with this runner when an outer runner ends that.
                    env={name: value for name, value in os.environ.items() if name != watchdog.MARK},
                    bufsize=0,
                    pass_fds=lock_descriptors(),
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                )

    def _list_group(self, group: int) -> int | None:
        with self._starting:
            place = next((at for at, listed in enumerate(self._groups) if not listed), None)
            if place is not None:
                self._groups[place] = group
            return place


def describe_exit(code: int) -> Exit:
    if code - 128 in _CRASHES:  # How a shell reports the end of its child.
        return Exit(code, f"exited with status {code}, as after signal {code - 128} ({signal.strsignal(code - 128)})")
    if code >= 0:
        return Exit(code, f"exited with status {code}" if code else None)
    hint = ", which can mean that memory ran out" if code == -signal.SIGKILL else ""
    return Exit(None, f"was killed by signal {-code} ({signal.strsignal(-code)}){hint}")


def timed_out(timeout: float) -> Exit:
    return Exit(None, f"timed out after {format_duration(timeout)}")


def _drain(reader: int, output: Output) -> None:
    """Read what is left in the pipe, without waiting on a writer that could not be found and killed."""
    os.set_blocking(reader, False)
    with suppress(BlockingIOError):
        if chunk := os.read(reader, 1 << 20):
            output(chunk)
