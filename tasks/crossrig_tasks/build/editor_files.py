"""What an editor and a debugger need of the whole workspace, gathered from the builds' outputs after each run.

The files are kept in `.crossrig/`, and `build/` gets links to them. So a file there that is not such a link is the
user's, even after `.crossrig/` has been removed.
"""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from crossrig.api import HOST, Task, join_path, machine, parse_globs, write_atomically

_FOLDER, _KEPT = "build", ".crossrig/editor"
_COMMANDS, _GDBINIT = "compile_commands.json", "gdbinit"
_ORIGIN = ".built-in.json"
_IGNORED = f"# Written by crossrig.\n/.gitignore\n/{_COMMANDS}\n/{_GDBINIT}\n"
_NATIVE = {"x86_64": "x86", "aarch64": "arm64"}


def update_editor_files(root: Path, tasks: Mapping[str, Task]) -> Iterator[str]:
    """Gives notes for the user. Unless a build's commands have changed, it reads one small file."""
    record, earlier = root / _KEPT / "builds.json", {}
    with suppress(OSError, ValueError):
        earlier = json.loads(record.read_bytes())
    builds = _builds(root, tasks, earlier.get("builds", {}))
    now = {"root": str(root), "builds": builds}
    try:
        if is_new := json.dumps(now) != json.dumps(earlier):
            folders = [root / folder for folder, *_ in builds.values()]
            _write(root / _KEPT / _COMMANDS, _merged_commands(root, folders))
            _write(root / _KEPT / _GDBINIT, "".join(_substitutions(root, folders)))
            write_atomically(record, json.dumps(now).encode())
        missing = [name for name in (_COMMANDS, _GDBINIT) if not _is_linked(root, name)] if builds else []
        if missing and (obstacle := _link(root, tasks, missing)) and not earlier.get("builds") and is_new:
            yield f"{obstacle}, so point your editor at {_KEPT}/{_COMMANDS}."
    except OSError as error:
        yield f"{_FOLDER}/{_COMMANDS} could not be written: {error.strerror}."


def _builds(root: Path, tasks: Mapping[str, Task], earlier: Mapping[str, list[Any]]) -> dict[str, list[Any]]:
    """By label, the folder of outputs and the stamps of its two files. Those for this machine come first."""
    native, found = (HOST, _NATIVE.get(machine.architecture())), {}
    candidates = (task for task in tasks.values() if task.always_restored and task.outputs)
    for task in sorted(candidates, key=lambda task: (task.target not in native, task.label)):
        # Until it has been built in this mode, the outputs of the last one serve.
        for folder in (join_path(task.folder, task.outputs[0]), *earlier.get(task.label, ())[:1]):
            with suppress(OSError):
                statuses = [os.stat(f"{root}/{folder}/{name}") for name in (_COMMANDS, _ORIGIN)]
                found[task.label] = [folder, *(n for one in statuses for n in (one.st_ctime_ns, one.st_size))]
                break
    return found


def _merged_commands(root: Path, folders: Sequence[Path]) -> str:
    """One for each file, since clang's tools would otherwise take any of them, or repeat their work."""
    from crossrig_tasks.program_api.compile_commands import relocated_commands

    commands: dict[str, dict[str, Any]] = {}
    for folder in folders:
        with suppress(OSError, ValueError, KeyError, TypeError):  # Another run is replacing it, and will merge again.
            for command in relocated_commands(folder, str(root)):
                commands.setdefault(command["file"], command)
    return "[\n" + ",\n".join(json.dumps(command, ensure_ascii=False) for command in commands.values()) + "\n]\n"


def _substitutions(root: Path, folders: Sequence[Path]) -> Iterator[str]:
    """For what was built in another checkout or a container. gdb takes the first rule that fits."""
    trees, roots = {}, {}
    for folder in folders:
        with suppress(OSError, ValueError, KeyError, TypeError):
            origin = json.loads((folder / _ORIGIN).read_bytes())
            if origin["root"] != str(root):
                trees[origin["tree"]], roots[origin["root"]] = str(folder), str(root)
    for rule in (trees | roots).items():
        quoted = (path.replace("\\", "\\\\").replace('"', '\\"') for path in rule if "\n" not in path)
        yield "set substitute-path " + " ".join(f'"{path}"' for path in quoted) + "\n"


def _write(path: Path, text: str) -> None:
    """A new date alone would have clangd read it again."""
    if not path.exists() or path.read_bytes() != os.fsencode(text):
        write_atomically(path, os.fsencode(text))


def _is_linked(root: Path, name: str) -> bool:
    return os.path.realpath(root / _FOLDER / name) == os.path.realpath(root / _KEPT / name)


def _link(root: Path, tasks: Mapping[str, Task], names: Sequence[str]) -> str | None:
    """Returns why there can be no link to the commands, if there cannot."""
    folder, rules = root / _FOLDER, root / _FOLDER / ".gitignore"
    if folder.is_symlink() or (folder.exists() and not folder.is_dir()):
        return f'"{_FOLDER}" is not a folder'
    if owner := next((task for task in tasks.values() if task.folder in ("", _FOLDER) and _writes_there(task)), None):
        return f"{_FOLDER}/ holds outputs of {owner.label}"
    if not rules.exists():
        write_atomically(rules, _IGNORED.encode())
    lines = set(rules.read_text(errors="replace").splitlines())
    for name in names:
        if not os.path.lexists(folder / name) and lines & {"*", name, f"/{name}"}:
            with suppress(FileExistsError):
                (folder / name).symlink_to(f"../{_KEPT}/{name}")
    if _is_linked(root, _COMMANDS):
        return None
    if os.path.lexists(folder / _COMMANDS):
        return f"{_FOLDER}/{_COMMANDS} is not crossrig's"
    return f"{_FOLDER}/.gitignore does not list {_COMMANDS}"


def _writes_there(task: Task) -> bool:
    globs = [glob for glob in parse_globs(task.folder, task.outputs) if not glob.negated]
    return any(glob.covers(f"{_FOLDER}/{name}") for glob in globs for name in (_COMMANDS, _GDBINIT, ".gitignore"))
