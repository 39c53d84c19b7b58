"""What a training task tells the run summary."""

import json
import os
from collections.abc import Mapping
from pathlib import Path


def report_metrics(metrics: Mapping[str, float]) -> None:
    """Give a training task's final figures to the run summary."""
    Path(os.environ["CROSSRIG_METRICS"]).write_text(json.dumps(metrics))
