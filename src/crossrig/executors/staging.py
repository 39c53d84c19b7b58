"""What an executor lays out for one request: runfiles, the task's program and a temporary folder."""

import os

from crossrig.executors.interface import Request


def stage(request: Request, stage_here: str, stage_there: str, root_there: str) -> dict[str, str]:
    """Fill an empty folder, and return the variables that lead to it.

    The "there" paths are the folder and the workspace as the command will see them.
    """
    os.mkdir(f"{stage_here}/tmp")
    with open(f"{stage_here}/MANIFEST", "wb") as manifest:
        lines = (_manifest_line(f"_main/{path}", f"{root_there}/{path}") for path in request.inputs)
        # bazel-runfiles reads the manifest as strict UTF-8, so one odd name must not spoil it for the rest.
        manifest.write("".join(lines).encode(errors="backslashreplace"))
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


def _manifest_line(link: str, target: str) -> str:
    if " " not in link and "\n" not in target and "\\" not in target:
        return f"{link} {target}\n"
    link, target = (text.replace("\\", r"\b").replace("\n", r"\n") for text in (link, target))
    return " " + link.replace(" ", r"\s") + f" {target}\n"
