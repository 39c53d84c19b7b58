"""The dashboard's page, with its data and scripts inside."""

import re
from importlib.resources import files

from crossrig_tasks.benchmark.offline_page import offline_page

_SCRIPTS = "elements data address csv plot history_chart today series_list chart_view commits_view models_view main"


def page(data: object) -> str:
    folder = files(__package__)
    scripts = [(folder / f"scripts/{name}.js").read_text("utf-8") for name in _SCRIPTS.split()]
    template, style = ((folder / name).read_text("utf-8") for name in ("page.html", "page.css"))
    return offline_page(template, style, data, scripts)


def commit_url_of(origin: str) -> str | None:
    """For the hosts whose addresses are known. A user name or token in the origin is left out."""
    hosts = r"(?:\w+://)?(?:[^/]*@)?(github\.com|gitlab\.com|codeberg\.org)[:/]([\w./-]+?)(?:\.git)?/?"
    found = re.fullmatch(hosts, origin)
    return found and f"https://{found[1]}/{found[2]}/commit/{{commit}}"
