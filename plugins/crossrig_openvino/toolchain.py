"""OpenVINO on the CPU. It compiles a model as it loads it."""

from crossrig_tasks.api import Module, SingleProgramToolchain, ToolchainType


class OpenVino(SingleProgramToolchain):
    runner = "crossrig_openvino.programs.run"
    reads = ("onnx", "onnx-decoder", "tflite")
    honours = ("threads", "options")

    def image(self, module: Module) -> str:
        return "openvino"


OPENVINO = ToolchainType("openvino", OpenVino)
