"""The first release's import path for errors. New code imports from `crossrig.api`."""

from crossrig.model.errors import Cancelled, CrossrigError, UsageError

__all__ = ["Cancelled", "CrossrigError", "UsageError"]
