"""A toolchain for matrix products. Its module is a text file that holds a factor, which should be 1."""

import json

from acme.diary import members, note
from crossrig_tasks.program import Program, bare_program, program
from crossrig_tasks.toolchains.interface import Compiled, Toolchain

MODULE = """
    name compiled_name id config_name config.toolchain config.flags config.inputs run_name run.threads run.driver
    run.flags platform.name platform.image backend.name backend.flags backend.driver device.name device.stand_in
    device.spec.form sized.name sized.id sized.model_name sized.batch sized.model.format sized.model.dimensions
    sized.model.function sized.model.external_weights sized.model.tolerance
"""


class Acme(Toolchain):
    def supports(self, module):
        return module.sized.model.format == "matmul" and not module.run.driver

    def image(self, module):
        return "iree-runtime"

    def needs(self, module):
        return ("a multiplier",)

    def runtime(self, context, module):
        licence = module.product("acme-licence", "licence.txt")
        command = Program(("sh", "-c", f"echo granted > {licence.name}"), {})
        return Compiled(licence, [licence.task(command, "grant a licence", image=None)])

    def compile(self, context, module):
        if len(module.config.flags) > 1:
            raise module.origin.at("flags").error(context.root, "Acme takes one flag.")
        onnx, product = module.sized.onnx, module.compiled("module.acme")
        weights = module.sized.product("acme-weights", "weights.acme")
        factor = module.config.flags[0].removeprefix("--factor=") if module.config.flags else "1"
        record = {"flags": module.config.flags, "tools": {"acme-compiler": "1.0"}, "dispatch_count": 7}
        command = bare_program(
            context, "acme.programs.translate", onnx.path, factor, json.dumps(record), *product.paths
        )
        tasks = [
            product.task(command, "translate it", image=None, deps=(onnx.label,), origin=module.origin),
            weights.task(program=Program(("touch", weights.name), {}), description="weigh it", image=None),
        ]
        return Compiled(product, tasks, weights)

    def run(self, context, module, compiled, folder):
        return self._multiply(context, module, compiled, f"--outputs={folder}")

    def sample(self, context, module, compiled, measuring):
        note("module", **members(module, MODULE), **members(measuring, "runs repetitions min_time timeout"))
        return self._multiply(context, module, compiled, f"--repetitions={measuring.repetitions}")

    def trace(self, context, module, compiled, file):
        return Program(("sh", "-c", f"echo traced {compiled.name} > {file}"), {})

    def _multiply(self, context, module, compiled, argument):
        besides = (module.product("acme-licence", "licence.txt"), module.sized.product("acme-weights", "weights.acme"))
        paths = (product.path for product in (compiled, module.sized.reference, *besides))
        return program(context, "acme.programs.multiply", argument, *paths)
