"""The user's own Python projects."""
