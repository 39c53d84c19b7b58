"""`uses: pytest`."""
