"""Runs one compiler command and logs it. If nothing that it would read has changed, its last result is put back.

    python compiler.py FOLDER COMPILER ARGUMENT...

It starts once for each file of each build, so it is a script by itself, and imports little until it has to compile.
"""

from __future__ import annotations

import hashlib
import marshal
import os
import sys

LOG = "log"
_SOURCES = (".c", ".cc", ".cpp", ".cxx", ".c++", ".C", ".S")
_HEADERS = (".h", ".hh", ".hpp", ".hxx")
_SEARCH_OPTIONS = ("-I", "-iquote", "-isystem", "-idirafter")
_SEARCH_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH")
_VARIABLES = (*_SEARCH_VARIABLES, "SOURCE_DATE_EPOCH", "GCC_EXEC_PREFIX", "COMPILER_PATH", "SDKROOT", "LANG", "LC_ALL")
_HIDING_FILES = (
    *("@", "-B", "-Wa,", "-Wp,-M", "-Wp,-I", "-Wp,-i", "-X", "-MJ", "-aux-info", "-dump", "-specs", "--specs"),
    *("-save-temps", "--save-temps", "--config", "--include", "--output", "--serialize", "-iprefix", "-iwithprefix"),
    *("-gsplit-dwarf", "-include-pch", "-fplugin", "-fpass-plugin", "-fmodule", "-fprebuilt", "-fdump", "-fopt-info"),
    *("-fprofile-use", "-fprofile-instr-use", "-fprofile-sample", "-fprofile-note", "-fauto-profile", "-fbranch-prob"),
    *("-fstack-usage", "-fcallgraph", "-ftime-trace", "-fsave-", "-fsyntax-only", "-fdiagnostics-format"),
)
"""With one of these, a compiler may read or write a file that it does not report."""


class Compilation:
    def __init__(self, store: str, words: list[str]) -> None:
        self._store, self._words, self._root = store, words, os.environ["CROSSRIG_ROOT"] + "/"
        self.sources = [word for word in words[1:] if word.endswith(_SOURCES) and os.path.isfile(word)]
        stem = os.path.splitext(os.path.basename(self.sources[0]))[0] if self.sources else ""
        self.output = [f"{stem}.o", *self._values("-o")][-1]
        self._command = [words, [os.environ.get(name) for name in _VARIABLES]]
        self._entry = f"{store}/{hashlib.sha256(ascii((os.getcwd(), self.sources, self.output)).encode()).hexdigest()}"

    def can_be_reused(self) -> bool:
        """What reads a precompiled header does not report it, nor the headers that are in it."""
        words, marker = self._words, f"{self._store}/has-precompiled-header"
        if self.output.endswith((".gch", ".pch")) or (not self.sources and any(w.endswith(_HEADERS) for w in words)):
            open(marker, "w").close()
        return (
            len(self.sources) == 1
            and "-c" in words
            and {"-", "-E", "-S", "-M", "-MM"}.isdisjoint(words)
            and self.output != os.devnull
            and not any(word.startswith(_HIDING_FILES) for word in words)
            and not os.path.exists(marker)
        )

    def reuse(self) -> tuple[bytes, list[str]] | None:
        """What the compiler said last time, and what it read."""
        try:
            with open(self._entry, "rb") as stream:
                command, reads, probes, rivals, said, written = marshal.loads(stream.read())
            if command != self._command or any(self._identity(path) != known for path, known in reads.items()):
                return None
            if self._rivals([*reads], probes) != rivals:
                return None
            for path, content in written.items():
                if os.path.lexists(path):
                    os.unlink(path)
                with open(path, "wb") as stream:
                    stream.write(content)
        except (OSError, EOFError, ValueError, TypeError):
            return None
        return said, [*reads]

    def compile_and_keep(self) -> tuple[int, bytes, list[str] | None]:
        """Its status, what it said, and what it read if that is known."""
        words, stem, part = self._words, os.path.splitext(self.output)[0], f"{self._entry}.{os.urandom(4).hex()}"
        written = [
            self.output,
            *([f"{stem}.gcno"] if {"--coverage", "-coverage", "-ftest-coverage"} & {*words} else []),
        ]
        if (
            "-MD" in words or "-MMD" in words
        ):  # -MMD would leave out what -isystem finds, such as a dependency's headers.
            words = ["-MD" if word == "-MMD" else word for word in words]
            written.append(depfile := [f"{stem}.d", *self._values("-MF")][-1])
        else:
            words = [*words, "-MD", "-MF", depfile := f"{part}.d"]
        open(part, "w").close()
        began = os.stat(part).st_ctime_ns
        status, said = _run(words)
        try:
            reads = [] if status else [*_prerequisites(depfile), *self._named_files(written)]
            if status or (probes := self._probes(reads)) is None:
                return status, said, None
            identities = {path: self._identity(path) for path in reads}
            contents = {path: _read(path) for path in written}
            if all(os.stat(path).st_ctime_ns <= began for path in reads):
                with open(part, "wb") as stream:
                    marshal.dump(
                        (self._command, identities, probes, self._rivals(reads, probes), said, contents), stream
                    )
                os.replace(part, self._entry)
            return status, said, reads
        except OSError:  # Its files are not where they were expected.
            return status, said, None
        finally:
            for path in filter(os.path.exists, (part, f"{part}.d")):
                os.unlink(path)

    def _values(self, *options: str) -> list[str]:
        words = [*self._words, ""]
        return [
            word[len(option) :] or words[at + 1]
            for at, word in enumerate(words)
            for option in options
            if word.startswith(option)
        ]

    def _named_files(self, written: list[str]) -> list[str]:
        """Such as a sanitizer's list."""
        values = (word.partition("=")[2] for word in self._words if word.startswith("-f"))
        return [path for path in values if os.path.isfile(path) and path not in written]

    def _identity(self, path: str) -> object:
        """A workspace's file may have been copied or generated again. The change time of another cannot be set back."""
        if not path.startswith("/") or path.startswith(self._root):
            return hashlib.sha256(_read(path)).digest()
        status = os.stat(path)
        return status.st_ino, status.st_ctime_ns, status.st_size

    def _probes(self, reads: list[str]) -> list[str] | None:
        """The names that `__has_include` asks for. None if they are computed, or if the assembler reads a file."""
        import re

        found = set[str]()
        for path in reads:
            text = _read(path)
            if (b".inc" in text or b".INC" in text) and re.search(rb'(?i)\.(?:incbin\b|include\s+\\?")', text):
                return None
            names = re.findall(rb'__has_(?:include|include_next|embed)\s*\(\s*(?:[<"]([^>"]+))?', text)
            if b"" in names and os.path.abspath(path).startswith(self._root):
                return None
            found.update(map(os.fsdecode, filter(None, names)))
        return sorted(found)

    def _rivals(self, reads: list[str], probes: list[str]) -> list[str]:
        """The files that an `#include` of one of these could find, in the folders that the project has it search."""
        folders = {".", *self._values(*_SEARCH_OPTIONS)}
        folders.update(folder for name in _SEARCH_VARIABLES for folder in os.environ.get(name, "").split(":"))
        folders.update(os.path.dirname(path) for path in reads if path[0] != "/" or path.startswith(self._root))
        endings: dict[str, set[str]] = {}
        for path in (*reads, *probes):
            parts = path.split("/")
            for at, part in enumerate(parts):
                endings.setdefault(part, set()).add("/".join(parts[at:]))
        candidates = (
            f"{folder}/{ending}"
            for folder in filter(os.path.isdir, folders)
            for name in ("..", *os.listdir(folder))
            for ending in endings.get(name, ())
        )
        return sorted(filter(os.path.isfile, candidates))


