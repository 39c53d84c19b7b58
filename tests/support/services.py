"""A Docker engine, a registry, an sshd, and WebDAV, S3 and gRPC servers of ours, on private sockets and loopback.

As a script, it runs a command with such an engine, and with a Debian base image for the recipes:

    ./bootstrap python tests/support/services.py nox -s benchmark-x86
"""

import fcntl
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import docker
from obstore.store import S3Store

BASE_IMAGE = "crossrig-test/debian:bookworm"
BASE_TARBALL = Path(__file__).resolve().parents[2] / "build/services/bookworm.tar"
PROGRAMS = ("containerd", "dockerd", "docker", "docker-registry", "mmdebstrap", "busybox")


def unavailable():
    """Why the services cannot be started here, if they cannot."""
    if missing := [name for name in PROGRAMS if not shutil.which(name)]:
        return f"needs {', '.join(missing)}: apt-get install busybox docker.io docker-registry mmdebstrap"
    return "starting a Docker engine needs root" if os.geteuid() else None


@contextmanager
def daemon(command, log, ready):
    with open(log, "ab") as output:
        # In a session of its own, so that Ctrl-C reaches it only after its users have cleaned up.
        process = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True)
    try:
        deadline = time.monotonic() + 90
        while not ready():
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()}")
            time.sleep(0.1)
        yield process
    finally:
        process.terminate()
        process.wait()


def accepts(family, address):
    with socket.socket(family) as probe:
        return probe.connect_ex(address) == 0


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


