"""Groups of models, each at some of its batch sizes."""

import fnmatch
from collections.abc import Iterable

from crossrig.api import Origin, PlanContext, suggest
from crossrig_tasks.artifact.layout import SizedModel
from crossrig_tasks.artifact.sizing import sized_models


def members(context: PlanContext, groups: Iterable[str] | None) -> list[SizedModel]:
    """With no groups, every model."""
    if groups is None:
        return sized_models(context)
    known: dict[str, list[SizedModel]] = context.notes.setdefault(__name__, {})
    for name in groups:
        if name not in known:
            known[name] = _resolve(context, name)
    return list({sized.name: sized for name in groups for sized in known[name]}.values())


def _resolve(context: PlanContext, group: str) -> list[SizedModel]:
    """A pattern matches `resnet50`, for all its sizes, or `resnet50-b8`. One that starts with "!" takes away."""
    by_name: dict[str, list[SizedModel]] = {}
    for sized in sized_models(context):
        for name in dict.fromkeys([sized.model_name, sized.name.removesuffix(sized.shape), sized.name]):
            by_name.setdefault(name, []).append(sized)
    origin, chosen = Origin().at("groups", group), dict[str, SizedModel]()
    for at, text in enumerate(context.sections["groups"][group]):
        pattern = text.removeprefix("!")
        names = [pattern] if pattern in by_name else fnmatch.filter(by_name, pattern)
        if not names:
            problem = f'"{text}" of the group "{group}" matches no model.{suggest(pattern, by_name)}'
            raise origin.at(at).error(context.root, problem)
        found = {sized.name: sized for name in names for sized in by_name[name]}
        chosen = chosen | found if text == pattern else {name: chosen[name] for name in chosen if name not in found}
    if not chosen:
        raise origin.error(context.root, f'the group "{group}" holds no model.')
    return list(chosen.values())
