"""The tasks that collect live ranges: a download for each project, and then one task for each C file."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from crossrig.api import Origin, PlanContext, Task, escape_glob, hash_text
from crossrig_tasks.artifact.layout import Product
from crossrig_tasks.network_variables import INSTALLER_SETTINGS, PROXIES
from crossrig_tasks.program import Program, bare_program
from crossrig_tasks.training.live_ranges.compile_commands import TranslationUnit, from_root, read_units, rebased
from crossrig_tasks.training.live_ranges.settings import LiveRanges, Project

PACKAGE = "//live-ranges"
FOLDER = "build/live-ranges"
ORIGIN = Origin().at("live_ranges")
_HEADERS = ("*.h", "*.inc", "*.def")
_HINT = "To get it: sudo apt install clang-19 llvm-19, or run with a Docker engine."


def ranges_folder(project: str) -> str:
    return f"{FOLDER}/ranges/{project}"


def project_tasks(context: PlanContext, settings: LiveRanges, name: str) -> Iterator[Task]:
    """Those that write into its `ranges_folder`, after any that they need."""
    project, origin = settings.projects[name], ORIGIN.at("projects", name)
    sources = Product(f"{PACKAGE}:sources+{name}", f"{FOLDER}/sources/{name}")
    if project.downloaded:
        yield _download(context, project, sources, origin)
    try:
        units = _units(context, project, sources.path if project.downloaded else project.folder or "")
    except ValueError as problem:
        # Not an error of the plan, or the task that writes that file could never be run.
        refusal = Program(("sh", "-c", 'printf "%s\\n" "$0" >&2; exit 1', f"{project.compile_commands} {problem}"), {})
        yield refusal.task(
            f"{PACKAGE}:collect+{name}", ranges_folder(name), kind="artifact", manual=True, origin=origin
        )
        return
    headers = () if project.downloaded else (*header_patterns(units), *(f"//{text}" for text in project.headers))
    for unit, stem in zip(units, _stems(units), strict=True):
        ranges = Product(f"{PACKAGE}:collect+{name},{stem}", f"{ranges_folder(name)}/{stem}.json")
        deps = (*project.deps, *([sources.label] if project.downloaded else []))
        yield collection(context, settings, unit, ranges, headers, deps=deps, origin=origin)


def collection(
    context: PlanContext,
    settings: LiveRanges,
    unit: TranslationUnit,
    ranges: Product,
    headers: Sequence[str],
    **fields: Any,
) -> Task:
    """Without `headers`, all that it reads comes from its dependencies."""
    tools = (settings.clang, settings.llc)
    command = bare_program(
        context,
        "crossrig_tasks.training.live_ranges.programs.collect",
        *(f"--clang={settings.clang}", f"--llc={settings.llc}", f"--source={unit.source}", f"--output={ranges.name}"),
        *(f"--flag={flag}" for flag in unit.flags),
    )
    return ranges.task(
        command,
        f"collect the live ranges of {unit.source.removeprefix(FOLDER + '/sources/')}",
        image="llvm",
        inputs=(f"//{escape_glob(unit.source)}", *headers) if headers else (),
        guessed_inputs=True,
        tools=[f"{tool} --version" for tool in tools],
        hints=dict.fromkeys(tools, _HINT),
        manual=True,
        **fields,
    )


def header_patterns(units: Iterable[TranslationUnit]) -> list[str]:
    """The headers in each top folder that holds a source or is searched. Collecting refuses to read any other."""
    patterns = {f"//{suffix}" for suffix in _HEADERS}
    for unit in units:
        for path in (os.path.dirname(unit.source), *unit.included):
            top = escape_glob(path.partition("/")[0])
            patterns |= {f"//{top}/**/{suffix}" for suffix in _HEADERS if top not in ("", ".")}
    return [*sorted(patterns), f"!//{FOLDER}"]


def _units(context: PlanContext, project: Project, folder: str) -> list[TranslationUnit]:
    own = tuple(rebased(context.root, folder, project.flags))
    if not project.compile_commands:
        return [TranslationUnit(from_root(context.root, folder, file), own) for file in dict.fromkeys(project.files)]
    if (content := context.read(project.compile_commands)) is None:
        raise ValueError("does not exist. Make it first; CMake does with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON.")
    units = read_units(context.root, project.compile_commands, content)
    units = [
        TranslationUnit(source, flags + own) for source, flags in units if not folder or source.startswith(f"{folder}/")
    ]
    if not units:
        raise ValueError(f'names no C file in "{folder}", so the corpus is empty.')
    return units


def _stems(units: Sequence[TranslationUnit]) -> Iterator[str]:
    """Each file's name, for a label. One that several have gets a hash of its path too."""
    stems = [re.sub(r"[^\w.-]", "-", os.path.basename(unit.source).removesuffix(".c")) for unit in units]
    first = {stem.casefold(): at for at, stem in reversed(list(enumerate(stems)))}
    for at, (unit, stem) in enumerate(zip(units, stems, strict=True)):
        yield stem if stem and first[stem.casefold()] == at else f"{stem}-{hash_text(unit.source)[:6]}"


def _download(context: PlanContext, project: Project, sources: Product, origin: Origin) -> Task:
    command = bare_program(
        context,
        "crossrig_tasks.training.live_ranges.programs.download_sources",
        f"--pypi={project.pypi}" if project.pypi else f"--url={project.url}",
        *(f"--sha256={project.sha256}", f"--folder={project.folder or ''}", f"--into={sources.name}"),
    )
    return sources.task(
        command,
        f"download {project.pypi or 'it'}",
        image=None,
        placement="host",
        manual=True,
        network=True,
        unkeyed_env=INSTALLER_SETTINGS,
        secret_env=PROXIES,
        origin=origin,
    )
