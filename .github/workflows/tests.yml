# Native tests, and each model's output against its reference, on each device.
name: Tests
on:
  workflow_call:
    inputs:
      plan: {type: string, required: true}

jobs:
  tests:
    uses: ./.github/workflows/stage.yml
    secrets: inherit
    with:
      plan: ${{ inputs.plan }}
      stage: test
      minutes: 90
