"""The first release's import path for `Workspace`. New code imports from `crossrig.api`."""

from crossrig.graph.workspace import Workspace

__all__ = ["Workspace"]