def _prerequisites(depfile: str) -> list[str]:
    """Those of its first rule. -MP adds more rules."""
    import re

    rule = os.fsdecode(_read(depfile)).replace("\\\n", " ").partition("\n")[0].partition(": ")[2]
    if not (words := re.findall(r"(?:\\ |\S)+", rule)):
        raise OSError
    return [re.sub(r"\\([ #])", r"\1", word).replace("$$", "$") for word in words]


def _read(path: str) -> bytes:
    with open(path, "rb") as stream:
        return stream.read()


def _run(words: list[str]) -> tuple[int, bytes]:
    import subprocess

    try:
        done = subprocess.run(words, stderr=subprocess.PIPE, close_fds=False)  # make's job server is a descriptor.
    except FileNotFoundError:
        return 127, os.fsencode(f"{words[0]}: not found\n")
    return done.returncode if done.returncode >= 0 else 128 - done.returncode, done.stderr


def main() -> int:
    store, *words = sys.argv[1:]
    compilation, status, reused = Compilation(store, words), 0, None
    reads: list[str] | None = None
    if not compilation.can_be_reused():
        status, said = _run(words)
    elif reused := compilation.reuse():
        said, reads = reused
    else:
        status, said, reads = compilation.compile_and_keep()
    sys.stderr.buffer.write(said)
    if reads:
        root = os.environ["CROSSRIG_ROOT"] + "/"
        reads = [path for path in map(os.path.abspath, reads) if path.startswith(root)]
    with open(f"{store}/{LOG}", "ab", buffering=0) as log:  # One write, as other compilers are adding to it.
        log.write(
            marshal.dumps((os.getcwd(), words, compilation.sources, compilation.output, said, reads, bool(reused)))
        )
    return status


if __name__ == "__main__":
    sys.exit(main())