class Engine(ExitStack):
    def __enter__(self):
        with ExitStack() as started:
            # A socket's path must be short, so this is not under pytest's folders.
            self.folder = folder = Path(started.enter_context(tempfile.TemporaryDirectory(prefix="engine-")))
            started.callback(self._unmount)
            self._id = os.urandom(4).hex()
            self.socket = folder / "docker.sock"
            self.address = f"unix://{self.socket}"
            (folder / "daemon.json").write_text("{}")
            (folder / "containerd.toml").write_text('version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri"]\n')
            runtime = f"{folder}/containerd.sock"
            command = ["containerd", "--config", folder / "containerd.toml", "--address", runtime]
            command += ["--root", folder / "containerd", "--state", folder / "state"]
            started.enter_context(daemon(command, folder / "log", lambda: accepts(socket.AF_UNIX, runtime)))
            self._dockerd = started.enter_context(ExitStack())
            self.start()
            self.push(started.pop_all())
        return self

    def start(self):
        """Also starts it again after it has been killed."""
        self._dockerd.close()
        folder = self.folder
        command = ["dockerd", f"--config-file={folder}/daemon.json", f"--host={self.address}"]
        command += [f"--containerd={folder}/containerd.sock", f"--containerd-namespace=engine{self._id}"]
        command += [f"--data-root={folder}/data", f"--exec-root={folder}/exec", f"--pidfile={folder}/pid"]
        # It leaves the machine's network alone.
        command += ["--bridge=none", "--iptables=false", "--ip-forward=false", "--ip-masq=false"]
        ready = daemon(command, folder / "log", lambda: accepts(socket.AF_UNIX, str(self.socket)))
        self.process = self._dockerd.enter_context(ready)
        self.api = self._dockerd.enter_context(docker.APIClient(self.address))

    def containers(self):
        """Running or not. One that ends as it is removed can stay in Docker's list, dead and with no name."""
        return [one for one in self.api.containers(all=True) if one["Names"]]

    def import_debian(self):
        """No public registry is needed: the image is made from Debian's packages, once for each checkout."""
        BASE_TARBALL.parent.mkdir(parents=True, exist_ok=True)
        with open(BASE_TARBALL.with_suffix(".lock"), "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not BASE_TARBALL.exists():
                partial = BASE_TARBALL.with_name("partial.tar")
                subprocess.run(
                    ["mmdebstrap", "--quiet", "--variant=apt", "--include=python3", "bookworm", partial], check=True
                )
                partial.rename(BASE_TARBALL)
        self.api.import_image_from_file(str(BASE_TARBALL), *BASE_IMAGE.split(":"))
        return BASE_IMAGE

    def _unmount(self):
        """An engine that was killed leaves mounts behind."""
        points = (line.split()[1] for line in Path("/proc/self/mounts").read_text().splitlines())
        for point in sorted((point for point in points if point.startswith(f"{self.folder}/")), reverse=True):
            subprocess.run(["umount", "--lazy", point], check=True)


@contextmanager
def podman():
    """Podman's Docker-compatible service, with storage and settings of its own. Gives its address."""
    with tempfile.TemporaryDirectory(prefix="podman-") as folder:
        prefix = Path(shutil.which("podman")).parents[1]
        Path(folder, "containers.conf").write_text(f"""
            [engine]
            cgroup_manager = "cgroupfs"
            events_logger = "none"
            lock_type = "file"
            helper_binaries_dir = ["{prefix}/lib/podman", "/usr/lib/podman"]
            [network]
            network_config_dir = "{folder}/networks"
            [containers]
            default_ulimits = []
        """)
        if (prefix / "etc/containers").is_dir():  # conda's Podman does not look where its own settings are.
            shutil.copytree(prefix / "etc/containers", f"{folder}/.config/containers")
        command = ["env", f"HOME={folder}", f"CONTAINERS_CONF={folder}/containers.conf"]
        command += ["podman", "--storage-driver=vfs"]
        command += [f"--{name}={folder}/{name}" for name in ("root", "runroot", "tmpdir")]
        command += ["system", "service", "--time=0", f"unix://{folder}/socket"]
        with daemon(command, Path(folder, "log"), lambda: accepts(socket.AF_UNIX, f"{folder}/socket")):
            yield f"unix://{folder}/socket"


@contextmanager
def registry(folder, *, private=False):
    """Gives its address. A private one requires the user `ci`, with the password `pass-1234`."""
    port = free_port()
    config = {
        "version": "0.1",
        "storage": {"filesystem": {"rootdirectory": str(folder)}},
        "http": {"addr": f"127.0.0.1:{port}"},
    }
    if private:
        (folder / "users").write_text("ci:$2b$04$abcdefghijklmnopqrstuu9N98R2E/G1dHgXsihZPimRrFc63ift6")
        config["auth"] = {"htpasswd": {"realm": "test", "path": str(folder / "users")}}
    (folder / "config.yml").write_text(json.dumps(config))
    command = ["docker-registry", "serve", folder / "config.yml"]
    with daemon(command, folder / "log", lambda: accepts(socket.AF_INET, ("127.0.0.1", port))):
        yield f"127.0.0.1:{port}"


@contextmanager
def sshd(folder):
    """Gives the keys of a device that is this machine, reached through it. It takes only a key that is made here."""
    for name in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True)
    port = free_port()
    (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "bin").mkdir()
    (folder / "config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\nPidFile none\n"
        "AuthenticationMethods publickey\nStrictModes no\nDisableForwarding yes\nPermitUserRC no\nUsePAM no\n"
        f"SetEnv HOME={folder} PATH={folder}/bin:/usr/bin:/bin\n"
    )
    if not os.geteuid():
        Path("/run/sshd").mkdir(0o755, exist_ok=True)
    command = [shutil.which("sshd"), "-D", "-e", "-f", folder / "config"]
    with daemon(command, folder / "log", lambda: accepts(socket.AF_INET, ("127.0.0.1", port))):
        options = ["-F", "none", "-i", f"{folder}/user", "-oIdentitiesOnly=yes", f"-oUserKnownHostsFile={folder}/known"]
        yield {"ssh": f"ssh://127.0.0.1:{port}", "ssh_options": options, "folder": f"{folder}/it's here"}


