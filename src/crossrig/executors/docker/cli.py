"""The `docker` command, for what docker-py cannot do: BuildKit, and a terminal."""

import os
import shutil

from crossrig.model.errors import CrossrigError


def docker_command(purpose: str) -> str:
    if found := shutil.which("docker"):
        return found
    raise CrossrigError(f"{purpose} needs the `docker` command, which is not on PATH. Install Docker's client.")


def client_variables() -> dict[str, str]:
    """With both set, the command prefers DOCKER_CONTEXT and docker-py DOCKER_HOST. They must meet one engine."""
    variables = dict(os.environ, DOCKER_CLI_HINTS="false")
    if variables.get("DOCKER_HOST"):
        variables.pop("DOCKER_CONTEXT", None)
    return variables
