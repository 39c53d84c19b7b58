version: 1
targets: [x86]
models:
  tiny: {format: matmul, dimensions: {m: 4, k: 4, n: 4}}
measuring: {runs: 2, repetitions: 2, min_time: 10ms}
presets:
  nightly: {tasks: ["//:speed"]}
thresholds:
  - {benchmarks: "tiny-*", limit: 10%}
history: {store: build/history}
ci: {shards: {default: 2}}
