tasks:
  build:
    description: make the table
    run: sh build.sh
    inputs: [build.sh, words.txt]
    outputs: [out]
    env: {GREETING: hello}
  unit:
    kind: test
    run: [sh, unit.sh]
    inputs: [unit.sh]
    deps: [":build"]
  stamp:
    run: acme-stamp > stamp.made
    inputs: []
    outputs: [stamp.made]
    tools: [acme-stamp]
  fit:
    kind: training
    run: sh fit.sh
    inputs: [fit.sh]
    outputs: [model.made]
    unkeyed_env: [TRAINER]
    checkpoint: true
  speed:
    uses: benchmark
    run: sh speed.sh
    format: google-benchmark
    verify: test -s nanoseconds
    runs: 4
    inputs: [speed.sh, nanoseconds]
    unkeyed_env: [NANOSECONDS]
  broken: {kind: test, run: exit 3, inputs: []}
  after: {run: "true", inputs: [], deps: [":broken"]}
  boxed: {run: "true", inputs: [], image: tools, manual: true}
