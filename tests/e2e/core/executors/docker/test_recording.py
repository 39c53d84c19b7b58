import re
import subprocess
from pathlib import Path


def test_a_command_is_recorded_in_a_container_that_has_no_privileges(rig, engine, publish, need):
    need("/usr/bin/python3")
    asking = "import os; print(os.path.dirname(os.__file__))"
    library = Path(subprocess.check_output(["/usr/bin/python3", "-c", asking], text=True).strip())
    packages = ("", "collections", "ctypes", "encodings", "importlib", "json", "re", "urllib")
    paths = [path for package in packages for path in (library / package).glob("*.py")]
    [extension] = library.glob("lib-dynload/_ctypes.*")
    paths += [extension, "/usr/bin/python3", *re.findall(r"/\S+", subprocess.getoutput(f"ldd {extension}"))]
    programs = {"sh": "sh", "cat": "cat", "python": "/usr/bin/python3"}
    files = {str(path): Path(path).read_bytes() for path in paths}
    image = publish("python", programs=programs, files=files, Env=["PATH=/usr/bin:/bin"])
    rig.write({"a.txt": "", "p/tasks.yaml": f"tasks: {{t: {{run: cat ../a.txt, image: '{image}'}}}}"})
    assert "//p:t read 1 file that it does not declare:\n  a.txt\n" in rig("run", "//p:t", "--audit", status=1).stdout
