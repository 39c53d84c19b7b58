"""Targets' devices: declaring and probing them, and sending tasks to them."""
