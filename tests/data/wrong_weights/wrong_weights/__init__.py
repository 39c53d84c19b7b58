"""A toolchain that miscompiles: IREE, given a model in which one tensor of weights is 2% too large."""

import msgspec

from crossrig_tasks.artifact.layout import SizedModel
from crossrig_tasks.artifact.runtimes.iree.toolchain import Iree
from crossrig_tasks.artifact.runtimes.toolchain import Compiled
from crossrig_tasks.program import program


class Spoilt(SizedModel, frozen=True):
    def product(self, stage, name):
        return super().product(
            *((f"wrong-{stage}", f"wrong-{name}") if stage in ("onnx", "mlir", "mlir-i32") else (stage, name))
        )


def whole(module):
    """With its weights inside it, where they are spoilt."""
    replace = msgspec.structs.replace
    return replace(module, sized=replace(module.sized, model=replace(module.sized.model, external_weights=False)))


class WrongWeights(Iree):
    def compile(self, context, module):
        right, spoilt = module.sized.onnx, Spoilt(*msgspec.structs.astuple(whole(module).sized))
        command = program(context, "wrong_weights.spoil", right.path, spoilt.onnx.name)
        compiled = super().compile(context, msgspec.structs.replace(module, sized=spoilt))
        return Compiled(compiled.product, [spoilt.onnx.task(command, "spoil", deps=(right.label,)), *compiled.tasks])

    def run(self, context, module, compiled, folder):
        return super().run(context, whole(module), compiled, folder)
