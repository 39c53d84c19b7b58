"""From the `main` of a model in IREE's HAL dialect, to C for harness.h.

Shapes are static and there is no control flow, so each size is a constant and each buffer a static array.
"""

import itertools
from typing import Any

_TYPES = {"f16": "<f2", "f32": "<f4", "f64": "<f8", "i1": "|b1", "i8": "|i1", "i16": "<i2", "i32": "<i4", "i64": "<i8"}
_BOOKKEEPING = (
    "hal.buffer_usage",
    "hal.memory_type",
    "hal.encoding_type",
    "hal.fence.",
    "hal.device.allocator",
    "hal.device.queue.execute",
    "hal.device.queue.dealloca",
    "hal.device.queue.barrier",
    "hal.command_buffer.create",
    "hal.command_buffer.execution_barrier",
    "hal.command_buffer.finalize",
    "util.null",
    "util.status.check_ok",
)
"""With one thread, and commands run as they are recorded, these do nothing."""


class Unsupported(Exception):
    pass


class Schedule:
    def __init__(self, module: Any) -> None:
        self.weights_size = 0
        self._values: dict[Any, Any] = {}
        self._globals: dict[str, str] = {}
        self._sizes: list[int] = []
        self._kernels: list[str] = []
        self._steps: list[str] = []
        self._inputs: dict[Any, list[Any]] = {}
        self._outputs: list[str] = []
        top = [view.operation for view in module.body.operations]
        for operation in top:
            if operation.name == "util.initializer":
                self._find_weights([inner.operation for block in operation.regions[0] for inner in block])
        (main,) = (found for found in top if found.name == "util.func" and found.attributes["sym_name"].value == "main")
        if len(main.regions[0].blocks) > 1:
            raise Unsupported("its control flow")
        (block,) = main.regions[0].blocks
        self._inputs = {argument: [] for argument in block.arguments}
        for view in block:
            self._follow(view.operation)

    def source(self, query: str) -> str:
        inputs = [_tensor(*tensor) for tensor in self._inputs.values()]
        return "\n".join(
            [
                '#include "harness.h"',
                r'__asm__(".section .rodata\n.balign 64\nweights: .incbin \"weights.bin\"\n.text");',
                "extern char weights[];",
                *(f"static _Alignas(64) char buffer{at}[{max(size, 1)}];" for at, size in enumerate(self._sizes)),
                f"const struct library *{query}(uint32_t, const void *);",
                f"const struct library *(*const model_query)(uint32_t, const void *) = {query};",
                f"const struct tensor model_inputs[] = {{{', '.join([*inputs, '{0}'])}}};",
                f"const struct tensor model_outputs[] = {{{', '.join([*self._outputs, '{0}'])}}};",
                "struct kernel model_kernels[] = {" + "".join(f'{{"{name}"}}, ' for name in self._kernels) + "{0}};",
                "void model_run(void) {",
                *(f"  {step};" for step in self._steps),
                "}\n",
            ]
        )

    def _find_weights(self, operations: list[Any]) -> None:
        by_name = {operation.name: operation for operation in operations}
        stored = [operation for operation in operations if operation.name == "util.global.store"]
        stored = [operation for operation in stored if str(operation.operands[0].type) == "!hal.buffer"]
        if not stored:
            return
        computed = any(name.startswith("hal.command_buffer") for name in by_name)
        if computed or self.weights_size or len(stored) > 1 or "hal.allocator.import" not in by_name:
            raise Unsupported("weights that are not one constant pool")
        self.weights_size = by_name["hal.allocator.import"].operands[-1].owner.attributes["value"].value
        self._globals[stored[0].attributes["global"].value] = "weights"

    def _follow(self, operation: Any) -> None:
        name = operation.name
        given: list[Any] = [self._values.get(operand) for operand in operation.operands]
        result: int | str | None = None
        if name == "arith.constant":
            result = int(operation.attributes["value"].value)
        elif name == "hal.element_type":
            result = _TYPES.get(str(operation.attributes["type"]).removeprefix("s"))
            if not result:
                raise Unsupported(f"tensors of {operation.attributes['type']}")
        elif name == "util.global.load":
            result = self._globals.get(operation.attributes["global"].value)
        elif name == "hal.buffer_view.assert":
            size = int(given[1][2:])
            for extent in given[3:]:
                size *= extent
            self._inputs[operation.operands[0]] = [self._allocate(size), size, given[1], given[3:]]
        elif name == "hal.buffer_view.buffer":
            result = self._inputs[operation.operands[0]][0]
        elif name in ("hal.device.queue.alloca", "hal.allocator.allocate"):
            result = self._allocate(given[-1])
        elif name == "hal.executable.lookup.function":
            self._kernels.append(operation.attributes["entry_point"].value[-1])
            result = f"model_kernels + {len(self._kernels) - 1}"
        elif name == "hal.buffer_view.create":
            result = _tensor(f"{given[0]} + {given[1]}", given[2], given[3], given[5:])
        elif name == "util.return":
            self._outputs = [self._values.get(value) or _tensor(*self._inputs[value]) for value in operation.operands]
        elif not name.startswith((*_BOOKKEEPING, "hal.buffer.assert")):
            self._steps.append(_step(operation, given))
        if result is not None:
            self._values[operation.results[0]] = result

    def _allocate(self, size: int) -> str:
        self._sizes.append(size)
        return f"buffer{len(self._sizes) - 1}"


def _step(operation: Any, given: list[Any]) -> str:
    name = operation.name
    if name == "hal.command_buffer.dispatch":
        rest = iter(given)
        parts = [list(itertools.islice(rest, count)) for count in operation.attributes["operandSegmentSizes"]]
        _, _, (kernel,), x, y, z, constants, buffers, offsets, lengths = parts
        pointers = [f"{buffer} + {offset}" for buffer, offset in zip(buffers, offsets, strict=True)]
        arrays = (("uint32_t", [*x, *y, *z]), ("uint32_t", constants), ("void *", pointers), ("size_t", lengths))
        literals = [f"({kind}[]){{{', '.join(map(str, items or [0]))}}}" for kind, items in arrays]
        return f"dispatch({kernel}, {len(constants)}, {len(pointers)}, {', '.join(literals)})"
    if name in ("hal.command_buffer.fill_buffer", "hal.device.queue.fill"):
        buffer, offset, length, pattern = given[-4:]
        return f"fill({buffer} + {offset}, {length}, {pattern}, {operation.operands[-1].type.width // 8})"
    if name in ("hal.command_buffer.copy_buffer", "hal.device.queue.copy"):
        source, start, target, offset, length = given[-5:]
        return f"memmove({target} + {offset}, {source} + {start}, {length})"
    raise Unsupported(f"the operation {name}")


def _tensor(data: str, size: int, kind: str, shape: list[int]) -> str:
    return f'{{{data}, {size}, "{kind}", "{tuple(shape)}"}}'
