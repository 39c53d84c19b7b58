"""The programs that run a benchmark under a profiler."""
