"""An HTML file with its data and its scripts inside. Its policy lets it load nothing else."""

import base64
import hashlib
import json
import re
from collections.abc import Sequence
from string import Template

import msgspec

_START = """\
<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src $hashes">
<meta name="viewport" content="width=device-width, initial-scale=1">
"""


def offline_page(template: str, style: str, data: object, scripts: Sequence[str]) -> str:
    """The template is the page from its title on. It has $style, $data and $scripts."""
    scripts = [re.sub(r"(?i)<(?=/script|!--)", r"\\x3c", script) for script in scripts]
    digests = (base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts)
    return Template(_START + template).substitute(
        hashes=" ".join(f"'sha256-{digest}'" for digest in digests),
        style=style,
        data=json.dumps(msgspec.to_builtins(data), separators=(",", ":")).replace("<", "\\u003c"),
        scripts="\n".join(f"<script>{script}</script>" for script in scripts),
    )
