"""Two executors: `acme-jail` runs in the workspace, and `acme-farm` is a cluster whose worker is an empty folder."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from acme.diary import members, note
from crossrig import Absent, CrossrigError, Device, ExecutorType, hookimpl
from crossrig.environments.environment import Environment
from crossrig.executors.interface import Cluster, Exit, Request, Site

REQUEST = """
    label argv folder variables paths test sandbox inputs outputs network cpus timeout placement stdout alone
    environment.name environment.identity resources.memory resources.gpus resources.device_files
"""


class Jail:
    def __init__(self, site: Site):
        recorded = {name: environment.identity for name, environment in site.recorded.items()}
        note("site", recorded=recorded, **members(site, "root cache_folder sandbox"))
        self.site = site

    def unpinned(self, image):
        return None if self._pin(image) else "the jail has no pin of it"

    def resolve(self, image, announce):
        recipe, pin = self.site.recipes.get(image), self._pin(image)
        note(
            "recipe",
            known=list(self.site.recipes.folders),
            lineage=[part.name for part in recipe.lineage],
            parent=recipe.parent and recipe.parent.name,
            files=list(recipe.files),
            outdated=self.site.pins.outdated(recipe),
            **members(recipe, "name folder dockerfile requirements"),
        )
        identity = f"{os.environ['ACME_JAIL']} {recipe.digest}"
        return Environment("image", image, identity, f"{image} in jail", "linux/amd64", bool(pin), reference=pin)

    def prepare(self, environment, announce):
        note("timeline", did=f"prepare {environment.name}")
        announce("locking the doors")(b"clank\n")
        if environment.name == "ruin":
            raise CrossrigError("the jail is a ruin")
        self.site.warn("The jail is draughty.")

    def execute(self, request: Request, output):
        note("timeline", did=f"execute {request.label}")
        return self.run(request, output, self.site.root)

    def interact(self, request):
        note("timeline", did=f"interact {request.label}")
        folder = self.site.root / request.folder
        return _exit(subprocess.run(request.argv, cwd=folder, env=_variables(request, self.site.root)).returncode)

    def close(self):
        note("timeline", did="close")

    def run(self, request, output, root):
        folders = {name: members(folder, "beneath path") for name, folder in request.folders.items()}
        note("request", folders=folders, **members(request, REQUEST))
        with ExitStack() as held:
            private = Path(held.enter_context(tempfile.TemporaryDirectory()))
            for name, source in request.program.items():
                _write(private / "program" / name, source)
            variables = _variables(request, root) | {"CROSSRIG_PROGRAM": str(private / "program")}
            variables |= {name: str(self.site.locate(folder)) for name, folder in request.folders.items()}
            log = held.enter_context(open(private / "log", "wb"))
            stdout = held.enter_context(open(root / request.stdout, "wb")) if request.stdout else log
            began = time.monotonic()
            process = held.enter_context(
                subprocess.Popen(request.argv, cwd=root / request.folder, env=variables, stdout=stdout, stderr=log)
            )
            held.callback(process.kill)
            while process.poll() is None:
                if self.site.cancel.requested:
                    note("timeline", did="give up")
                    self.site.cancel.check()
                time.sleep(0.01)
            output((private / "log").read_bytes())
            return _exit(process.returncode, time.monotonic() - began)

    def _pin(self, image):
        return self.site.pins.published(self.site.recipes.get(image), "linux/amd64")


class Farm(Cluster):
    seats = 2

    def __init__(self, site):
        self._site = site
        self._worker = Jail(site)

    def device(self, task):
        if task.device.name == "right":
            return Absent("no worker has the right board")
        return Device(task.device.name, "a board in the barn", "barn", variables=(("ACME_PORT", "barn"),))

    def furnish(self, step, outside):
        task = step.task
        note("furnished", **members(step, "task.label selected sandboxed"))
        if task.on_device:
            if isinstance(device := self.device(task), Absent):
                return device
            step.device = device
        step.worker = Device("barn", "the barn", "barn")
        step.resources = task.resources
        step.environment = self.resolve(task.image, None)
        step.tools = dict.fromkeys(task.tools, outside.get("ACME_TOOLS", "1"))
        return None

    def unpinned(self, image):
        return "the farm pins nothing"

    def resolve(self, image, announce):
        return Environment(kind="host", name="farm", identity="farm", description="the farm", platform="linux-x86_64")

    def prepare(self, environment, announce):
        pass

    def execute(self, request, output):
        self._site.cancel.sleep(0)
        here = self._site.root
        with tempfile.TemporaryDirectory() as folder:
            there, reports = Path(folder), [*request.paths.values(), *filter(None, [request.stdout])]
            for path in request.inputs:
                _copy(here / path, there / path)
            for path in (there / request.folder, *((there / report).parent for report in reports)):
                path.mkdir(parents=True, exist_ok=True)
            ended = self._worker.run(request, output, there)
            for path in (*reports, *(os.path.join(request.folder, name) for name in request.outputs)):
                _copy(there / path, here / path)
        return ended

    def interact(self, request):
        return Exit(None, "has no terminal")

    def close(self):
        note("timeline", did="close")


def _variables(request, root):
    paths = {name: str(root / path) for name, path in request.paths.items()}
    return {"PATH": os.environ["PATH"], "CROSSRIG_ROOT": str(root), "IN_JAIL": "yes"} | paths | request.variables


def _exit(code, seconds=None):
    return Exit(code, f"was sentenced to {code}" if code else None, seconds)


def _write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def _copy(source, copy):
    if source.is_file():
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, copy)


def _probe_jail():
    return "a jail" if "ACME_JAIL" in os.environ else Absent("ACME_JAIL names no jail")


@hookimpl
def crossrig_executors():
    return [
        ExecutorType(name="acme-jail", open=Jail, probe=_probe_jail, automatic=True),
        ExecutorType(name="acme-farm", open=Farm, probe=lambda: "a farm", cluster=True),
    ]
