"""A loaded workspace. Nothing here is global, so a program may hold several."""

import hashlib
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from crossrig import machine
from crossrig.environments.pins import Pins
from crossrig.environments.recipes import Recipes
from crossrig.files.atomic import make_ignored_folder
from crossrig.files.globs import parse_globs
from crossrig.files.ignore import Ignore
from crossrig.files.index import FileIndex
from crossrig.files.lookahead import Lookahead
from crossrig.files.memo import read_memo, write_memo
from crossrig.files.packages import find_packages, walk_folders
from crossrig.files.sources import Sources
from crossrig.files.stamps import Listing
from crossrig.git import Git
from crossrig.graph.plan import Plan
from crossrig.plugins.loading import Plugins

STATE = ".crossrig"


class Workspace:
    def __init__(
        self, root: Path, plugins: Plugins, ahead: Lookahead | None = None, *, amended: Mapping[str, Any] | None = None
    ) -> None:
        """`amended` replaces plugins' sections of the registry."""
        self.root = root.resolve()
        self.state = self.root / STATE
        self.plugins = plugins
        self.git = Git(self.root)
        with suppress(OSError):  # A read-only checkout can still be listed.
            make_ignored_folder(self.state)
        self.index = FileIndex(self.root, self.state / "index", ahead)
        self._ignore = Ignore(self.index, self.git)
        self.recipes = Recipes([self.root / "docker", *plugins.recipe_folders()])
        self.pins = Pins(self.root)
        self._encoded_plan = os.urandom(16)
        self.plan = self._make_plan(amended) if amended else self._recall_plan() or self._make_plan({})
        self.targets = plugins.enabled_targets(self.plan.settings.targets)

    @cached_property
    def sources(self) -> Sources:
        digest = hashlib.sha256(self._encoded_plan).hexdigest()
        return Sources(self.index, self._ignore, self.plan.tasks, self.plan.packages, digest)

    def folders(self) -> Iterator[tuple[str, Listing]]:
        """Those in which packages are looked for."""
        return walk_folders(self.index, self._ignore, parse_globs("", self.plan.settings.ignore))

    def _circumstances(self) -> list[str]:
        """What a plan depends on besides files."""
        return [str(self.root), sys.prefix, machine.platform(), __file__, *self.plugins.identities]

    def _recall_plan(self) -> Plan | None:
        circumstances, encoded = read_memo(self.state / "plan") or (None, b"")
        if circumstances != self._circumstances():
            return None
        try:
            plan = msgspec.msgpack.decode(encoded, type=Plan)
        except msgspec.DecodeError:
            return None
        seen = self.index.see_all(plan.consulted, lately=True)
        if any((seen[path][1] if path in seen else None) != state for path, state in plan.consulted.items()):
            return None
        layout = find_packages(self.index, self._ignore, parse_globs("", plan.settings.ignore), plan.template_patterns)
        if layout != plan.layout:
            return None
        self._encoded_plan = encoded
        return plan

    def _make_plan(self, amended: Mapping[str, Any]) -> Plan:
        from crossrig.graph.planner import make_plan

        plan = make_plan(self.root, self.plugins, self.recipes, self.index, self._ignore, amended)
        with suppress(UnicodeEncodeError):  # A package's name need not be UTF-8.
            self._encoded_plan = msgspec.msgpack.encode(plan)
            if not amended:
                write_memo(self.state / "plan", (self._circumstances(), self._encoded_plan))
        self.index.save()
        return plan
