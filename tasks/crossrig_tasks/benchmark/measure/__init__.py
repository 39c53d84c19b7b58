"""`uses: benchmark`: taking samples, and writing them as results."""
