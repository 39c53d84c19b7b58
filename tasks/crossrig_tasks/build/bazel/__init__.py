"""`uses: bazel`."""
