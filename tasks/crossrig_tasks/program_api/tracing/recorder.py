"""Running a command, and recording the accesses of all its processes.

A seccomp filter stops a thread only before the calls that name a file, so computation runs at full speed, and static
programs and emulators are seen as any other.
"""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NoReturn

from crossrig_tasks.program_api.tracing.accesses import MARK, UNKNOWN, Access, CannotRecord, Process, Recording
from crossrig_tasks.program_api.tracing.system_calls import ARCHITECTURES, Architecture, calls_of

Observer = Callable[[str, str], None]
"""Is given an access's kind and path before the access happens."""

_STOP_SIGNALS = (signal.SIGSTOP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU)


def record(
    command: Sequence[str],
    variables: Mapping[str, str] | None = None,
    observer: Observer | None = None,
    *,
    stdout: int | None = None,
) -> Recording:
    """Raises CannotRecord. The caller must have no other child process. What the command leaves running is killed."""
    architecture = ARCHITECTURES.get(os.uname().machine)
    if sys.platform != "linux" or architecture is None or sys.maxsize < 1 << 32:
        raise CannotRecord("recording needs Linux on x86-64 or AArch64")
    try:
        session = _Session(architecture, observer)
    except (ImportError, AttributeError, OSError):
        raise CannotRecord("this Python cannot call ptrace, for want of ctypes") from None
    return session.run(command, os.environ if variables is None else variables, stdout)


