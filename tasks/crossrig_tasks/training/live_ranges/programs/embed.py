"""Embed one file's live ranges with the compiled encoder, as a line of JSON each."""

import argparse
import json
from pathlib import Path

import iree.runtime
import numpy as np

from crossrig_tasks.program_api.inputs import find_input
from crossrig_tasks.training.live_ranges.programs.features import encode
from crossrig_tasks.training.live_ranges.programs.records import read_ranges


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("ranges", "module", "vocabulary"):
        parser.add_argument(f"--{name}", required=True, type=find_input)
    parser.add_argument("--driver", required=True)
    parser.add_argument("--output", required=True, type=Path)
    arguments = parser.parse_args()
    ranges, vocabulary = read_ranges(arguments.ranges), json.loads(arguments.vocabulary.read_bytes())
    module, batch = (
        iree.runtime.load_vm_flatbuffer_file(str(arguments.module), driver=arguments.driver),
        vocabulary["batch"],
    )
    with open(arguments.output, "w", encoding="utf-8") as lines:
        for part in (ranges[start : start + batch] for start in range(0, len(ranges), batch)):
            tokens = encode(part + part[:1] * (batch - len(part)), vocabulary["opcodes"], vocabulary["length"])
            for one, embedding in zip(part, np.array(module.main(*tokens)), strict=False):
                about = {"function": one.function, "register": one.register, "spilled": one.spilled}
                numbers = {"opcodes": [token.opcode for token in one.tokens], "embedding": embedding.tolist()}
                print(json.dumps(about | numbers), file=lines)


if __name__ == "__main__":
    main()
