"""Suites: which models are measured with which configs on which devices."""
