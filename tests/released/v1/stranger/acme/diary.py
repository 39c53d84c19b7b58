"""How the plugins tell the tests what they were given."""

import json
import os
from operator import attrgetter


def note(topic, **facts):
    with open(os.environ["ACME_DIARY"], "ab", buffering=0) as diary:
        diary.write(json.dumps({topic: facts}, default=os.fspath).encode() + b"\n")


def members(value, names):
    """These attributes of a value. A name may have dots."""
    return {name: attrgetter(name)(value) for name in names.split()}
