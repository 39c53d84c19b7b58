"""One warm container, which runs one command at a time."""

import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from docker.errors import APIError, NotFound

from crossrig.executors.docker import container_config, shell_scripts
from crossrig.executors.docker.attached_socket import AttachedSocket, Closed
from crossrig.executors.docker.engine import DockerEngine
from crossrig.model.errors import CrossrigError
from crossrig.model.execution import Exit, Output, Site
from crossrig.model.units import format_size
from crossrig.processes.runner import GRACE_SECONDS, ProcessRunner, describe_exit, timed_out

_HANDSHAKE_SECONDS = 60
_SHARED_FILES_ADVICE = (
    "The engine must share this machine's files: the workspace, crossrig's cache and $TMPDIR. "
    "One that runs elsewhere, or outside the container that crossrig is in, does not."
)
_REMEDIES = {
    "bind source path does not exist": _SHARED_FILES_ADVICE,
    "could not select device driver": "Install the NVIDIA Container Toolkit, and restart the engine.",
    "unresolvable CDI devices": "Install the NVIDIA Container Toolkit, and run `nvidia-ctk cdi generate` as it says.",
    "executable file not found": "The image needs `sh` on its PATH.",
}


class Container:
    def __init__(
        self,
        engine: DockerEngine,
        site: Site,
        processes: ProcessRunner,
        kind: container_config.ContainerKind,
        labels: Mapping[str, str],
    ) -> None:
        self._engine = engine
        self._cancel = site.cancel
        self.kind = kind
        self.reusable = True
        with ExitStack() as made:
            self._private = Path(made.enter_context(processes.temporary_folder()))
            self.stage = self._private / "stage"
            try:
                with engine.translating_errors("start a container"):
                    self._start(made, site, labels)
                    with suppress(NotFound):  # It has stopped already, and the handshake will say why.
                        made.enter_context(processes.awaiting(engine.api.inspect_container(self.id)["State"]["Pid"]))
            except CrossrigError as error:
                remedy = next((f"\n{text}" for sign, text in _REMEDIES.items() if sign in str(error)), "")
                raise CrossrigError(f"{error}{remedy}") from None
            self._handshake()
            self._cleanup = made.pop_all()

    def run(self, command: str, output: Output, timeout: float | None) -> Exit:
        """Raises Cancelled if the run is interrupted, whatever the command then exits with."""
        deadline = time.monotonic() + timeout if timeout else float("inf")
        try:
            self._connection.send(shell_scripts.supervised(command, self._connection.mark))
            while not (answer := self._connection.poll(output)):
                if time.monotonic() > deadline or self._cancel.requested:
                    self._terminate(output)
                    self._cancel.check()
                    return timed_out(timeout or 0)
        except Closed:
            self._cancel.check()
            if not self._engine.answers():
                raise self._engine.stopped() from None
            raise CrossrigError("its container was stopped from outside, or ran out of memory. Run it again.") from None
        self._cancel.check()
        status, oom_kills, left_state = answer
        self.reusable &= not oom_kills and not left_state
        if status and oom_kills:
            limit = self.kind.resources.memory
            remedy = (
                f'at its limit of {format_size(limit)}. Raise its "memory"' if limit else "Run fewer at once, with -j"
            )
            return Exit(status, f"was killed when it ran out of memory{' ' if limit else '. '}{remedy}.")
        return describe_exit(status)

    def wipe(self) -> bool:
        """Returns whether it can be used again."""
        with suppress(OSError):
            if self.reusable:
                container_config.wipe(self._private)
                return True
        return False

    def disconnect(self) -> None:
        """The container then stops by itself, so that many can be stopping at once."""
        self._connection.close()

    def destroy(self) -> None:
        self._cleanup.close()

    def _start(self, made: ExitStack, site: Site, labels: Mapping[str, str]) -> None:
        api = self._engine.api
        settings = container_config.create_arguments(self._engine, site, self.kind, self._private)
        self.id: str = api.create_container(
            self.kind.image,
            entrypoint=["sh"],
            stdin_open=True,
            labels=dict(labels),
            healthcheck={"test": ["NONE"]},
            use_config_proxy=False,  # Those variables would reach the task without being in its key.
            **settings,
        )["Id"]
        made.callback(remove_container, self._engine, self.id)
        self._connection = AttachedSocket(
            api.attach_socket(self.id, {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
        )
        made.callback(self._connection.close)
        api.start(self.id)

    def _handshake(self) -> None:
        (self.stage / "proof").touch()
        said = bytearray()
        deadline = time.monotonic() + _HANDSHAKE_SECONDS
        with suppress(Closed):
            self._connection.send(shell_scripts.handshake(self._connection.mark, f"{container_config.STAGE}/proof"))
        with suppress(Closed):
            while time.monotonic() < deadline:
                self._cancel.check()
                if answer := self._connection.poll(said.extend):
                    if answer[0]:
                        raise CrossrigError(
                            f"its container does not see the files that were mounted. {_SHARED_FILES_ADVICE}"
                        )
                    (self.stage / "proof").unlink()
                    return
        if not self._engine.answers():
            raise self._engine.stopped()
        raise CrossrigError(
            f"`sh` did not start in {self.kind.image}: {said.decode(errors='replace').strip() or 'it said nothing'}\n"
            "An image of another architecture needs qemu-user-static."
        )

    def _terminate(self, output: Output) -> None:
        (self.stage / shell_scripts.STOPPING).touch()
        self._connection.send(shell_scripts.TERMINATE)
        deadline = time.monotonic() + GRACE_SECONDS
        while time.monotonic() < deadline and not self._connection.poll(output):
            self._connection.send(shell_scripts.CHECK)


def remove_container(engine: DockerEngine, container: str) -> None:
    """Returns once it is gone. If the engine has stopped, a later run finds it by its labels."""
    if engine.lost:
        return
    with suppress(CrossrigError), engine.translating_errors("remove a container"), suppress(NotFound):
        try:
            engine.quick_api.remove_container(container, force=True, v=True)
        except APIError:  # The engine is already removing it.
            engine.api.wait(container, condition="removed", timeout=10)
