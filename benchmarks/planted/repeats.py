"""Workspaces of a real library, in which one function can be made to repeat its work."""

import ast
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from planted.programs import commit

MPMATH = "mpmath==1.3.0"
SERIES = """
import mpmath
mpmath.mp.dps = 40
print(mpmath.det(mpmath.hilbert(14)), mpmath.quad(mpmath.sin, [0, 1]))
print(sum(mpmath.log(at) / mpmath.sqrt(at) * mpmath.cos(at) for at in range(1, 9000)))
"""


class Library:
    def __init__(self, root, tasks):
        self.root = root
        (root / "registry.yaml").write_text("version: 1\n")
        (root / "tasks.yaml").write_text(json.dumps({"tasks": tasks}))
        (root / ".gitignore").write_text("/images*\n!*.c\n__pycache__\n")
        commit(root)

    def plant(self, name, file, repeats):
        """Each call does its work `repeats` more times, on average. Returns whether the function was found."""
        self.mend()
        path = self.root / file
        if (
            planted := path.suffix in (".h", ".py")
            and path.exists()
            and self.repeating(path.read_text(), name, repeats)
        ):
            path.write_text(planted)
        return bool(planted)

    def mend(self):
        subprocess.run(["git", "checkout", "--quiet", "."], cwd=self.root, check=True)


class Stb(Library):
    """Debian's libstb-dev, built without inlining so that its functions stay apart."""

    def __init__(self, root):
        shutil.copytree("/usr/include/stb", root / "stb")
        shutil.copy(Path(__file__).with_name("images.c"), root)
        compiling = "$CC -O2 -g -fno-inline images.c -o images-{target} -lm"
        both = {"targets": ["x86", "arm64", "riscv"]}
        build = {"run": compiling, "inputs": ["images.c", "stb"], "outputs": ["images-{target}"]}
        speed = {"uses": "benchmark", "run": ["./images-{target}", "6"], "deps": [":build"], "duet": True}
        super().__init__(root, {"build": build | both, "speed": speed | both})

    def output(self):
        command = "cc -w images.c -o images -lm && timeout 10 ./images 1"
        return subprocess.run(command, shell=True, cwd=self.root, capture_output=True).stdout

    def repeating(self, text, name, repeats):
        if not (found := re.search(rf"^\w[\w *]*\b{name} *\(([^;{{}}()]*)\)\s*\{{", text, re.M)):
            return None
        names = ", ".join(re.search(r"(\w+)\s*(\[.*)?$", one.strip())[1] for one in found[1].split(","))
        again = f"for (owed_ += {round(repeats * 1000)}; owed_ >= 1000; owed_ -= 1000) {name}({names});"
        added = f" static long owed_, again_; if (!again_) {{ again_ = 1; {again} again_ = 0; }}"
        return text[: found.end()] + added + text[found.end() :]


class Mpmath(Library):
    def __init__(self, root):
        # Copied, or an edit would reach uv's cache.
        subprocess.run(["uv", "pip", "install", "--quiet", "--link-mode=copy", "--target", root, MPMATH], check=True)
        (root / "series.py").write_text(SERIES)
        # Each side keeps its bytecode.
        speed = {"uses": "benchmark", "run": [sys.executable, "-ES", "series.py"], "duet": True}
        super().__init__(root, {"speed": speed})

    def output(self):
        return subprocess.run([sys.executable, "-ES", "series.py"], cwd=self.root, capture_output=True).stdout

    def repeating(self, text, name, repeats):
        functions = [one for one in ast.parse(text).body if isinstance(one, ast.FunctionDef) and one.name == name]
        if not functions or functions[-1].args.vararg or functions[-1].args.kwarg:
            return None
        function, lines = functions[-1], text.splitlines()
        names = ", ".join(one.arg for one in function.args.args)
        added = f"""\
    global owed_, again_
    if not again_:
        owed_ += {repeats}
        while owed_ >= 1:
            owed_, again_ = owed_ - 1, True
            itself_({names})
            again_ = False"""
        lines.insert(function.end_lineno, f"owed_, again_, itself_ = 0, False, {name}")
        lines.insert(function.body[0].lineno - 1, added)
        return "\n".join(lines) + "\n"