class _Session:
    def __init__(self, architecture: Architecture, observer: Observer | None) -> None:
        from crossrig_tasks.program_api.tracing import decoder, fstat_trial, ptrace

        self._ptrace, self._tracer, self._decoder = ptrace, ptrace.Tracer(), decoder.Decoder()
        self._architecture, self._calls, self._observer = architecture, calls_of(architecture), observer
        self._fstat = fstat_trial.find_fstat(architecture)
        self._accesses: dict[Access, None] = {}
        self._processes = [Process(None)]
        self._markers = [""]
        self._threads: dict[int, int] = {}
        """The process of each live thread."""
        self._early: set[int] = set()
        """Threads that stopped before their parent told of them."""
        self._started = False

    def run(self, command: Sequence[str], variables: Mapping[str, str], stdout: int | None) -> Recording:
        sys.stdout.flush()
        seized, tell = os.pipe()
        if not (first := os.fork()):
            os.close(tell)
            self._become(command, variables, stdout, seized)
        self._threads[first] = 0
        try:
            try:
                self._tracer.seize(first)
                os.write(tell, b".")
            except OSError as error:
                raise CannotRecord(f"ptrace is not allowed here ({error.strerror})") from None
            finally:
                os.close(seized)
                os.close(tell)
            code = os.waitstatus_to_exitcode(self._follow(first))
        finally:
            self._kill_all()
        if not self._processes[0].command:
            raise CannotRecord("seccomp filters are not allowed here")
        return Recording(code if code >= 0 else 128 - code, list(self._accesses), self._processes)

    def _become(
        self, command: Sequence[str], variables: Mapping[str, str], stdout: int | None, seized: int
    ) -> NoReturn:
        status = 127
        try:
            if os.read(seized, 1):
                for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these.
                    signal.signal(number, signal.SIG_DFL)
                if stdout is not None:
                    os.dup2(stdout, 1)
                self._ptrace.install_filter(self._architecture, self._fstat)
                try:
                    os.execvpe(command[0], list(command), variables)
                except OSError as error:
                    status = 127 if isinstance(error, FileNotFoundError) else 126
                    os.write(2, os.fsencode(f"{command[0]}: {error.strerror}\n"))
        finally:
            os._exit(status)

    def _follow(self, first: int) -> int:
        while True:
            thread, status = os.waitpid(-1, self._ptrace.ALL_THREADS)
            if os.WIFSTOPPED(status):
                with suppress(ProcessLookupError):
                    self._handle_stop(thread, status >> 16, os.WSTOPSIG(status))
                continue
            if self._threads.pop(thread, None) is None:
                self._early.add(thread)
            if thread == first:
                return status

    def _handle_stop(self, thread: int, event: int, number: int) -> None:
        events = self._ptrace
        if thread not in self._threads:
            self._adopt_early(thread)
        if event == events.SECCOMP:
            self._inspect(thread, self._system_call)
        elif event == events.EXEC:
            self._started = True
            if (former := self._tracer.other_thread(thread)) != thread:
                self._threads.pop(former, None)
            self._inspect(thread, self._decoder.mapped_files)
        elif event in (events.FORK, events.VFORK, events.CLONE):
            if (child := self._tracer.other_thread(thread)) in self._early:
                self._early.remove(child)
            else:
                self._adopt(child, self._threads[thread], is_thread=os.path.exists(f"/proc/{thread}/task/{child}"))
        elif event == events.STOP and number in _STOP_SIGNALS:
            self._tracer.leave_stopped(thread)
            return
        self._tracer.resume(thread, 0 if event else number)

    def _adopt(self, thread: int, parent: int, *, is_thread: bool) -> None:
        self._threads[thread] = parent if is_thread else len(self._processes)
        if not is_thread:
            self._processes.append(Process(parent))
            self._markers.append(self._markers[parent])

    def _adopt_early(self, thread: int) -> None:
        """Its parent is still stopped in `fork`, so /proc names the right one."""
        group = parent = 0
        with suppress(OSError), open(f"/proc/{thread}/status", "rb") as status:
            fields = dict(line.split(b":", 1) for line in status)
            group, parent = int(fields[b"Tgid"]), int(fields[b"PPid"])
        self._early.add(thread)
        self._adopt(thread, self._threads.get(parent if group == thread else group, 0), is_thread=group != thread)

    def _system_call(self, thread: int) -> Iterable[tuple[str, str]]:
        try:
            architecture, number, *arguments = self._tracer.system_call(thread)
        except ProcessLookupError:
            raise
        except OSError:
            raise CannotRecord("recording needs Linux 5.3 or newer") from None
        if architecture != self._architecture.audit:
            raise CannotRecord("a program makes 32-bit system calls", started=True)
        if number not in self._calls:
            yield UNKNOWN, f"it makes the unknown system call {number}"
            return
        name, call = self._calls[number]
        yield from self._decoder.decode(thread, name, call, arguments)
        if call.action == "execute" and not (process := self._processes[self._threads[thread]]).command:
            command, folder = self._decoder.command(call), os.readlink(f"/proc/{thread}/cwd")
            self._processes[self._threads[thread]] = Process(process.parent, command, folder)

    def _inspect(self, thread: int, find: Callable[[int], Iterable[tuple[str, str]]]) -> None:
        process = self._threads[thread]
        try:
            found = list(find(thread))
        except (ProcessLookupError, FileNotFoundError):  # It has been killed, so it makes no call.
            return
        except OSError as error:
            if not self._started:
                raise CannotRecord(f"a process's memory cannot be read here ({error.strerror})") from None
            found = [(UNKNOWN, "one of its processes may not be inspected")]
        for kind, path in found:
            if kind == MARK:
                self._markers[process] = path
            if (access := Access(kind, path, process, self._markers[process])) not in self._accesses:
                self._accesses[access] = None
                if self._observer:
                    self._observer(kind, path)

    def _kill_all(self) -> None:
        """Without a tracer, the filter would make their calls fail. One may be forking as it is killed."""
        for thread in self._threads:
            with suppress(ProcessLookupError):
                os.kill(thread, signal.SIGKILL)
        with suppress(ChildProcessError):
            while True:
                thread, status = os.waitpid(-1, self._ptrace.ALL_THREADS)
                if os.WIFSTOPPED(status):
                    os.kill(thread, signal.SIGKILL)
