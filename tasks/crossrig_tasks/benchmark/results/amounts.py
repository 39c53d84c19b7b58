"""Numbers as tables show them."""

from crossrig.api import format_size
from crossrig_tasks.benchmark.results.metrics import BYTES, NANOSECONDS


def format_amount(value: float, unit: str) -> str:
    if unit in (NANOSECONDS, BYTES) and value >= 0:
        return format_time(value) if unit == NANOSECONDS else format_size(value)
    return f"{value:,.0f} {unit}".strip() if value % 1 == 0 or abs(value) >= 1e4 else f"{value:.5g} {unit}".strip()


def format_time(nanoseconds: float) -> str:
    for unit in ("ns", "us", "ms"):
        if nanoseconds < 999.5:
            return f"{format_figure(nanoseconds)} {unit}"
        nanoseconds /= 1000
    return f"{format_figure(nanoseconds)} s"


def format_figure(number: float) -> str:
    """Three digits, or more where the whole part has them."""
    return f"{number:,.0f}" if number >= 99.95 else f"{number:#.3g}"
