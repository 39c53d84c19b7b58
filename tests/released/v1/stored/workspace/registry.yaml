version: 1
targets: [x86]
models:
  product: {format: matmul, dimensions: {m: 2, k: 3, n: 4}, batches: [2]}
compile_configs:
  default: {}
  onnxruntime: {toolchain: onnxruntime}
groups:
  everything: [product]
suites:
  everyday: {targets: [x86], groups: [everything], statistics: [sizes]}
presets:
  sizes: {}
  nightly: {tasks: ["//lib:unit"]}
measuring: {runs: 2, repetitions: 1, min_time: 1ms}
