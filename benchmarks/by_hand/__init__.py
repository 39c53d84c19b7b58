"""A plugin whose toolchains time each runtime with the least code, as its documentation shows."""

from crossrig.api import hookimpl
from crossrig_tasks.api import RUNTIME_IMAGE, Iree, Program, SingleProgramToolchain, ToolchainType


class Loop(SingleProgramToolchain):
    runner = f"{__name__}.loop"
    reads = ("onnx", "tflite")
    honours = ("threads", "options")

    def image(self, module):
        runtime = module.config.options["runtime"]
        return RUNTIME_IMAGE if runtime == "onnxruntime" else runtime


class IreeLoop(Iree):
    """IREE's own tool is its loop."""

    def sample(self, context, module, compiled, measuring):
        flags = [f"--module={compiled.path}", f"--flagfile={module.sized.reference.path}/inputs.flags"]
        flags += ["--function=main", "--device=local-task", f"--task_topology_group_count={module.run.threads}"]
        flags += [f"--benchmark_repetitions={measuring.repetitions}", f"--benchmark_min_time={measuring.min_time}s"]
        flags.append(f"--benchmark_min_warmup_time={measuring.min_time}")
        script = 'cd "$CROSSRIG_ROOT" && exec iree-benchmark-module --benchmark_format=json "$@"'
        return Program(("sh", "-c", script, "sh", *flags), {})


@hookimpl
def crossrig_toolchains():
    return [ToolchainType("loop", Loop), ToolchainType("iree-loop", IreeLoop)]
