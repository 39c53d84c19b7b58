tasks:
  cmake:
    uses: cmake
    targets: [x86, arm64]
    source: .
    preset: usual
    build_type: Release
    define: {BUILD_SHARED_LIBS: ON, TOP: "{root}"}
    build: [tool]
    install: true
    test: true
    include_labels: [quick]
    exclude_labels: [slow]
    test_args: [--verbose]
  bazel:
    uses: bazel
    kind: test
    patterns: ["..."]
    flags: [--keep_going]
    startup_flags: [--nohome_rc]
    include_labels: [quick]
    exclude_labels: [slow]
