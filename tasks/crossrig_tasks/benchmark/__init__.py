"""Measuring, judging and charting benchmarks."""
