"""The first release's import path for cache back ends. New code imports from `crossrig.api`."""

from crossrig.model.remote_store import RemoteStore as Backend
from crossrig.model.remote_store import Unavailable

__all__ = ["Backend", "Unavailable"]
