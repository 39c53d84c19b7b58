"""How a run is asked to behave."""

from collections.abc import Mapping

import msgspec

from crossrig.environments.environment import Environment
from crossrig.remote.settings import RemoteCache


class Options(msgspec.Struct, frozen=True, kw_only=True):
    cpus: int | None = None
    executor: str = "auto"
    force: bool = False
    keep_going: bool = False
    interactive: bool = False
    sandbox: bool = False
    require_pinned: bool = False
    resume: bool = False
    remote: RemoteCache | None = None
    own_paths: bool = False
    """Whether outputs that hold another checkout's path are made again."""
    temporary: bool = False
    """Whether the checkout will be removed."""
    recorded: Mapping[str, Environment] = {}
    """By name, the environments of a run that is being reproduced."""
