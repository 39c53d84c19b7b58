"""LiteRT's interpreter, with its XNNPACK delegate."""

from crossrig_tasks.api import Module, SingleProgramToolchain, ToolchainType


class LiteRt(SingleProgramToolchain):
    runner = "crossrig_litert.programs.run"
    reads = ("tflite",)
    honours = ("threads", "options")

    def image(self, module: Module) -> str:
        return "litert"


LITERT = ToolchainType("litert", LiteRt)
