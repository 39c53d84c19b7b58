"""`uses: lit`."""
