"""The `__main__.py` of a task's program folder: runs the module that its first argument names."""

import os
import runpy
import sys

if __name__ == "__main__":
    # onnxruntime and Hugging Face's libraries report on their use unless these are set before they load.
    os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
    runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)
