"""The first release's import path for `Environment`. New code imports from `crossrig.api`."""

from crossrig.model.environment import Environment

__all__ = ["Environment"]
