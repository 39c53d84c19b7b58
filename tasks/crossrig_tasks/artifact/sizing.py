"""From the entries of `models` to sized models: one for each batch size and shape, joined to its reference."""

import itertools
import re
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from crossrig.api import Origin, PlanContext, suggest
from crossrig_tasks.artifact.importers import Importer, OnnxImporter, importers
from crossrig_tasks.artifact.layout import DECODER, MLIR_GRAPH, ONNX, SizedModel
from crossrig_tasks.artifact.model_spec import GENERATED, MLIR, SAMPLES, Model
from crossrig_tasks.artifact.sample_inputs import PHOTOS, SENTENCES

_MOST_SIZES = 1000
_WITH_A_SAMPLE = (*SAMPLES, "shows", "new_tokens")


def sized_models(context: PlanContext) -> list[SizedModel]:
    if __name__ not in context.notes:
        context.notes[__name__] = [sized for name in context.sections["models"] for sized in _checked(context, name)]
    found: list[SizedModel] = context.notes[__name__]
    return found


def _checked(context: PlanContext, name: str) -> list[SizedModel]:
    model = context.sections["models"][name]
    try:
        return list(_with_originals(context, name, model) if model.reference else _sizes(context, name, model))
    except ValueError as problem:
        raise Origin().at("models", name).error(context.root, f'model "{name}": {problem}') from None


def _sizes(context: PlanContext, name: str, model: Model) -> Iterator[SizedModel]:
    imported_as = MLIR_GRAPH if model.format in MLIR else _importer_of(context, name, model).writes
    is_compared = model.measures_accuracy or name in _references(context)
    model = _with_several_samples(model) if is_compared else model
    swept = {key: sizes for key, sizes in model.dimensions.items() if isinstance(sizes, tuple)}
    shapes = list(itertools.islice(itertools.product(*swept.values()), _MOST_SIZES + 1))
    if len(shapes) > _MOST_SIZES:
        raise ValueError(f'"dimensions" makes more than the limit of {_MOST_SIZES} shapes.')
    for batch, sizes in itertools.product(model.sizes, shapes):
        chosen = dict(zip(swept, sizes, strict=True))
        shape = "".join(f"-{re.sub(r'[^A-Za-z0-9_]+', '_', key)}-{size}" for key, size in chosen.items())
        one = msgspec.structs.replace(model, dimensions=model.dimensions | chosen)
        samples = -(-len(model.sentences) // batch) if is_compared else 0
        input_sets = max(1, samples, len(model.photos), len(model.input_lists))
        yield SizedModel(name, one, batch, shape=shape, imported_as=imported_as, input_sets=input_sets)


def _references(context: PlanContext) -> set[str | None]:
    if (key := f"{__name__} references") not in context.notes:
        context.notes[key] = {model.reference for model in context.sections["models"].values()}
    found: set[str | None] = context.notes[key]
    return found


def _with_several_samples(model: Model) -> Model:
    """One input says little of accuracy."""
    if len(model.sentences) == 1:
        return _changed(model, sentences=tuple(dict.fromkeys((*model.sentences, *SENTENCES)))[: len(SENTENCES)])
    if len(model.photos) == 1:
        return _changed(model, photo=tuple(dict.fromkeys((*model.photos, *PHOTOS)))[: len(PHOTOS)])
    return model


def _importer_of(context: PlanContext, name: str, model: Model) -> Importer:
    known, origin = importers(context), Origin().at("models", name, "format")
    if model.format not in known:
        problem = f'no installed plugin reads the format "{model.format}".{suggest(model.format, [*known, *MLIR])}'
        raise origin.error(context.root, problem)
    importer = known[model.format]
    if (named := model.suffix.removeprefix(".")) in known and named != importer.name:
        raise ValueError(f'a {model.suffix} file needs "format: {named}".')
    if model.external_weights and not isinstance(importer, OnnxImporter):
        raise ValueError(f'"external_weights" is not for a model in the format {importer.name}.')
    if model.prompt and importer.writes != ONNX:
        raise ValueError(f'a model in the format {importer.name} cannot generate from a "prompt".')
    importer.check(model)
    return importer


def _with_originals(context: PlanContext, name: str, model: Model) -> Iterator[SizedModel]:
    theirs = _reference_of(context, name, model)
    inherited: dict[str, Any] = {"batches": model.batches or theirs.batches}
    if not any(getattr(model, key) for key in SAMPLES) and model.format not in (*MLIR, *GENERATED):
        inherited |= {key: getattr(theirs, key) for key in _WITH_A_SAMPLE}
    if model.format not in MLIR:
        inherited["dimensions"] = theirs.dimensions | model.dimensions
    if model.precision:
        inherited |= {key: getattr(theirs, key) for key in ("targets", "on_request") if not getattr(model, key)}
    usual = {_inputs_of(one): one for one in _checked(context, model.reference or "")}
    for sized in _sizes(context, name, _changed(model, **inherited)):
        wanted = _original(context, sized, theirs)
        original = usual.get(_inputs_of(wanted)) or msgspec.structs.replace(wanted, shape=f"{sized.shape}-for-{name}")
        if model.precision and original.graph_format not in (ONNX, DECODER):
            raise ValueError(f'"precision" derives a model from ONNX, which "{model.reference}" does not give.')
        if model.precision == "int8-static" and original.graph_format == DECODER:
            raise ValueError('a language model cannot be "int8-static". Use "int8".')
        yield msgspec.structs.replace(sized, original=original, input_sets=original.input_sets)


def _reference_of(context: PlanContext, name: str, model: Model) -> Model:
    models: Mapping[str, Model] = context.sections["models"]
    wanted = model.reference or ""
    if wanted not in models:
        problem = f'there is no model "{wanted}".{suggest(wanted, models.keys() - {name})}'
        raise Origin().at("models", name, "reference").error(context.root, problem)
    if models[wanted].reference:
        raise ValueError(f'its reference "{wanted}" has a reference itself. Name a model that has none.')
    if not models[wanted].verified:
        raise ValueError(f'its reference "{wanted}" is not verified, and so has no expected output.')
    return models[wanted]


def _original(context: PlanContext, sized: SizedModel, theirs: Model) -> SizedModel:
    """The reference, with this model's sizes and inputs."""
    model, name = sized.model, sized.model.reference or ""
    changes: dict[str, Any] = {
        "dimensions": {key: model.dimensions.get(key, n) for key, n in theirs.dimensions.items()}
    }
    changes |= {key: getattr(model, key) for key in ("batches", "tokenizer", "preprocessor") if getattr(model, key)}
    if any(getattr(model, key) for key in SAMPLES):
        changes |= {key: getattr(model, key) for key in _WITH_A_SAMPLE}
    if changes.get("inputs", theirs.inputs) != theirs.inputs:
        if theirs.format in MLIR:
            raise ValueError(f'the outputs of its reference "{name}" are known only for that model\'s own "inputs".')
        changes["outputs"] = ()
    try:
        return next(one for one in _sizes(context, name, _changed(theirs, **changes)) if one.batch == sized.batch)
    except ValueError as problem:
        raise ValueError(f'its reference "{name}" cannot take its inputs: {problem}') from None


def _inputs_of(sized: SizedModel) -> bytes:
    keys = (*_WITH_A_SAMPLE, "dimensions", "tokenizer", "preprocessor")
    return msgspec.json.encode([sized.batch, *(getattr(sized.model, key) for key in keys)])


def _changed(model: Model, **changes: Any) -> Model:
    """Checked as an entry is."""
    return Model(**msgspec.structs.asdict(model) | changes)
