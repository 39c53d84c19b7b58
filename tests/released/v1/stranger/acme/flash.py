"""Flash the board."""

import json

from crossrig import CrossrigError, UsageError


class Bricked(CrossrigError):
    exit_status = 9


FAULTS = {"unplugged": CrossrigError, "misspelt": UsageError, "bricked": Bricked}


def add_arguments(parser):
    parser.add_argument("image")
    parser.add_argument("--acme-port")
    parser.add_argument("--status", type=int, default=0)
    parser.set_defaults(passed=[])


def main(arguments, plugins):
    if arguments.acme_port in FAULTS:
        raise FAULTS[arguments.acme_port](f"The port is {arguments.acme_port}.")
    print(json.dumps({"image": arguments.image, "port": arguments.acme_port, "passed": arguments.passed}))
    return arguments.status
