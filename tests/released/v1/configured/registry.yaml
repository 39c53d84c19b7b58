# It uses every key but `prebuilt`, which the stored archive's test has.
# It is only ever listed: its addresses, devices and checksums are made up.
version: 1
targets: [x86, arm64, swiftshader, x86-turing, cuda, android, riscv, mali]
ignore: [ignored]
presets:
  nightly: {description: every night, tasks: ["//plain:unit"]}
  large: {}
  sizes: {}
  traces: {}
templates:
  linted:
    packages: [plain, own]
    tasks:
      lint: {run: "true", kind: test, description: "lint {package_name} in {package}"}

models:
  file: {id: own, path: files/model.onnx, deps: ["//plain:tool"], batches: [1, 8], tolerance: 1e-3, targets: [x86]}
  kernel: {path: files/model.mlir, format: stablehlo, function: add, inputs: [files/x.npy], outputs: [files/x.npy]}
  loops: {path: files/model.mlir, format: linalg, inputs: [1x4xf32], verify: false, targets: [x86]}
  fetched:
    url: https://example.invalid/model.onnx
    sha256: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
    targets: [x86]
  text:
    huggingface: acme/text
    revision: bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb
    format: onnx
    files:
      model.onnx: &checksum aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
      tokenizer.json: *checksum
    dimensions: {sequence_length: 8}
    sentences: [Good day.]
    targets: [x86]
  picture:
    huggingface: acme/picture
    revision: bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb
    format: resnet
    files: {model.safetensors: *checksum, config.json: *checksum, preprocessor_config.json: *checksum}
    batches: [1]
    dimensions: {size: 224}
    photo: cat
    shows: [tabby]
    external_weights: true
    targets: [x86]
  net: {format: convnet, dimensions: {size: 16}, on_request: [qemu-riscv32], targets: [x86, riscv]}
  product: {format: matmul, dimensions: {m: 2, k: 3, n: 4}, targets: [x86]}
groups:
  most: ["*", "!product"]
  products: [product]
toolchains:
  previous: {release: 3.13.0}
  desk: {folder: files}
  tree: {task: "//plain:tool", on_host: true}
compile_configs:
  default: {id: usual, ids: {x86/cascadelake: special}}
  tuned: {toolchain: iree, flags: [--iree-opt-level=O3], inputs: [files/model.mlir], targets: [x86]}
  previous: {toolchain: previous}
  desk: {toolchain: desk}
  tree: {toolchain: tree}
  onnxruntime: {toolchain: onnxruntime}
run_configs:
  default: {}
  pair: {id: two, driver: local-task, threads: 2, flags: [--task_worker_spin_us=1]}
  sync: {driver: local-sync}
measuring: {runs: 2, repetitions: 2, min_time: 10ms, timeout: 1h30m}
suites:
  everyday: &suite
    targets: [x86, arm64, swiftshader, x86-turing, cuda, android, riscv, mali]
    groups: [most]
    compile_configs: [default]
    run_configs: [default]
    statistics: [sizes]
    traces: [traces]
  configs: {targets: [x86], groups: [products], devices: [local]}
  large:
    <<: *suite
    targets: [x86]
    manual: true
    presets: [large]
    measuring: {runs: 1, repetitions: 1, min_time: 1s, timeout: 30m}

devices:
  server:
    targets: [x86]
    id: big-server
    manual: true
    experimental: true
    target_cpu: cascadelake
    expect: {cpu: Xeon, features: [avx512_vnni], cpus: 16}
  pixel-big:
    targets: [android]
    adb: 1A2B3C4D
    part_of: pixel
    expect: {phone: Pixel, gpu: Mali}
    cores: big
    pin_frequencies: true
    max_temperature: 35
    cooling_time: 1m
    patience: 10s
    folder: /data/local/tmp/acme
    iree_tools: files
  box: {targets: [cuda], ssh: ci@box.invalid, ssh_options: ["-4"], gpu: 1, gpu_architecture: sm_86}
  emulator-small: {targets: [riscv], arch: rv32, emulator: [acme-emulator, --small]}
target_options:
  arm64:
    toolchain_file: files/arm64.cmake
    emulator: [qemu-aarch64]
    bazel_flags: [--config=arm]
    include_labels: [quick]
    exclude_labels: [requires-gpu*]

thresholds:
  - {benchmarks: "product-*", devices: local, limit: 10%}
  - {benchmarks: "plain:speed", metric: time, limit: 20ns}
  - {metric: file_bytes, limit: 4kB}
history: {store: build/history, commit_url: "https://example.invalid/commit/{commit}"}
ci:
  affected: true
  ignore: ["**/*.md"]
  jobs:
    manual: {external: true, paths: [files]}
    slow: {stage: test, tasks: ["//plain:unit"], kinds: [test], pull_requests: false}
    served: {kinds: [benchmark], targets: [x86], devices: [server], presets: [large]}
  presets: {default: [large, sizes]}
  runners: {default: [ubuntu-24.04], server: [self-hosted, server]}
  shards: {server: 2}

sgd:
  problems: [regression, spiral]
  optimizers: [sgd, momentum, adam]
  steps: 5
  learning_rate: 0.2
  tolerance: 1e-4
  compile_config: default
fused_convolutions:
  gpu: valhall4
  random_kernels: 2
  shapes:
    small: {size: 16, channels: 8, outputs: 8, kernel: 3, stride: 2, dilation: 1, padding: 1}
live_ranges:
  projects:
    own: {split: train, folder: files, files: [a.c], flags: [-DA], headers: [files/a.c], deps: ["//plain:tool"]}
    listed: {compile_commands: files/compile_commands.json}
    packaged: {split: validation, pypi: acme==1.0, sha256: *checksum, files: [b.c]}
    fetched: {split: test, url: "https://example.invalid/c.tar.gz", sha256: *checksum, files: [c.c]}
  clang: clang-19
  llc: llc-19
  model: {opcode_width: 6, layers: 1, heads: 1, key_size: 4, feed_forward: 8, embedding: 4, head_width: 8, dropout: 0.2}
  training:
    seed: 1
    steps: 20
    batch: 8
    learning_rate: 0.01
    weight_decay: 0.1
    masking: 0.1
    checkpoint_every: 10
    weights: {opcode: 1, features: 2, spill: 3}
  resume_from: files/checkpoint.npz
