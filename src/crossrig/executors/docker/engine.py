"""Finding this machine's Docker engine, and saying what went wrong with it."""

import functools
import ipaddress
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import docker
import requests
import urllib3
from docker.context.api import ContextAPI
from docker.context.config import get_current_context_name
from docker.errors import APIError, DockerException, ImageNotFound
from docker.utils import kwargs_from_env

from crossrig import machine
from crossrig.model.device import Absent
from crossrig.model.errors import CrossrigError

_PROBE_SECONDS = 10
_CALL_SECONDS = 60
_BROKEN = (requests.RequestException, urllib3.exceptions.HTTPError, ConnectionError, DockerException)


class DockerEngine:
    def __init__(self, settings: dict[str, Any]) -> None:
        self.address: str = settings["base_url"]
        self.quick_api = docker.APIClient(**settings, timeout=_PROBE_SECONDS)
        """For what must not hold up an interrupt when the engine hangs."""
        self.api = docker.APIClient(**settings, version=self.quick_api.api_version, timeout=_CALL_SECONDS)
        self.lost = False
        # Podman asks the system's package manager about itself, which can take many seconds.
        self.info: dict[str, Any] = self.api.info()
        self.is_podman = "BuildahVersion" in self.info
        """It answers Docker's API, and ignores what it lacks of that without a word."""
        self.platform = machine.image_platform(self.info["Architecture"], self.info["OSType"])

    @property
    def description(self) -> str:
        name = "Podman" if self.is_podman else "Docker"
        return f"{name} {self.info['ServerVersion']} at {self.address}{', rootless' if self.has('rootless') else ''}"

    def has(self, option: str) -> bool:
        return any(text.partition(",")[0] == f"name={option}" for text in self.info.get("SecurityOptions") or ())

    @functools.cached_property
    def network(self) -> str:
        """How a container reaches the network. An engine may have been started without a bridge."""
        return "bridge" if any(found["Name"] == "bridge" for found in self.api.networks()) else "host"

    def inspect(self, reference: str) -> dict[str, Any] | None:
        try:
            return dict(self.api.inspect_image(reference))  # type: ignore[no-untyped-call]
        except ImageNotFound:
            return None

    def stopped(self) -> CrossrigError:
        return CrossrigError(
            f"the Docker engine at {self.address} stopped answering. Start it again, or pass --executor host."
        )

    def answers(self) -> bool:
        try:
            self.lost = self.lost or not self.quick_api.ping()
        except _BROKEN:
            self.lost = True
        return not self.lost

    @contextmanager
    def translating_errors(self, to: str) -> Iterator[None]:
        """Turn docker-py's many exceptions into ours. `to` completes "Docker could not"."""
        try:
            yield
        except APIError as error:
            raise CrossrigError(f"Docker could not {to}: {error.explanation}") from None
        except _BROKEN as error:
            if not self.answers():
                raise self.stopped() from None
            raise CrossrigError(f"Docker could not {to}: {error}") from None


def require_engine() -> DockerEngine:
    if isinstance(found := find_engine(), Absent):
        raise CrossrigError(f"This needs Docker, but {found.reason}")
    return found


@functools.cache
def find_engine() -> DockerEngine | Absent:
    try:
        settings: dict[str, Any] = dict(kwargs_from_env()) if os.environ.get("DOCKER_HOST") else _context_settings()
    except DockerException as error:
        return Absent(f"Docker's settings are wrong: {error}")
    address = settings["base_url"]
    if not _is_local(address):
        return Absent(
            f"the engine at {address} is on another machine, where it can neither see this workspace nor "
            "measure this hardware. Point DOCKER_HOST or your Docker context at a local engine."
        )
    try:
        return DockerEngine(settings)
    except _BROKEN as error:
        if _denied(error):
            return Absent(
                f"you have no permission to use {address}. Join the group that owns it, usually "
                '"docker", and log in again; or use a rootless engine.'
            )
        return Absent(f"no engine answers at {address}. Start one, or set DOCKER_HOST.")


def _context_settings() -> dict[str, Any]:
    # Given a context that does not exist, docker-py would go on to the default socket.
    name = os.environ.get("DOCKER_CONTEXT") or get_current_context_name()
    settings: dict[str, Any] = dict(ContextAPI.kwargs_from_context(name))
    if not settings and shutil.which("docker"):
        # docker-py finds contexts only beside a config.json, which `docker context create` does not write.
        command = ["docker", "context", "inspect", "--format={{.Endpoints.docker.Host}}", "--", name]
        address = subprocess.run(command, capture_output=True, text=True).stdout.strip()
        settings = {"base_url": address} if address else {}
    if not settings:
        raise DockerException(f'there is no context "{name}". `docker context ls` lists them.')
    return settings | {"base_url": settings["base_url"].removeprefix("http+")}


def _is_local(address: str) -> bool:
    if address.startswith(("unix://", "http+unix://")):
        return True
    try:
        parts = urlsplit(address if "://" in address else f"tcp://{address}")
        host = parts.hostname or "localhost"
        return parts.scheme != "ssh" and (host == "localhost" or ipaddress.ip_address(host).is_loopback)
    except ValueError:
        return False


def _denied(error: BaseException | None) -> bool:
    while error and not isinstance(error, PermissionError):
        error = error.__cause__ or error.__context__
    return error is not None
