"""The formats in which benchmarks give their timings."""