@contextmanager
def webdav(folder, login=None, more=""):
    """nginx, which serves `folder/cache`. Gives its address. With a login, as user:password, it requires that.

    `more` is added to the server's configuration.
    """
    port = free_port()
    (folder / "cache").mkdir()
    (folder / "users").write_text((login or "").replace(":", ":{PLAIN}", 1))
    access = f"auth_basic cache; auth_basic_user_file {folder}/users;" if login else ""
    paths = (f"{kind}_temp_path {folder}/{kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid {folder}/pid; events {{}}
        http {{
            access_log {folder}/requests; {" ".join(paths)}
            server {{
                listen 127.0.0.1:{port}; root {folder}; {access}
                location /cache/ {{ dav_methods PUT; create_full_put_path on; }}
                client_max_body_size 0; {more}
            }}
        }}
    """)
    command = ["nginx", "-e", "stderr", "-p", folder, "-c", "nginx.conf"]
    with daemon(command, folder / "log", lambda: accepts(socket.AF_INET, ("127.0.0.1", port))):
        yield f"http://127.0.0.1:{port}/cache"


@contextmanager
def object_store(folder):
    """SeaweedFS, as S3 with the bucket `bucket`. Gives the variables that reach it."""
    ports = {name: free_port() for name in ("master", "volume", "filer", "s3")}
    keys = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": os.urandom(8).hex()}
    credentials = [dict(zip(("accessKey", "secretKey"), keys.values(), strict=True))]
    identity = {"name": "test", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    command = ["weed", "server", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3"]
    command += [
        f"-s3.config={folder}/s3.json",
        "-master.volumeSizeLimitMB=64",
        "-volume.max=64",
        "-master.telemetry=false",
    ]
    command += ["-s3.port.iceberg=0", *(f"-{name}.localSocket={folder}/{name}.sock" for name in ("filer", "s3"))]
    inner = {name: free_port() for name in ports}
    for name, port in ports.items():
        command += [f"-{name}.port={port}", f"-{name}.port.grpc={inner[name]}"]
    with daemon(command, folder / "log", lambda: accepts(socket.AF_INET, ("127.0.0.1", ports["s3"]))) as server:
        # The filer takes a folder under /buckets for a bucket.
        with closing(HTTPConnection("127.0.0.1", ports["filer"])) as filer:
            filer.request("POST", "/buckets/bucket/")
            assert filer.getresponse().status == 201
        keys["AWS_ENDPOINT"] = f"http://127.0.0.1:{ports['s3']}"
        # A new server keeps its first writes waiting for up to 20 s, while it makes volumes.
        bucket = S3Store("bucket", config=keys, client_options={"allow_http": True})
        for name in ("first", "second"):
            bucket.put(name, b"x")
        yield keys | {"AWS_ALLOW_HTTP": "true"}
        server.kill()  # It takes its time to stop.
    for name, port in inner.items():
        Path(f"/tmp/seaweedfs-{name}-grpc-{port}.sock").unlink(missing_ok=True)


@contextmanager
def grpc_cache(folder):
    """BuildGrid, as a remote cache of Bazel's. Gives its address."""
    port = free_port()
    (folder / "grid.yml").write_text(f"""
        server: [!channel {{address: "127.0.0.1:{port}", insecure-mode: true}}]
        authorization: {{method: none}}
        thread-pool-size: 100
        storages: [!lru-storage &blobs {{size: 64MB}}]
        caches: [!lru-action-cache &actions {{storage: *blobs, max-cached-refs: 256}}]
        instances:
          - name: ""
            services: [!action-cache {{cache: *actions}}, !cas {{storage: *blobs}}, !bytestream {{storage: *blobs}}]
    """)
    command = ["bgd", "server", "start", folder / "grid.yml"]
    with daemon(command, folder / "log", lambda: accepts(socket.AF_INET, ("127.0.0.1", port))):
        yield f"grpc://127.0.0.1:{port}"


if __name__ == "__main__":
    if reason := unavailable():
        sys.exit(reason)
    with Engine() as engine:
        variables = {"DOCKER_HOST": engine.address, "CROSSRIG_BASE_IMAGE": engine.import_debian()}
        sys.exit(subprocess.run(sys.argv[1:], env=os.environ | variables).returncode)
