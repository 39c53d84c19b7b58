# A training step against JAX's on each back end, SwiftShader and Turing among them.
name: SGD training tests
on:
  workflow_call:
    inputs:
      plan: {type: string, required: true}

jobs:
  training:
    uses: ./.github/workflows/stage.yml
    secrets: inherit
    with:
      plan: ${{ inputs.plan }}
      stage: training
      minutes: 45
