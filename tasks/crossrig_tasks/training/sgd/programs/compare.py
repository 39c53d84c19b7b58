"""Compare a back end's trace with JAX's at every step, and require that it has learnt."""

import argparse
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from crossrig_tasks.program_api.inputs import find_input
from crossrig_tasks.program_api.metrics import report_metrics

Trace = Mapping[str, Any]
"""Each tensor by its name, with a row for each step."""


def disagreement(found: Trace, wanted: Trace, tolerance: float) -> str | None:
    for name in wanted:
        ours, theirs = (f"{trace[name].dtype}{list(trace[name].shape[1:])}" for trace in (found, wanted))
        if ours != theirs:
            return f'gives "{name}" as {ours}, and JAX as {theirs}'
    for step in range(len(wanted["loss"])):
        gaps = {name: _gaps(found[name][step], wanted[name][step]) for name in wanted}
        name = max(gaps, key=lambda name: gaps[name].max())
        if gaps[name].max() > tolerance:
            at = np.unravel_index(gaps[name].argmax(), gaps[name].shape)
            return (
                f'disagrees with JAX at step {step + 1}, in "{name}". The largest difference is {gaps[name][at]:.3g}, '
                f"and {tolerance:g} is allowed.\n{name}{list(map(int, at)) or ''} is {found[name][step][at]:.8g} "
                f"instead of {wanted[name][step][at]:.8g}"
            )
    return None


def stagnation(trace: Trace) -> str | None:
    """Two back ends can agree on a model that does not learn."""
    loss = trace["loss"]
    if not loss[0] > 0:
        return f"starts from a loss of {loss[0]:g}, so it has nothing to learn"
    if not loss[-1] < loss[0]:
        return f'does not learn: its loss goes from {loss[0]:g} to {loss[-1]:g}. Try a lower "learning_rate"'
    if still := [name for name in ("weights", "biases") if (trace[name][0] == trace[name][-1]).all()]:
        return f"does not learn: its {' and '.join(still)} never change"
    return None


def _gaps(found: Any, wanted: Any) -> Any:
    return np.asarray(np.nan_to_num(np.abs(np.float64(found) - wanted), nan=np.inf, posinf=np.inf))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("backend", "trace", "reference"):
        parser.add_argument(f"--{name}", required=True)
    parser.add_argument("--tolerance", required=True, type=float)
    arguments = parser.parse_args()
    found, wanted = (dict(np.load(find_input(path))) for path in (arguments.trace, arguments.reference))
    traces = f"The traces are {arguments.trace} and {arguments.reference}."
    if problem := stagnation(wanted):
        sys.exit(f"JAX itself {problem}.\n{traces}")
    if problem := disagreement(found, wanted, arguments.tolerance) or stagnation(found):
        sys.exit(f"{arguments.backend} {problem}.\n{traces}")
    loss, largest = found["loss"].tolist(), max(_gaps(found[name], wanted[name]).max() for name in wanted)
    report_metrics({"steps": len(loss), "first_loss": loss[0], "last_loss": loss[-1], "largest_difference": largest})


if __name__ == "__main__":
    main()
