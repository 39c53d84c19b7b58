"""The toolchain `onnxruntime`."""
