"""`uses: nox`."""
