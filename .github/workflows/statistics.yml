# Modules' sizes and dispatch counts. It needs no device.
name: Compile statistics
on:
  workflow_call:
    inputs:
      plan: {type: string, required: true}

jobs:
  statistics:
    uses: ./.github/workflows/stage.yml
    secrets: inherit
    with:
      plan: ${{ inputs.plan }}
      stage: statistics
      minutes: 90
