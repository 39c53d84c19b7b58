"""The dashboard's page, with Vega-Lite inside."""

import re
from collections.abc import Sequence
from importlib.resources import files

import vl_convert

from crossrig_tasks.benchmark.dashboard.chart_data import RECENT, ChartCommit, ChartSeries
from crossrig_tasks.benchmark.offline_page import offline_page

_SCRIPTS = ("charts.js", "page.js")


def page(
    commits: Sequence[ChartCommit], series: Sequence[ChartSeries], failing: Sequence[str], commit_url: str | None
) -> str:
    own = {name: (files(__package__) / name).read_text("utf-8") for name in ("page.html", "page.css", *_SCRIPTS)}
    scripts = [vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;"), *(own[name] for name in _SCRIPTS)]
    data = {"commits": commits, "series": series, "failing": failing, "commitUrl": commit_url, "recent": RECENT}
    return offline_page(own["page.html"], own["page.css"], data, scripts)


def commit_url_of(origin: str) -> str | None:
    """For the hosts whose addresses are known. A user name or token in the origin is left out."""
    hosts = r"(?:\w+://)?(?:[^/]*@)?(github\.com|gitlab\.com|codeberg\.org)[:/]([\w./-]+?)(?:\.git)?/?"
    found = re.fullmatch(hosts, origin)
    return found and f"https://{found[1]}/{found[2]}/commit/{{commit}}"
