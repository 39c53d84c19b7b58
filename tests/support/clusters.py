"""A Dask scheduler and workers of our own: separate processes on loopback, each with its own folder and cache."""

import os
import socket
import subprocess
import sys
from contextlib import ExitStack

from services import accepts, daemon, free_port

LOOPBACK = ("--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0")


class Cluster(ExitStack):
    def __init__(self, folder, *, tls=False):
        super().__init__()
        self.folder, self.port, self.workers = folder, free_port(), {}
        self.address = f"{'tls' if tls else 'tcp'}://127.0.0.1:{self.port}"
        self.variables = {"DASK_SCHEDULER_ADDRESS": self.address} | (certificate(folder) if tls else {})

    def __enter__(self):
        arguments = ["scheduler", f"--port={self.port}", f"--protocol={self.address[:3]}"]
        self.scheduler = self._start("scheduler", arguments, lambda: accepts(socket.AF_INET, ("127.0.0.1", self.port)))
        return self

    def add(self, *names, threads=1, options=(), **variables):
        for name in names:
            arguments = ["worker", self.address, f"--name={name}", f"--nthreads={threads}", "--no-nanny", *options]
            arguments += [f"--local-directory={self.folder}/{name}", "--memory-limit=0"]
            log = self.folder / f"{name}.log"
            ready = lambda log=log: "Registered to" in log.read_text()  # noqa: E731
            self.workers[name] = self._start(name, arguments, ready, variables)

    def _start(self, name, arguments, ready, variables=None):
        own = self.variables | {
            "CROSSRIG_CACHE_DIR": f"{self.folder}/{name}-cache",
            "CROSSRIG_LOCK_FILE": f"{self.folder}/{name}.lock",
            "DOCKER_HOST": f"unix://{self.folder}/no-engine.sock",
            "ADB_SERVER_SOCKET": f"localfilesystem:{self.folder}/no-adb.sock",
            "DASK_TEMPORARY_DIRECTORY": str(self.folder),
        }
        settings = [f"{key}={value}" for key, value in (own | (variables or {})).items()]
        command = ["env", *settings, sys.executable, "-P", "-m", "dask", *arguments, *LOOPBACK]
        process = self.enter_context(daemon(command, self.folder / f"{name}.log", ready))
        self.callback(process.kill)  # They take their time to stop.
        return process


def certificate(folder):
    """As docs/guides/clusters.md makes it. Gives the variables that name it."""
    key, public = os.fspath(folder / "key.pem"), os.fspath(folder / "cert.pem")
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=crossrig"]
    subprocess.run([*command, "-keyout", key, "-out", public], check=True, capture_output=True)
    tls = "DASK_DISTRIBUTED__COMM__TLS_"
    variables = {"DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION": "True", f"{tls}_CA_FILE": public}
    for role in ("SCHEDULER", "WORKER", "CLIENT"):
        variables |= {f"{tls}_{role}__CERT": public, f"{tls}_{role}__KEY": key}
    return variables
