tasks:
  # This gives build@x86 and build@arm64, and since CMakeLists.txt enables testing, a build-test for each.
  # CPU targets leave out the tests that are labelled requires-gpu.
  build:
    uses: cmake
    targets: [x86, arm64]
    build_type: Release
    outputs: ["out/{target}"]
    tools: [cc]

  # It is timed only after the tests have passed.
  matmul:
    uses: benchmark
    format: google-benchmark
    targets: [x86, arm64]
    run: "out/{target}/kernels_bench"
    deps: [":build", ":build-test"]
