# Verifies and times each shard on its device.
name: Benchmark execution
on:
  workflow_call:
    inputs:
      plan: {type: string, required: true}

jobs:
  benchmarks:
    uses: ./.github/workflows/stage.yml
    secrets: inherit
    with:
      plan: ${{ inputs.plan }}
      stage: benchmark
      minutes: 360
