# It reports the time that it is told to, so nothing rests on a machine's speed.
cat <<JSON
{
  "context": {"peak_memory_bytes": 4096, "tools": {"sorter": "1.0"}, "predictions": {"sort/quick": "it is quick"}},
  "benchmarks": [
    {"name": "sort/quick", "real_time": ${NANOSECONDS:-$(head -n 1 nanoseconds)}, "time_unit": "ns"}
  ]
}
JSON
