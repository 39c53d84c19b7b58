"""Write a module, and the record of how it was made."""

import os
import sys
from pathlib import Path


def main(onnx, factor, record, module_path, record_path):
    root = Path(os.environ["CROSSRIG_ROOT"])
    if b"MatMul" not in (root / onnx).read_bytes():
        sys.exit("This is no matrix product.")
    (root / module_path).write_text(factor)
    (root / record_path).write_text(record)


if __name__ == "__main__":
    main(*sys.argv[1:])
