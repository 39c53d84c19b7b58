"""The evaluation as a page of Markdown, with its learning curves."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

from crossrig_tasks.training.live_ranges.programs.checkpoints import Checkpoint
from crossrig_tasks.training.live_ranges.programs.records import Range

_PANELS = {"loss/": "Training loss, by head", "validation/": "On the validation split"}


class ScoreTable(NamedTuple):
    measure: str
    baseline: str
    encoder: float
    theirs: float
    low: float
    high: float
    """These two bound the encoder's lead, with 95% confidence."""

    @property
    def verdict(self) -> str:
        return "MISSED" if self.encoder <= self.theirs else "beaten" if self.low > 0 else "beaten, but within noise"


def write_report(
    folder: Path, subject: str, ranges: Sequence[Range], trained: Checkpoint, contests: Sequence[ScoreTable]
) -> None:
    opcodes, known = [token.opcode for one in ranges for token in one.tokens], set(trained.vocabulary)
    about = (
        f"{len(ranges):,} live ranges of {len({one.function for one in ranges}):,} functions, of which "
        f"{sum(bool(one.spilled) for one in ranges):,} were spilled. "
        f"{sum(opcode not in known for opcode in opcodes):,} of their {len(opcodes):,} opcodes are outside the "
        "vocabulary, and count as wrong guesses."
    )
    rows = [
        f"| {one.measure} | {one.encoder:.3f} | {one.baseline} | {one.theirs:.3f} | {one.low:+.3f} to {one.high:+.3f} "
        f"| {one.verdict} |"
        for one in contests
    ]
    lines = [
        f"# The live-range encoder on {subject}\n",
        f"It was trained for {trained.step:,} steps, on none of this code. {about}\n",
        "| Measure | Encoder | Baseline | Its score | Lead, 95% interval | Verdict |",
        "|---|---|---|---|---|---|",
        *rows,
        "\nEach opcode is masked in turn. The intervals come from resampling whole functions.\n",
        "![Learning curves](curves.png)\n",
    ]
    folder.mkdir()
    (folder / "report.md").write_text("\n".join(lines), "utf-8")
    _draw(trained.history).savefig(folder / "curves.png")
    print(f"On {subject}: {about}")
    for one in contests:
        print(f"{one.measure} {one.encoder:.3f}, against {one.theirs:.3f} for {one.baseline}: {one.verdict}")
    print(f"The report is {os.path.relpath(folder / 'report.md', os.environ['CROSSRIG_ROOT'])}.")


def _draw(history: Sequence[dict[str, float]]) -> Figure:
    figure = Figure((10, 3.6), layout="constrained")
    for axes, (prefix, title) in zip(figure.subplots(1, 2), _PANELS.items(), strict=True):
        for name in sorted(name for name in history[0] if name.startswith(prefix) and name != "loss/total"):
            label = name.removeprefix(prefix).replace("_", " ")
            axes.plot([point["step"] for point in history], [point[name] for point in history], ".-", label=label)
        axes.set(title=title, xlabel="step", yscale="log" if prefix == "loss/" else "linear")
        axes.grid(alpha=0.3)
        axes.legend()
    return figure
