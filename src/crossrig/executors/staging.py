"""What an executor lays out for one request: runfiles, the task's program and a temporary folder."""

import os
from contextlib import suppress

from crossrig.model.execution import Request


def stage(request: Request, stage_here: str, stage_there: str, root_there: str) -> dict[str, str]:
    """Fill a folder that is empty, or that `is_reusable`, and return the variables that lead to it.

    The "there" paths are the folder and the workspace as the command will see them.
    """
    with suppress(FileExistsError):
        os.mkdir(f"{stage_here}/tmp")
    lines = (_manifest_line(f"_main/{path}", f"{root_there}/{path}") for path in request.inputs)
    # bazel-runfiles reads the manifest as strict UTF-8, so one odd name must not spoil it for the rest.
    text = "".join(lines).encode(errors="backslashreplace")
    # Emptying it first would make ext4 write it to disk when it is closed.
    with open(os.open(f"{stage_here}/MANIFEST", os.O_WRONLY | os.O_CREAT, 0o666), "wb") as manifest:
        manifest.write(text)
        manifest.truncate()
    variables = {
        "CROSSRIG_ROOT": root_there,
        "CROSSRIG_CPUS": str(request.cpus),
        # A crossrig that a task starts must not wait for the locks of the one that started it.
        "CROSSRIG_LOCK_FILE": f"{stage_there}/lock",
        "LANG": "C.UTF-8",
        "RUNFILES_MANIFEST_FILE": f"{stage_there}/MANIFEST",
        "TMPDIR": f"{stage_there}/tmp",
    }
    variables |= {name: f"{root_there}/{path}" for name, path in request.paths.items()}
    if request.test:
        for name in ("test", "runfiles"):
            os.mkdir(f"{stage_here}/{name}")
        os.symlink(root_there, f"{stage_here}/runfiles/_main")
        variables |= {"TEST_TMPDIR": f"{stage_there}/test", "TEST_SRCDIR": f"{stage_there}/runfiles"}
    for name, source in request.program.items():
        path = f"{stage_here}/program/{name}"
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "wb") as copy:
            copy.write(source)
        variables["CROSSRIG_PROGRAM"] = f"{stage_there}/program"
    return variables


def is_reusable(folder: str) -> bool:
    """Whether a stage is as good as new. Most tasks leave it so, and folders are slow to make and remove."""
    try:
        return sorted(os.listdir(folder)) == ["MANIFEST", "tmp"] and not os.listdir(f"{folder}/tmp")
    except OSError:
        return False


def _manifest_line(link: str, target: str) -> str:
    if " " not in link and "\n" not in target and "\\" not in target:
        return f"{link} {target}\n"
    link, target = (text.replace("\\", r"\b").replace("\n", r"\n") for text in (link, target))
    return " " + link.replace(" ", r"\s") + f" {target}\n"
