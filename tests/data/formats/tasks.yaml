tasks:
  build:
    run: mkdir -p out/empty && echo hello > out/file && ln -s file out/link && echo made
    inputs: []
    outputs: [out]
  speed: {uses: benchmark, run: "true", deps: [":build"]}
