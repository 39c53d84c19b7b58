"""Generate from a language model with IREE's Python binding, which keeps the KV cache on the device."""

import argparse
import json
from importlib.metadata import version

from iree import runtime

from crossrig_tasks.program_api.model_runner import Infer, run_model
from crossrig_tasks.program_api.sampling import sample_parser
from crossrig_tasks.program_api.transport.route import given_route


def load(arguments: argparse.Namespace) -> Infer:
    threads = [f"--task_topology_group_count={arguments.threads}"] if arguments.threads else []
    runtime.flags.parse_flags(*threads, *arguments.flag)
    driver = given_route().facts.get(f"driver {arguments.driver}", arguments.driver)
    config = runtime.Config(device=runtime.get_device(driver))
    main = runtime.load_vm_module(runtime.VmModule.mmap(config.vm_instance, str(arguments.module)), config).main
    return lambda inputs: main(*inputs)


def main() -> None:
    parser = sample_parser(__doc__)
    parser.add_argument("--driver", required=True)
    parser.add_argument("--flag", action="append", default=[])
    arguments = parser.parse_args()
    tools = json.loads(arguments.module.with_name("module.json").read_bytes())["tools"]
    run_model(arguments, lambda: load(arguments), tools | {"iree-base-runtime": version("iree-base-runtime")})


if __name__ == "__main__":
    main()
