"""Building a recipe: its Dockerfile, and then its Python packages on top."""

import json
import os
from pathlib import Path

from crossrig.config.recipes import PARENT
from crossrig.executors.docker.cli import client_variables, docker_command
from crossrig.executors.docker.engine import DockerEngine
from crossrig.executors.docker.python_layer import PROBE, write_python_layer
from crossrig.model.environment import Recipe
from crossrig.model.errors import CrossrigError
from crossrig.model.execution import Output
from crossrig.processes.runner import ProcessRunner

BASE_IMAGE = "CROSSRIG_BASE_IMAGE"
PACKAGES_LABEL = "crossrig.packages"
_LIST_PACKAGES = "dpkg-query -W -f '${Package} ${Version}\\n' || apk info -v || rpm -qa || true"
_PROXIES = ("http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
"""Docker gives build arguments of these names to each step, and keeps them out of the image."""


class ImageBuilder:
    def __init__(self, engine: DockerEngine, processes: ProcessRunner) -> None:
        self._engine = engine
        self._processes = processes

    def build(self, recipe: Recipe, parent: str | None, tag: str, output: Output, *, force: bool) -> None:
        """The tag appears only when the whole image has been built."""
        with self._processes.temporary_folder() as temporary:
            context, top = Path(temporary, "recipe"), Path(temporary, "top")
            recipe.copy_to(context)
            text = PARENT.sub(lambda found: f"{found['start']}{parent}", recipe.dockerfile)
            (context / "Dockerfile").write_text(text, "utf-8")
            options = ["--no-cache"] if force else []
            if os.environ.get(BASE_IMAGE) and "BASE_IMAGE" in text:
                options += ["--build-arg", f"BASE_IMAGE={os.environ[BASE_IMAGE]}"]
            system = f"{tag}-system"
            self._docker_build(recipe, context, system, output, *options)

            top.mkdir()
            lines = [
                f"FROM {system}",
                *(self._python_layer(recipe, system, top, output) if recipe.requirements else []),
            ]
            packages = (self._ask(system, "sh", "-c", _LIST_PACKAGES) or b"").decode(errors="replace")
            (top / "Dockerfile").write_text("\n".join(lines) + "\n")
            self._docker_build(recipe, top, tag, output, f"--label={PACKAGES_LABEL}={','.join(packages.splitlines())}")
            self._engine.api.remove_image(system, noprune=True)

    def _python_layer(self, recipe: Recipe, image: str, context: Path, output: Output) -> list[str]:
        said = self._ask(image, "python3", "-c", PROBE)
        if not said:
            raise CrossrigError(
                f'the recipe "{recipe.name}" has requirements.txt, but its image has no python3. '
                'Install one in its Dockerfile, or start that with "FROM crossrig/base".'
            )
        return write_python_layer(context, recipe, json.loads(said), self._processes, output)

    def _ask(self, image: str, *argv: str) -> bytes | None:
        """What a short command prints in an image, or None if it fails."""
        command = [docker_command("Building an image"), "run", "--rm", "--network=none", "--entrypoint", argv[0], image]
        with self._processes.temporary_folder() as folder, open(f"{folder}/said", "w+b") as said:
            exit_ = self._processes.run([*command, *argv[1:]], Path(folder), client_variables(), _ignore, stdout=said)
            said.seek(0)
            return None if exit_.problem else said.read()

    def _docker_build(self, recipe: Recipe, context: Path, tag: str, output: Output, *options: str) -> None:
        command = [docker_command("Building an image"), "build", "--force-rm", "--tag", tag, *options]
        command += ["--network=host"] if self._engine.network == "host" else []
        command += [f"--build-arg={name}" for name in _PROXIES if name in os.environ]
        if self._processes.run([*command, "."], context, client_variables(), output).problem:
            if not self._engine.answers():
                raise self._engine.stopped()
            mirror = "" if recipe.parent else f" If its base image is out of reach, name a mirror's in {BASE_IMAGE}."
            raise CrossrigError(
                f'the image "{recipe.name}" failed to build. Mend {recipe.folder.parent.name}/{recipe.name}, '
                f"or pass --executor host.{mirror}"
            )


def _ignore(_: bytes) -> None:
    pass
