"""A new user's first hour, in a container that holds only Python and git, as a user who is not root.

./bootstrap python tests/support/services.py python benchmarks/newcomer.py [install] [checkout]      # as root
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# So that it reaches the same package mirror as this machine, if that has one.
FORWARDED = ("PIP_INDEX_URL", "UV_DEFAULT_INDEX", "HF_ENDPOINT", "HF_HUB_DISABLE_XET", "HTTPS_PROXY", "NO_PROXY")
CERTIFICATES = ("SSL_CERT_FILE", "PIP_CERT", "REQUESTS_CA_BUNDLE")
OWN_REPOSITORY = """
    git init -q own && cd own && mkdir tests && echo 'def test_it(): pass' > tests/test_it.py
    python3 -m venv ~/venv
"""


def do(title: str, script: str, lines: int = 3) -> None:
    began = time.monotonic()
    command = ["docker", "exec", "--user=newcomer", "--workdir=/home/newcomer", "newcomer", "bash", "-ec", script]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    shown = done.stdout.splitlines()[-150 if done.returncode else -lines :]
    print(f"{title}: exit {done.returncode} after {time.monotonic() - began:.0f} s", *shown, sep="\n  ", flush=True)


def install() -> None:
    do("A repository, and a clean venv", OWN_REPOSITORY)
    activate = ". venv/bin/activate"
    three = "pip install --quiet /given/*.whl; crossrig init; crossrig run //..."
    do("Install the wheel, init and run", f"{activate}; cd own; {three}", 12)
    do("Run again", f"{activate}; cd own; crossrig run //...")
    main_job = "mkdir empty; cd empty; crossrig init --with models; nox -s benchmark-x86"
    do("The main job, from the wheel", f"{activate}; {main_job}", 16)
    from_clone = "other/bin/pip install --quiet $PWD/source; cd empty; ../other/bin/nox -s benchmark-x86"
    do("The main job, from a clone", f"git clone -q /given/bundle source; python3 -m venv other; {from_clone}", 16)


def checkout() -> None:
    do("A clone", "git clone -q /given/bundle crossrig")
    do("The README's first command", "cd crossrig; ./bootstrap nox -s benchmark-x86", 16)
    do("Its second", "cd crossrig; ./bootstrap nox -s tests -- -q -rsfE --tb=short", 60)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as given:
        subprocess.run(["uv", "build", "--quiet", "--wheel", "--no-build-isolation", "-o", given, ROOT], check=True)
        subprocess.run(["git", "bundle", "create", "--quiet", f"{given}/bundle", "HEAD"], cwd=ROOT, check=True)
        Path(given, "certificates").write_bytes(Path("/etc/ssl/certs/ca-certificates.crt").read_bytes())
        subprocess.run(["chmod", "-R", "a+rX", given], check=True)
        variables = [*FORWARDED, *(f"{name}=/given/certificates" for name in CERTIFICATES)]
        start = ["docker", "run", "--detach", "--init", "--name=newcomer", "--network=host", f"-v{given}:/given:ro"]
        start += [*(f"--env={one}" for one in variables), os.environ["CROSSRIG_BASE_IMAGE"], "sleep", "inf"]
        subprocess.run(start, check=True, stdout=subprocess.DEVNULL)
        try:
            equip = (
                "apt-get update && apt-get install -y --no-install-recommends git python3-venv && useradd -m newcomer"
            )
            subprocess.run(["docker", "exec", "newcomer", "sh", "-c", equip], check=True, stdout=subprocess.DEVNULL)
            for name in sys.argv[1:] or ("install", "checkout"):
                {"install": install, "checkout": checkout}[name]()
        finally:
            subprocess.run(["docker", "rm", "--force", "newcomer"], stdout=subprocess.DEVNULL)
