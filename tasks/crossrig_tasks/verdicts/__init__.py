"""Judging one set of results against another, and saying so."""
