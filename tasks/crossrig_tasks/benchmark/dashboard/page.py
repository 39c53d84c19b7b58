"""One HTML file with its data, its script and Vega-Lite inside. Its policy lets it load nothing else."""

import base64
import hashlib
import json
import re
from collections.abc import Sequence
from importlib.resources import files
from string import Template

import msgspec
import vl_convert

from crossrig_tasks.benchmark.dashboard.chart_data import RECENT, ChartCommit, ChartSeries


def page(
    commits: Sequence[ChartCommit], series: Sequence[ChartSeries], failing: Sequence[str], commit_url: str | None
) -> str:
    own = {
        name: (files("crossrig_tasks.benchmark.dashboard") / f"page.{name}").read_text("utf-8")
        for name in ("html", "css")
    }
    scripts = [
        re.sub(r"(?i)<(?=/script|!--)", r"\\x3c", vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;")),
        *(
            (files("crossrig_tasks.benchmark.dashboard") / f"{name}.js").read_text("utf-8")
            for name in ("charts", "page")
        ),
    ]
    data = {"commits": commits, "series": series, "failing": failing, "commitUrl": commit_url, "recent": RECENT}
    digests = (base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts)
    return Template(own["html"]).substitute(
        hashes=" ".join(f"'sha256-{digest}'" for digest in digests),
        style=own["css"],
        data=json.dumps(msgspec.to_builtins(data), separators=(",", ":")).replace("<", "\\u003c"),
        scripts="\n".join(f"<script>{script}</script>" for script in scripts),
    )


def commit_url_of(origin: str) -> str | None:
    """For the hosts whose addresses are known. A user name or token in the origin is left out."""
    hosts = r"(?:\w+://)?(?:[^/]*@)?(github\.com|gitlab\.com|codeberg\.org)[:/]([\w./-]+?)(?:\.git)?/?"
    found = re.fullmatch(hosts, origin)
    return found and f"https://{found[1]}/{found[2]}/commit/{{commit}}"
