"""Finding out whether a task's outputs may hold a secret. Those are never cached, and neither is what reads them."""

from collections.abc import Sequence

from crossrig.engine.records import Exposure, Provided
from crossrig.files.secrets import Secrets
from crossrig.model.content import Contents, digest_in, link_target


def find_exposure(prefix: str, outputs: Contents, secrets: Secrets, readable: Sequence[Provided]) -> Exposure | None:
    """`secrets` are the task's own, and those that its dependencies have exposed."""
    # Whoever can read a secret may pack or encode it, so finding none in its outputs would prove nothing.
    if inherited := next((dep.exposure for dep in readable if dep.exposure), None):
        return Exposure(inherited.path, secrets)
    for path, content in outputs.items() if secrets else ():
        named = f"{path} {link_target(content) or ''}"
        if secrets.mask(named) != named or (digest_in(content) and secrets.are_in(prefix + path)):
            return Exposure(secrets.mask(path), secrets)
    return None
