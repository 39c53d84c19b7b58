"""Format and lint checks: the task types `clang-format`, `clang-tidy` and `ruff`."""
