"""`uses: cargo`."""
