"""The toolchain `iree`."""
