tasks:
  test:
    uses: pytest
    targets: [x86, arm64]
    # It has no dependencies of its own, so the image that crossrig ships will do.
    # Without this key it would get a venv from pyproject.toml and its lock.
    image: pytest
    # A label in `data` means that task's outputs, for the same target. The tests find them through runfiles.
    data: ["//examples/kernels:build"]
    env: {KERNELS_OUT: "examples/kernels/out/{target}"}
