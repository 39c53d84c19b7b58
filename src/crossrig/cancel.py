"""The first release's import path for `Cancel`. New code imports from `crossrig.api`."""

from crossrig.model.cancel import Cancel

__all__ = ["Cancel"]
