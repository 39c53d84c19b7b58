"""`sgd` in `registry.yaml`: which small training problems are checked on each device."""

from typing import Literal

import msgspec

from crossrig.api import Count, Name, Section


class Sgd(msgspec.Struct, frozen=True):
    problems: tuple[Literal["regression", "spiral"], ...] = ("regression", "spiral")
    optimizers: tuple[Literal["sgd", "momentum", "adam"], ...] = ("sgd",)
    steps: Count = 20
    learning_rate: float = 0.1
    tolerance: float = 1e-5
    compile_config: Name | None = None

    def __post_init__(self) -> None:
        if self.steps < 2:
            raise ValueError('"steps" must be at least 2, for the loss to fall.')
        if not self.learning_rate > 0:
            raise ValueError('"learning_rate" must be above 0.')
        if not self.tolerance >= 0:
            raise ValueError('"tolerance" cannot be negative.')


SGD_SECTION = Section("sgd", Sgd)
