"""Saying what crossrig withheld from a task that failed, where that may be why, and the key that would supply it."""

import re
from collections.abc import Iterable, Iterator

from crossrig.engine.context import RunContext
from crossrig.engine.task_log import read_excerpt
from crossrig.engine.variables import all_variables
from crossrig.model.execution import Setup

_SEARCH_PATHS = re.compile(
    r"PKG_CONFIG_(PATH|LIBDIR|SYSROOT_DIR)|CMAKE_\w+_(PATH|FILE)|(DY)?LD_LIBRARY_PATH|LIBRARY_PATH|CPATH"
    r"|C(PLUS)?_INCLUDE_PATH|(C|CXX|CPP|LD)FLAGS|(PYTHON|CLASS|GO)PATH|GOROOT|NODE_PATH|PERL5LIB|VULKAN_SDK"
    r"|(JAVA|CARGO|RUSTUP)_HOME|SDKROOT"
)
"""Tools read these by themselves, so their errors do not name them."""
_PACKAGE_ROOT = re.compile(r"([^\W_]{3,})\w*_(?:ROOT|DIR|HOME|PATH|SDK)")
"""Such as Boost_ROOT. It counts if the error names its package."""
_NOT_FOUND = re.compile(r"(?i)not (be )?found|(not|n't) (find|open|locate)|no such file|no module named|unable to find")
_NO_NETWORK = re.compile(
    r"(?i)(not|n't) resolve|name resolution|name or service not known|network is unreachable|failed to lookup address"
)
_PROXY = re.compile(r"(?i)(https?|all)_proxy")
_SECRET = re.compile(r"(?i)token|secret|passw|credential|_key$|_proxy$")
_EVERY_SHELL = {"PATH", "HOME", "USER", "LOGNAME", "LANG", "TMPDIR", "TZ", "PWD", "OLDPWD", "SHELL", "SHLVL", "TERM"}
_LINES = 200
_MOST_NAMED = 6


def failure_hints(context: RunContext, setup: Setup, log: str | None) -> Iterator[str]:
    task = setup.task
    head, tail = read_excerpt(context.workspace.root / log, _LINES, _LINES) if log else ([], [])
    printed = "\n".join(head + tail)
    isolated = context.options.sandbox or (setup.environment and setup.environment.kind == "image")
    if isolated and not task.network and _NO_NETWORK.search(printed):
        yield "It had no network. If it needs one, add: network: true"
    given = {*all_variables(task, context.environ), *setup.variables, *_EVERY_SHELL}
    withheld = [name for name, value in context.environ.items() if value and name not in given]
    wanted = sorted(_suspects(withheld, " ".join(task.argv), printed))[:_MOST_NAMED]
    for key, secret in (("pass_env", False), ("secret_env", True)):
        if names := ", ".join(name for name in wanted if bool(_SECRET.search(name)) == secret):
            yield f"It was not given {names}, which your shell has. If that is why, add: {key}: [{names}]"


def _suspects(names: Iterable[str], command: str, printed: str) -> Iterator[str]:
    """Those that the command or its output names, and those that bear on the kind of error that it printed."""
    words, expanded = set(re.findall(r"\w{3,}", printed)), set(re.findall(r"\$\{?(\w+)", command))
    not_found, no_network = _NOT_FOUND.search(printed), _NO_NETWORK.search(printed)
    lower = {word.lower() for word in words}
    for name in (name for name in names if not name.startswith("CROSSRIG_")):
        package = _PACKAGE_ROOT.fullmatch(name)
        locates = _SEARCH_PATHS.fullmatch(name) or (package and package[1].lower() in lower)
        named = name in expanded or (name in words and not name.islower())
        if named or (not_found and locates) or (no_network and _PROXY.fullmatch(name)):
            yield name
