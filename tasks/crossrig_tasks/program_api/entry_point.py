"""The `__main__.py` of a task's program folder: runs the module that its first argument names."""

import runpy
import sys

if __name__ == "__main__":
    runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)
