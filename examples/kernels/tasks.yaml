tasks:
  # This gives build@x86 and so on, and since CMakeLists.txt enables testing, a build-test for each device.
  # Each target chooses tests by their labels: the CPU ones leave out requires-gpu and driver=vulkan.
  build:
    uses: cmake
    targets: [x86, arm64, swiftshader, x86-turing, cuda, android, mali]
    build_type: Release
    outputs: ["out/{target}"]
    tools: [cc]

  # It is timed only after the tests have passed on the same device, and travels there as they do.
  matmul:
    uses: benchmark
    format: google-benchmark
    duet: true
    targets: [x86, arm64, android]
    run: "out/{target}/kernels_bench"
    deps: [":build", ":build-test"]

  # RISC-V has two architectures, and a matrix value chooses one.
  riscv:
    uses: cmake
    targets: [riscv]
    matrix: {arch: [rv64, rv32]}
    build_type: Release
    outputs: ["out/{arch}"]

  riscv-matmul:
    uses: benchmark
    format: google-benchmark
    targets: [riscv]
    matrix: {arch: [rv64, rv32]}
    run: "out/{arch}/kernels_bench"
    runs: 3
    deps: [":riscv", ":riscv-test"]
