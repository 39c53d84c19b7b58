"""The type of `id` in the YAML files: what keeps a series' history together when its name changes."""

from typing import Annotated

from crossrig.api import matching

Id = Annotated[str, matching(r"\w[\w.-]*", 'an id of letters, digits, "_", "." and "-"')]
