"""Images of a few programs, made from this machine's own."""

import hashlib
import io
import json
import re
import shutil
import subprocess
import tarfile

from crossrig import machine

NATIVE, FOREIGN = ("amd64", "arm64") if machine.architecture() == "x86_64" else ("arm64", "amd64")
TOOLS = ("sh", "cat", "cp", "head", "id", "ipcmk", "ln", "ls", "mkdir", "seq", "setsid", "sleep", "tail", "touch")


def archive(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name.lstrip("/"))
            member.size, member.mode = len(content), 0o755
            tar.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def load(api, tag, programs=TOOLS, files=None, architecture=NATIVE, **config):
    """`programs` may map a name in the image to a program of another name here."""
    sources = {}
    for name in programs:
        sources[f"/bin/{name}"] = path = shutil.which(programs[name] if isinstance(programs, dict) else name)
        sources |= {library: library for library in re.findall(r"/\S+", subprocess.getoutput(f"ldd {path}"))}
    contents = {}
    for name, path in sources.items():
        with open(path, "rb") as source:
            contents[name] = source.read()
    layer = archive(contents | (files or {}))
    description = {
        "os": "linux",
        "architecture": architecture,
        "config": {"Env": ["PATH=/bin", "FROM_IMAGE=yes"], **config},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]},
    }
    manifest = [{"Config": "config.json", "RepoTags": [tag], "Layers": ["layer.tar"]}]
    parts = {
        "layer.tar": layer,
        "config.json": json.dumps(description).encode(),
        "manifest.json": json.dumps(manifest).encode(),
    }
    assert "Loaded image" in str(list(api.load_image(archive(parts))))
    return tag
