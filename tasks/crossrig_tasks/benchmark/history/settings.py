"""`history` in `registry.yaml`: where results are published."""

from typing import Annotated

import msgspec

from crossrig.api import Section, Text, matching

_CommitUrl = Annotated[str, matching(r"https?://\S*\{commit\}\S*", "an http or https address with {commit} in it")]


class HistorySettings(msgspec.Struct, frozen=True):
    store: Text | None = None
    commit_url: _CommitUrl | None = None


HISTORY_SECTION = Section("history", HistorySettings, HistorySettings())
