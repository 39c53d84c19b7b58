"""How a run is asked to behave."""

from collections.abc import Mapping

import msgspec

from crossrig.model.environment import Environment
from crossrig.remote.settings import RemoteCacheSettings


class RunOptions(msgspec.Struct, frozen=True, kw_only=True):
    """How a run behaves. A field that has the name of an option of `crossrig run` means what that does."""

    cpus: int | None = None
    """`--jobs`."""
    executor: str = "auto"
    force: bool = False
    keep_going: bool = False
    interactive: bool = False
    sandbox: bool = False
    require_pinned: bool = False
    resume: bool = False
    remote: RemoteCacheSettings | None = None
    own_paths: bool = False
    """Whether cached outputs that hold another checkout's path are made again."""
    temporary: bool = False
    """Whether the checkout will be removed."""
    recorded: Mapping[str, Environment] = {}
    """By name, the environments of a run that is being reproduced."""
