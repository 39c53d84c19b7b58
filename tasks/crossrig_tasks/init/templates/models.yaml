# An id names a series in the history. With one, an entry can be renamed and edited freely.
models:
  resnet50:
    id: resnet50
    huggingface: microsoft/resnet-50
    revision: 34c2154c194f829b11125337b98c8f5f9965ff19
    format: resnet
    files:
      model.safetensors: 9c6061af1f450bb0847e529fd742aa5066017be379c71bbf5546b198e5b13a1e
      config.json: a1be0f56d516d0b55f9844ce0fbfe5fb359195cba6c6c102d41ae6c202c84d5e
      preprocessor_config.json: fd575b890da5a949493e1d1e7a70bfcb9e4b99fe444004d2dbfa253add254741
    batches: [1]
    external_weights: true
    dimensions: {size: 224}
    photo: cat
    shows: [tabby, tiger cat, Egyptian cat]
    on_request: [swiftshader, qemu-aarch64, qemu-riscv64, qemu-riscv32]

  minilm:
    id: minilm
    huggingface: Xenova/all-MiniLM-L6-v2
    revision: 751bff37182d3f1213fa05d7196b954e230abad9
    files:
      onnx/model.onnx: 759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e
      tokenizer.json: da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0
    batches: [1]
    dimensions: {sequence_length: 128}
    sentences:
      - A compiler that is fast and wrong is of no use to anyone.
    on_request: [qemu-riscv64, qemu-riscv32]

compile_configs:
  default: {id: default, toolchain: iree}
  tuned:
    id: tuned
    toolchain: iree
    targets: [x86, arm64]
    flags:
      - --iree-opt-level=O3
      - --iree-opt-data-tiling
      # With AVX-512, MiniLM's first kernel needs 37 kB of stack, and the default limit is 32 kB.
      - --iree-llvmcpu-stack-allocation-limit=65536
      - --iree-preprocessing-pass-pipeline=builtin.module(iree-preprocessing-convert-conv-to-channels-last)
  onnxruntime:
    id: onnxruntime
    toolchain: onnxruntime

suites:
  # Every model and compile config, on every target. With `duet`, `crossrig ab` runs both sides on a CPU at once.
  all: {duet: true}
