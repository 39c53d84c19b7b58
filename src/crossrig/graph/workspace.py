"""A loaded workspace. Nothing here is global, so a program may hold several."""

import hashlib
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from crossrig import machine
from crossrig.config.image_pins import ImageLocks
from crossrig.config.recipes import RecipeCatalog
from crossrig.config.root import find_root
from crossrig.files.atomic import make_ignored_folder
from crossrig.files.background_hashing import hashing_in_background
from crossrig.files.gitignore import IgnoreRules
from crossrig.files.index import FileIndex
from crossrig.files.observer import Observer
from crossrig.files.snapshot import Snapshot
from crossrig.files.state_file import read_state_file, write_state_file
from crossrig.graph.folders import Folders, folders_with
from crossrig.graph.inputs import InputFinder
from crossrig.graph.packages import find_packages
from crossrig.graph.plan import Plan
from crossrig.model.content import contents_of
from crossrig.model.planning import Target
from crossrig.plugins.loading import Plugins
from crossrig.vcs.work_tree import Commit, WorkTree

STATE = ".crossrig"
PLAN = "plan"
"""The name of the snapshot's record that the plan is still right."""


class Workspace:
    """A workspace with its planned tasks. The plan is cached for as long as nothing that made it has changed."""

    root: Path
    state: Path
    """Its `.crossrig` folder."""
    plugins: Plugins
    plan: Plan
    """`plan.tasks` has every task, by label."""
    targets: dict[str, Target]
    """Those that it enables."""
    mode: str | None
    """What `--mode` was given."""
    amended: Mapping[str, Any]
    """The sections that stand in for those of `registry.yaml`."""

    def __init__(
        self,
        root: Path,
        plugins: Plugins,
        snapshot: Snapshot | None = None,
        *,
        amended: Mapping[str, Any] | None = None,
        mode: str | None = None,
        for_a_run: bool = False,
    ) -> None:
        """`amended` replaces some of the plugins' sections of `registry.yaml`. `snapshot` is the fast path's.

        With `for_a_run`, a new checkout's files are hashed during planning, and saving them is left to `save_state`.
        """
        self.root = root.resolve()
        self.state = self.root / STATE
        self.plugins = plugins
        self.mode = mode
        self.amended = amended or {}
        self._plan_file = self.state / (f"plan-{mode}" if mode else "plan")
        self.git = WorkTree(self.root)
        with suppress(OSError):  # A read-only checkout can still be listed.
            make_ignored_folder(self.state)
        self.index = FileIndex(self.root, self.state / "index")
        self.snapshot = snapshot if snapshot and snapshot.prefix == self.index.prefix else Snapshot(str(self.root))
        self._ignore = IgnoreRules(self.index)
        self.folders = Folders(self.index, self._ignore, self.git)
        self.recipes = RecipeCatalog([self.root / "docker", *plugins.recipe_folders()])
        self.pins = ImageLocks(self.root)
        self.is_unchanged = False
        """Whether its plan, its folders and the files that git tracks are those of an earlier run."""
        self._plan_observer: Observer | None = None
        self._is_for_a_run = for_a_run
        self.plan = self._make_plan(amended) if amended else self._cached_plan() or self._make_plan({})
        self.targets = plugins.enabled_targets(self.plan.settings.targets)

    def commit(self) -> Commit:
        """What is checked out."""
        return self.git.commit()

    @cached_property
    def inputs(self) -> InputFinder:
        return InputFinder(self.index, self._ignore, self.git, self.plan, self.snapshot)

    def save_state(self) -> None:
        """At the end of a run."""
        observer, self._plan_observer = self._plan_observer, None
        if observer and not self.git.unreadable:
            self._ignore.observe(observer)
            observer.add(self.git.observation)
            if (observations := observer.observations()) is not None:
                self.snapshot.put(PLAN, None, observations)
        self.index.save()
        self.snapshot.save()

    def _installation(self) -> list[str]:
        """What a plan depends on besides files."""
        return [str(self.root), sys.prefix, machine.platform(), __file__, *self.plugins.identities]

    def _cached_plan(self) -> Plan | None:
        installation, encoded = read_state_file(self._plan_file) or (None, b"")
        if installation != self._installation():
            return None
        try:
            plan = msgspec.msgpack.decode(encoded, type=Plan)
        except msgspec.DecodeError:
            return None
        self._use_plan(encoded)
        if self.snapshot.get(PLAN):
            self.is_unchanged = True
            return plan
        observer = Observer(self.index)
        now = contents_of(observer.states(plan.consulted))
        if list(map(now.get, plan.consulted)) != list(plan.consulted.values()):
            return None
        folders = dict(self.folders.walk(plan.settings.ignore, observer))
        if any(folders_with(folders, suffix) != found for suffix, found in plan.folders_with.items()):
            return None
        if find_packages(folders, plan.template_patterns) != plan.layout:
            return None
        self._plan_observer = observer
        return plan

    def _use_plan(self, encoded: bytes) -> None:
        self.snapshot.use_plan(hashlib.sha256(bytes(self.root) + encoded).hexdigest())

    def _make_plan(self, amended: Mapping[str, Any]) -> Plan:
        from crossrig.graph.planner import make_plan

        new_checkout = self._is_for_a_run and self.index.is_empty and machine.usable_cpus() > 1
        with hashing_in_background(self.index, list(self.git.tracked("")) if new_checkout else ()):
            plan = make_plan(self.root, self.plugins, self.recipes, self.index, self.folders, amended, self.mode)
        encoded = os.urandom(16)
        with suppress(UnicodeEncodeError):  # A package's name need not be UTF-8.
            encoded = msgspec.msgpack.encode(plan)
            if not amended:
                write_state_file(self._plan_file, (self._installation(), encoded))
        self._use_plan(encoded)
        if not self._is_for_a_run:
            self.index.save()
        return plan


def open_workspace(plugins: Plugins, mode: str | None = None) -> Workspace:
    """The workspace that holds the current folder."""
    return Workspace(find_root(Path.cwd()), plugins, mode=mode)
