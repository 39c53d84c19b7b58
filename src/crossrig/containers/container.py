"""One warm container, which runs one command at a time."""

import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from docker.errors import APIError, NotFound

from crossrig.containers import layout, script
from crossrig.containers.channel import Channel, Closed
from crossrig.containers.engine import Engine
from crossrig.errors import CrossrigError
from crossrig.executors.interface import Exit, Output, Site
from crossrig.executors.process import GRACE_SECONDS, Processes, describe_exit, timed_out
from crossrig.units import format_size

_GREETING_SECONDS = 60
_UNSEEN = (
    "The engine must share this machine's files: the workspace, crossrig's cache and $TMPDIR. "
    "One that runs elsewhere, or outside the container that crossrig is in, does not."
)
_REMEDIES = {
    "bind source path does not exist": _UNSEEN,
    "could not select device driver": "Install the NVIDIA Container Toolkit, and restart the engine.",
    "executable file not found": "The image needs `sh` on its PATH.",
}


class Container:
    def __init__(
        self, engine: Engine, site: Site, processes: Processes, shape: layout.Shape, labels: Mapping[str, str]
    ) -> None:
        self._engine = engine
        self._cancel = site.cancel
        self.shape = shape
        self.reusable = True
        with ExitStack() as made:
            self._private = Path(made.enter_context(processes.temporary_folder()))
            self.stage = self._private / "stage"
            try:
                with engine.asking("start a container"):
                    self._start(made, site, labels)
                    with suppress(NotFound):  # It has stopped already, and the greeting will say why.
                        made.enter_context(processes.awaiting(engine.api.inspect_container(self.id)["State"]["Pid"]))
            except CrossrigError as error:
                remedy = next((f"\n{text}" for sign, text in _REMEDIES.items() if sign in str(error)), "")
                raise CrossrigError(f"{error}{remedy}") from None
            self._greet()
            self._cleanup = made.pop_all()

    def run(self, command: str, output: Output, timeout: float | None) -> Exit:
        """Raises Cancelled if the run is interrupted, whatever the command then exits with."""
        deadline = time.monotonic() + timeout if timeout else float("inf")
        try:
            self._channel.send(script.supervised(command, self._channel.mark))
            while not (answer := self._channel.poll(output)):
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
        status, starved, soiled = answer
        self.reusable &= not starved and not soiled
        if status and starved:
            limit = self.shape.resources.memory
            remedy = (
                f'at its limit of {format_size(limit)}. Raise its "memory"' if limit else "Run fewer at once, with -j"
            )
            return Exit(status, f"was killed when it ran out of memory{' ' if limit else '. '}{remedy}.")
        return describe_exit(status)

    def wipe(self) -> bool:
        """Returns whether it can be used again."""
        with suppress(OSError):
            if self.reusable:
                layout.wipe(self._private)
                return True
        return False

    def hang_up(self) -> None:
        """The container then stops by itself, so that many can be stopping at once."""
        self._channel.close()

    def destroy(self) -> None:
        self._cleanup.close()

    def _start(self, made: ExitStack, site: Site, labels: Mapping[str, str]) -> None:
        api = self._engine.api
        settings = layout.furnish(self._engine, site, self.shape, self._private)
        self.id: str = api.create_container(
            self.shape.image,
            entrypoint=["sh"],
            stdin_open=True,
            labels=dict(labels),
            healthcheck={"test": ["NONE"]},
            use_config_proxy=False,  # Those variables would reach the task without being in its key.
            **settings,
        )["Id"]
        made.callback(remove_container, self._engine, self.id)
        self._channel = Channel(api.attach_socket(self.id, {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}))
        made.callback(self._channel.close)
        api.start(self.id)

    def _greet(self) -> None:
        (self.stage / "proof").touch()
        said = bytearray()
        deadline = time.monotonic() + _GREETING_SECONDS
        with suppress(Closed):
            self._channel.send(script.greeting(self._channel.mark, f"{layout.STAGE}/proof"))
        with suppress(Closed):
            while time.monotonic() < deadline:
                self._cancel.check()
                if answer := self._channel.poll(said.extend):
                    if answer[0]:
                        raise CrossrigError(f"its container does not see the files that were mounted. {_UNSEEN}")
                    (self.stage / "proof").unlink()
                    return
        if not self._engine.answers():
            raise self._engine.stopped()
        raise CrossrigError(
            f"`sh` did not start in {self.shape.image}: {said.decode(errors='replace').strip() or 'it said nothing'}\n"
            "An image of another architecture needs qemu-user-static."
        )

    def _terminate(self, output: Output) -> None:
        (self.stage / script.STOPPING).touch()
        self._channel.send(script.TERMINATE)
        deadline = time.monotonic() + GRACE_SECONDS
        while time.monotonic() < deadline and not self._channel.poll(output):
            self._channel.send(script.CHECK)


def remove_container(engine: Engine, container: str) -> None:
    """Returns once it is gone. If the engine has stopped, a later run finds it by its labels."""
    if engine.lost:
        return
    with suppress(CrossrigError), engine.asking("remove a container"), suppress(NotFound):
        try:
            engine.impatient.remove_container(container, force=True, v=True)
        except APIError:  # The engine is already removing it.
            engine.api.wait(container, condition="removed", timeout=10)
