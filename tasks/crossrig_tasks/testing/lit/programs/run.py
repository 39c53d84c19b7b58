"""Run a lit suite. The arguments are its folder, relative to the root, and then lit's own."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import sys
import xml.etree.ElementTree as ET
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from crossrig_tasks.program_api.elf import is_elf
from crossrig_tasks.program_api.inputs import input_paths
from crossrig_tasks.program_api.launch.launcher import is_debugging, is_wrapped, launching
from crossrig_tasks.program_api.subprocesses import accept_shard, without_test_protocol
from crossrig_tasks.program_api.test_choice import chosen_test, no_such_test
from crossrig_tasks.testing.lit.programs.builds import Build, lay_out_builds
from crossrig_tasks.testing.lit.programs.config_names import CONFIGS, TEMPLATES
from crossrig_tasks.testing.lit.programs.driver import driver_command

_NO_BUILD = 'No build has generated this suite\'s configuration. Add the CMake task that does to "deps".'


def _generated_folder(suite: Path, builds: Sequence[Build]) -> Path | None:
    """Where a build has generated the suite's configuration, if one has."""
    generated = {
        (name.parent.parts, build.folder / name.parent)
        for build in builds
        for name in build.files
        if name.name in CONFIGS and "_deps" not in name.parts
    }
    has_template = any((suite / name).exists() for name in TEMPLATES)
    # A build tree usually mirrors the sources' folders.
    fitting = [folder for parts, folder in generated if parts and suite.parts[-len(parts) :] == parts]
    fitting = fitting or ([folder for _, folder in generated] if has_template else [])
    fitting = [folder for folder in fitting if not any(other in folder.parents for other in fitting)]
    if len(fitting) > 1:
        fitting = [folder for folder in fitting if _names(folder, suite)]
    if len(fitting) == 1:
        return fitting[0]
    if generated and has_template:
        sys.exit("Several builds among this task's deps have a lit configuration, and none is clearly this suite's.")
    if has_template and not any((suite / name).exists() for name in CONFIGS):
        sys.exit(_NO_BUILD)
    return None


def _copy(names: Sequence[str], root: Path, folder: Path) -> None:
    """A suite with no build tree runs among its sources, and its tests may write anywhere there."""
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if is_elf(root / name):
            (folder / name).symlink_to(root / name)
        else:
            with suppress(FileNotFoundError, FileExistsError, shutil.SameFileError):
                shutil.copy(root / name, folder / name, follow_symlinks=(root / name).is_file())


def _names(folder: Path, suite: Path) -> bool:
    return any(bytes(suite) in path.read_bytes() for name in CONFIGS if (path := folder / name).exists())


def _search_path(builds: Sequence[Build]) -> Iterator[str]:
    """Debian names FileCheck after its version on PATH. Its own folder also has `not`, `count` and `split-file`."""
    yield from (str(folder) for build in builds for folder in build.program_folders())
    yield from (f"{prefix}/bin" for prefix in os.environ.get("CROSSRIG_PREFIXES", "").split(os.pathsep) if prefix)
    yield os.environ["PATH"]
    if not shutil.which("FileCheck"):
        found = [str(path.parent) for path in Path("/usr/lib").glob("llvm-*/bin/FileCheck")]
        yield from sorted(found, key=lambda folder: (len(folder), folder))[-1:]


def _filter_for(name: str, command: Sequence[str], variables: dict[str, str]) -> str:
    """For the tests whose full name or path in the suite is `name`, or ends with it."""
    listing = subprocess.run(
        [*command, "--show-tests"], env=variables, stdout=subprocess.PIPE, text=True, errors="replace"
    )
    if listing.returncode:
        sys.exit(listing.returncode)
    tests = {f"{suite} :: {path}": path for suite, path in re.findall(r"(?m)^  (.+?) :: (.+)", listing.stdout)}
    found = [full for full, path in tests.items() if name in (full, path)]
    if not (found := found or [full for full, path in tests.items() if path.endswith(f"/{name}")]):
        no_such_test(name, tests.values())
    return f"--filter=^({'|'.join(map(re.escape, found))})$"


def _drop_unselected(report: Path) -> None:
    """lit reports what a filter has left out as skipped."""
    with suppress(OSError, ET.ParseError):
        tree = ET.parse(report)
        for suite in tree.iter("testsuite"):
            for case in suite.findall("testcase"):
                if any(one.get("message", "").startswith("Test not selected") for one in case):
                    suite.remove(case)
        tree.write(report, "utf-8")


def _run(command: Sequence[str], variables: dict[str, str], copy: Path) -> int:
    """Its messages name the sources, and not their copies, so that those are what the user opens."""
    copied, root = os.fsencode(f"{copy}/"), os.fsencode(os.environ["CROSSRIG_ROOT"])
    in_copy = re.compile(re.escape(copied) + rb"(?!\S*\bOutput/)")
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as lit:
        for line in lit.stdout or ():
            sys.stdout.buffer.write(in_copy.sub(lambda _: root + b"/", line))
            sys.stdout.buffer.flush()
    return lit.returncode if lit.returncode >= 0 else 128 - lit.returncode


def main() -> None:
    root, scratch = Path(os.environ["CROSSRIG_ROOT"]), Path(os.environ["CROSSRIG_SCRATCH"])
    (index, shards), names, report = accept_shard(), input_paths(), Path(os.environ["XML_OUTPUT_FILE"])
    suite, copy = sys.argv[1], scratch / "sources"
    for left in scratch.iterdir():  # A test must not pass by what an earlier run has left in %t.
        shutil.rmtree(left)
    builds = lay_out_builds([root / name for name in names], scratch)
    if not (generated := _generated_folder(root / suite, builds)):
        _copy(names, root, copy)
    files = [(root if generated else copy) / name for name in names]
    files += (build.folder / name for build in builds for name in build.files)
    configs = [path for path in files if path.name in CONFIGS]
    os.environ["PATH"] = os.pathsep.join(dict.fromkeys(_search_path(builds)))

    words = [f"--workers={1 if is_debugging() else os.environ['CROSSRIG_CPUS']}"]
    words += ["--show-all" if is_wrapped() else "--verbose", str(generated or copy / suite), *sys.argv[2:]]
    folders, outputs = [copy, *(build.folder for build in builds)], builds[0].outputs if builds else None
    if chosen := chosen_test():
        with launching(*folders, without=outputs, wrapped=False) as lister:  # A config may ask a built program.
            command = driver_command(scratch / "configs", configs, lister.variables)
            words.append(_filter_for(chosen, [*command, *words], without_test_protocol() | lister.variables))
    if shards > 1:
        words += [f"--num-shards={shards}", f"--run-shard={index + 1}", "--order=lexical"]
    with launching(*folders, without=outputs) as launcher:
        print("$ lit", shlex.join(words), flush=True)
        command = [*driver_command(scratch / "configs", configs, launcher.variables), f"--xunit-xml-output={report}"]
        status = _run([*command, *words], without_test_protocol() | launcher.variables, copy)
        _drop_unselected(report)
        if status and not (generated or report.exists()) and any((root / suite / one).exists() for one in TEMPLATES):
            print(_NO_BUILD)
        if status:
            sys.exit(status)
    if not report.exists():  # Its shard is empty.
        report.write_text("<testsuite/>")


if __name__ == "__main__":
    main()
