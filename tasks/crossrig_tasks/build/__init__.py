"""Native builds: CMake and Bazel."""
