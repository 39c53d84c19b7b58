"""Reading files and folders, and noting what a conclusion drawn from them rests on."""

import os
from collections.abc import Collection, Mapping

from crossrig.files.index import FileIndex
from crossrig.files.observations import (
    OUTPUTS,
    PATH,
    UNKNOWN_STAMP,
    Observation,
    Observations,
    absent_observation,
    describe_path,
    files_observation,
    folder_observation,
)
from crossrig.files.stamps import Listing, is_settled
from crossrig.model.content import EMPTY_FOLDER, Contents, FileState, FileStates, Stamp, is_plain_file, link_target


class Observer:
    """Noting costs almost nothing. The work is in `observations`, which most observers are never asked for."""

    def __init__(self, index: FileIndex) -> None:
        self.index = index
        self.listed: dict[str, Listing] = {}
        self.complete = True
        """False if the conclusion rests on something else too."""
        self._read: list[tuple[Collection[str], Mapping[str, FileState | None]]] = []
        self._added: list[Observation] = []

    def listing(self, folder: str) -> Listing:
        if (found := self.listed.get(folder)) is None:
            found = self.listed[folder] = self.index.listing(folder)
        return found

    def states(self, paths: Collection[str]) -> FileStates:
        found = self.index.states(paths)
        self._read.append((paths, found))
        return found

    def note(self, states: Mapping[str, FileState | None]) -> None:
        """Files that were read before. None stands for one that was not there."""
        self._read.append((states.keys(), states))

    def watch(self, path: str) -> None:
        """Call this before asking whether a path exists, is a folder, or where it leads."""
        try:
            found = describe_path(os.path.join(self.index.prefix, path))
        except OSError:
            self.complete = False
            return
        self.complete &= not (found and found[1]) or is_settled(found[1])
        self._added.append((PATH, path, found))

    def add(self, observation: Observation) -> None:
        self._added.append(observation)

    def note_outputs(self, outputs: Contents) -> None:
        """It reads no file. So the observation of one that was written a moment ago is one that never holds."""
        stamps = {}
        for path, content in outputs.items():
            if is_plain_file(content):
                known = self.index.remembered(path)
                stamps[path] = known[0] if known and known[1] == content else UNKNOWN_STAMP
            else:
                self.watch(path)
                absolute = self.index.prefix + path
                target = os.readlink(absolute) if os.path.islink(absolute) else None
                self.complete &= target == link_target(content) and (content != EMPTY_FOLDER or os.path.isdir(absolute))
        if stamps:
            self.add(files_observation(stamps, OUTPUTS))

    def observations(self) -> Observations | None:
        """None unless they would show every change. They go by folder, so that observers have many in common."""
        stamps: dict[str, dict[str, Stamp]] = {}
        absent: dict[bool, list[str]] = {}
        for paths, states in self._read:
            for path in paths:
                state = states.get(path)
                if state and state == self.index.remembered(path):
                    stamps.setdefault(path[: path.rfind("/") + 1], {})[path] = state[0]
                elif not state and not os.path.lexists(os.path.join(self.index.prefix, path)):
                    absent.setdefault(path.startswith("/"), []).append(path)
                else:
                    self.watch(path)
                    self.complete = self.complete and self.index.state(path) == state
        folders = (folder_observation(at, self.index.stamp(at, names), names) for at, names in self.listed.items())
        found = (*folders, *map(files_observation, stamps.values()), *map(absent_observation, absent.values()))
        return (*found, *self._added) if self.complete else None
