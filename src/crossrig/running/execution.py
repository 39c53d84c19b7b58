"""The first release's import path for `Attempt`. New code imports from `crossrig.api`."""

from crossrig.model.execution import Attempt

__all__ = ["Attempt"]
