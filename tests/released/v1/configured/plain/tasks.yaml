tasks:
  tool: {run: touch tool, outputs: [tool], gpus: all, cpus: all}
  every:
    description: use the common keys
    kind: artifact
    run: [touch, "out-{target}"]
    targets: [x86, arm64]
    image: base
    inputs: ["**/*.yaml", "//files/a.c", "!*.md"]
    outputs: ["out-{target}"]
    overwrite_tracked: true
    deps: [":tool"]
    export: [":tool"]
    env: {MODE: 0755}
    pass_env: [LC_*]
    unkeyed_env: [WHO]
    secret_env: [PASSWORD]
    tools: [cc, cc --version, "c++?", $CC, "file:/bin/sh", "linked:plain/tool?", python@3.12]
    timeout: 1h30m
    cpus: 2
    memory: 4GB
    gpus: [0]
    device_files: [/dev/null]
    exclusive: [board]
    network: yes
    on_device: false
    cache: false
    manual: true
    scratch: true
    checkpoint: true
    caches: {CCACHE_DIR: ccache}
  unit: {kind: test, run: "true", data: [":tool", //files/a.c], shards: 2, retries: 1}
  varied:
    run: "{cc} --version"
    matrix:
      cc: [gcc, clang]
      mode: {debug: {env: {CFLAGS: -g}}, plain: {}}
  speed: {uses: benchmark, run: "true", format: time, runs: 2, verify: "true", id: quick}
  formats: {uses: benchmark, run: "true", matrix: {format: [google-benchmark, pytest-benchmark, hyperfine]}}
