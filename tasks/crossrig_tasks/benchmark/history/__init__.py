"""The history of published results."""
