"""Verdicts, their thresholds and their output, which `ab`, `compare` and `bisect` share."""
