"""`uses: cmake`."""
