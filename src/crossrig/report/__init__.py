"""Listeners that turn a run's events into terminal output and files."""
