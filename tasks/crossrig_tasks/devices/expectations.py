"""Holding a device to its `expect`, so that one machine's numbers are never filed under another's name."""

import re
from collections.abc import Iterator

from crossrig_tasks.devices.spec import Expected
from crossrig_tasks.program_api.transport.connection import Connection
from crossrig_tasks.program_api.transport.route import GPU_NAME, PHONE_MODEL, Mismatch

_PROCESSOR = "cat /proc/cpuinfo || echo model name : $(sysctl -n machdep.cpu.brand_string); getconf _NPROCESSORS_ONLN"


def check_expectations(expected: Expected, connection: Connection) -> None:
    if differences := list(_differences(expected, connection)):
        where = "What answers there" if connection.route.remote else "This machine"
        raise Mismatch(f"{where} is not {connection.route.name}: {'; '.join(differences)}.")


def _differences(expected: Expected, connection: Connection) -> Iterator[str]:
    text = connection.ask(_PROCESSOR).text if expected.cpu or expected.features or expected.cpus else ""
    fields = dict(re.findall(r"^(\w[\w ]*?)\s*: (.+)", text, re.MULTILINE))
    names = {
        "CPU": (expected.cpu, fields.get("model name") or fields.get("uarch") or fields.get("CPU part")),
        "GPU": (expected.gpu, connection.route.facts.get(GPU_NAME)),
        "model": (expected.phone, connection.route.facts.get(PHONE_MODEL)),
    }
    for noun, (wanted, found) in names.items():
        # As whole words, since an A10 is no A100.
        if wanted and not re.search(rf"(?<![^\W_]){re.escape(wanted)}(?![^\W_])", found or "", re.IGNORECASE):
            yield f"its {noun} is {f'{found!r}' if found else 'unknown'}, not {wanted!r}"
    features = (fields.get("flags") or fields.get("Features") or "").split()
    if missing := [feature for feature in expected.features if feature not in features]:
        yield f"its CPU lacks {', '.join(missing)}"
    cpus = len(re.findall(r"^processor\s*:", text, re.MULTILINE)) or "".join(text.split()[-1:])
    if expected.cpus and str(cpus) != str(expected.cpus):
        yield f"it has {cpus} CPUs, not {expected.cpus}"
