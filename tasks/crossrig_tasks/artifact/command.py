"""Add a model to registry.yaml, or save the table of models against runtimes.

  add    takes a Hugging Face name, an address, or a file or folder. It pins what is downloaded, and proposes inputs.
  table  takes results files, by default this workspace's. It prints Markdown, unless --output is given.

examples:
  crossrig models add Xenova/all-MiniLM-L6-v2 --name minilm
  crossrig models add Xenova/all-MiniLM-L6-v2 --file onnx/model_quantized.onnx --name minilm-int8 --reference minilm
  crossrig models add face_landmark.tflite
  crossrig models table --output models.svg --output models.csv
"""

import argparse
from pathlib import Path

from crossrig.api import Plugins, UsageError, add_run_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("action", choices=["add", "table"])
    add("sources", nargs="*", metavar="SOURCE")
    add("--name", help="the model's name (default: from its source)")
    add("--reference", metavar="NAME", help="the model that it is compared with")
    add("--format", help="its format (default: from its files' names)")
    add("--file", help="which graph of a repository on Hugging Face")
    add("--revision", help="a branch, tag or commit of that repository (default: main)")
    add("--function", help="the function of a .py file that makes the model (default: main)")
    add("--trust-remote-code", action="store_true", help="pin the model's own code, and allow it to run")
    add("--allow-pickle", action="store_true", help="allow weights that are pickled")
    output = "for table: a .md, .csv, .svg or .png file; repeatable"
    add("-o", "--output", action="append", default=[], type=Path, metavar="FILE", help=output)
    add_run_options(parser)


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    if arguments.action == "table":
        from crossrig_tasks.artifact.saved_table import save_table

        save_table(list(map(Path, arguments.sources)), arguments.output, plugins)
        return 0
    if len(arguments.sources) != 1 or arguments.output:
        raise UsageError("`models add` takes one SOURCE, and no --output.")
    from crossrig_tasks.artifact.add.adding import add_model

    return add_model(arguments.sources[0], arguments, plugins)
