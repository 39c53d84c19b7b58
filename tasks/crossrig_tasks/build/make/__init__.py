"""`uses: make`."""
