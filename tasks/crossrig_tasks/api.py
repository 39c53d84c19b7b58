"""The public API for task types, benchmarks, targets with devices, and toolchains."""

from typing import TYPE_CHECKING

from crossrig.api import lazy_exports

if TYPE_CHECKING:
    from crossrig_tasks.artifact.importers import Importer
    from crossrig_tasks.artifact.layout import RUNTIME_IMAGE, Module, Product, SizedModel
    from crossrig_tasks.artifact.model_spec import Model
    from crossrig_tasks.artifact.runtimes.iree.toolchain import Iree
    from crossrig_tasks.artifact.runtimes.single_program import SingleProgramToolchain
    from crossrig_tasks.artifact.runtimes.toolchain import Compiled, Toolchain, ToolchainType
    from crossrig_tasks.benchmark.formats.result_format import ResultFormat
    from crossrig_tasks.benchmark.formats.sample import BadSample, Reading, Sample, Series
    from crossrig_tasks.benchmark.measure.measurement import Measurement, as_measurement
    from crossrig_tasks.benchmark.measure.profilers import ProfiledWork, Profiler
    from crossrig_tasks.benchmark.measure.settings import Measuring
    from crossrig_tasks.build.native import build_and_test
    from crossrig_tasks.devices.backend import ON_THE_CPU, Backend, Detection
    from crossrig_tasks.devices.cpu_target import CpuTarget
    from crossrig_tasks.devices.gpu_compilers import with_glslc, with_nvcc
    from crossrig_tasks.devices.nvidia import claim_gpu
    from crossrig_tasks.devices.phone_target import PhoneTarget
    from crossrig_tasks.devices.probing import Probe
    from crossrig_tasks.devices.spec import ANY_PHONE, DeclaredDevice, DeviceSpec
    from crossrig_tasks.devices.target import DeviceTarget
    from crossrig_tasks.program import Program, bare_program, command_arguments, program
    from crossrig_tasks.target_options import NOT_ON_A_CPU, TargetOptions
    from crossrig_tasks.task_edits import extend_task, refuse_command
else:
    __getattr__ = lazy_exports(__name__)

__all__ = [  # noqa: RUF022
    # Task types
    "program",
    "bare_program",
    "Program",
    "extend_task",
    "build_and_test",
    "refuse_command",
    # Benchmarks
    "Measurement",
    "as_measurement",
    "Measuring",
    # Result formats
    "ResultFormat",
    "Sample",
    "Series",
    "Reading",
    "BadSample",
    # Profilers
    "Profiler",
    "ProfiledWork",
    "command_arguments",
    # Targets
    "TargetOptions",
    "NOT_ON_A_CPU",
    "DeviceTarget",
    "CpuTarget",
    "PhoneTarget",
    "Backend",
    "Detection",
    "ON_THE_CPU",
    "with_nvcc",
    "with_glslc",
    # Devices
    "DeviceSpec",
    "ANY_PHONE",
    "DeclaredDevice",
    "Probe",
    "claim_gpu",
    # Toolchains
    "ToolchainType",
    "Toolchain",
    "SingleProgramToolchain",
    "Iree",
    "Compiled",
    "Module",
    "SizedModel",
    "Product",
    "RUNTIME_IMAGE",
    # Importers
    "Importer",
    "Model",
]
