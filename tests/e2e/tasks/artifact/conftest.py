"""Small models on a hub of our own. The client, IREE and onnxruntime are the real ones."""

import functools
import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import numpy as np
import pytest

from checkout import DATA
from crossrig import machine
from crossrig.testing import Rig

REVISION = "1" * 40
NATIVE = "x86" if machine.architecture() == "x86_64" else "arm64"
DOUBLE = """
    func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
      %y = stablehlo.add %x, %x : tensor<4xf32>
      return %y : tensor<4xf32>
    }
"""
SETTINGS = {
    "text": {"dimensions": {"length": 6}, "sentences": ["fast and right", "right"]},
    "resnet": {"format": "resnet", "dimensions": {"size": 32}, "photo": "cat", "shows": ["Tabby"]},
}


@pytest.fixture(scope="session")
def maker(tmp_path_factory):
    return run_script(Rig(tmp_path_factory.mktemp("maker")), "tiny_models.py", "iree")


@pytest.fixture(scope="session")
def made_by(maker):
    """The folder in which a script of `tests/data` has run, in an environment."""
    return functools.cache(lambda script, image: run_script(maker, script, image).root)


def run_script(rig, script, image):
    tasks = f"tasks: {{t: {{run: python {script}, image: {image}, inputs: [{script}]}}}}"
    rig.write({"tasks.yaml": tasks, script: (DATA / script).read_bytes()})
    rig("run", ":t")
    return rig


class Hub(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder = folder
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.cut_off = False


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.path, self.headers.get("Authorization")))
        file = self.server.folder / urlsplit(self.path).path.replace(f"/resolve/{REVISION}", "").lstrip("/")
        body = file.read_bytes() if file.is_file() else b""
        if self.path.startswith("/api/models/"):
            return self.describe(urlsplit(self.path).path.removeprefix("/api/models/"))
        self.send_response(200 if body else 404)
        self.send_header("X-Repo-Commit", REVISION)
        self.send_header("ETag", f'"{hashlib.sha256(body).hexdigest()}"')
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def describe(self, repository):
        files = [{"rfilename": path.name} for path in (self.server.folder / repository).glob("*")]
        body = json.dumps({"id": repository, "sha": REVISION, "siblings": files}).encode()
        self.send_response(200 if files else 403 if "gated" in repository else 404)
        if not files:
            self.send_header("X-Error-Code", "GatedRepo" if "gated" in repository else "RepoNotFound")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def do_GET(self):
        body = self.do_HEAD()
        if self.server.cut_off:
            body = b"" if "Range" in self.headers else body[: len(body) // 2]
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(rig, maker):
    rig.cache.mkdir()
    (rig.cache / "venvs").symlink_to(maker.cache / "venvs")
    with Hub(maker.root / "hub") as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        rig.variables = {name: value for name, value in rig.variables.items() if not name.startswith("HF_")}
        rig.variables |= {"HF_ENDPOINT": server.address, "HF_HOME": str(rig.outside / "hf"), "no_proxy": "127.0.0.1"}
        yield server
        server.shutdown()


@pytest.fixture
def registry(rig, hub):
    """Write a registry with one of the small models. `changes` go into the model's entry."""

    def write(name="text", configs=None, **changes):
        files = {
            path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in (hub.folder / "tiny" / name).iterdir()
        }
        model = {"huggingface": f"tiny/{name}", "revision": REVISION, **SETTINGS[name], **changes}
        content = {
            "version": 1,
            "models": {name: model | {"files": files | changes.get("files", {})}},
            "compile_configs": configs or {"default": {}},
            "measuring": {"runs": 2, "repetitions": 2, "min_time": "10ms"},
        }
        rig.write({"registry.yaml": json.dumps(content, indent=2)})

    return write


@pytest.fixture
def declare(rig, hub):
    """Write a registry with these sections, beside `double.mlir`, an input for it, and its output."""
    rig.write({"double.mlir": DOUBLE})
    np.save(rig.root / "in.npy", np.float32([1, 2, 3, 4]))
    np.save(rig.root / "out.npy", np.float32([2, 4, 6, 8]))
    double = {"path": "double.mlir", "format": "stablehlo", "inputs": ["in.npy"], "outputs": ["out.npy"]}

    def write(**sections):
        measuring = {"runs": 1, "repetitions": 1, "min_time": "10ms"}
        content = {"version": 1, "targets": [NATIVE], "models": {"double": double}, "measuring": measuring} | sections
        rig.write({"registry.yaml": json.dumps(content, indent=2), ".gitignore": "build/\nout/\n"})

    write.double = double
    return write


@pytest.fixture
def measured(rig):
    """A results file's benchmarks, by their names without the target."""

    def read(name="benchmark-results-local", key="benchmarks"):
        entries = json.loads(rig.read(f"build/results/{name}.json"))[key]
        return {entry["name"].partition("@")[0]: entry for entry in entries}

    return read
