"""How profiles name a model's operations, whichever runtime computes them."""

from collections.abc import Sequence

from crossrig_tasks.program_api.profiles import Frame

Shapes = Sequence[Sequence[object]]
_MOST_INPUTS = 2


def operation_name(kind: str, inputs: Shapes, outputs: Shapes) -> str:
    """Such as `Conv 1x3x32x32, 8x3x3x3 -> 1x8x32x32`."""
    given, made = (
        ", ".join("x".join(map(str, shape)) or "scalar" for shape in one)
        for one in (inputs[:_MOST_INPUTS], outputs[:1])
    )
    return " ".join(filter(None, [kind, given, made and f"-> {made}"]))


def operation_frames(name: str, operation: str, fused: Sequence[str] = ()) -> list[Frame]:
    """The stack of a dispatch or a node: its kind of operation, that with its shapes, and itself."""
    return [Frame(operation.split()[0]), Frame(operation), Frame(name, operation=operation, fused=tuple(fused))]
