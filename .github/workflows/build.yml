# The stage "prepare" builds what the others need, into a bundle. "build" is what needs a runner of its own.
name: Build and artifacts
on:
  workflow_call:
    inputs:
      plan: {type: string, required: true}
      stage: {type: string, required: true}

jobs:
  build:
    uses: ./.github/workflows/stage.yml
    secrets: inherit
    with:
      plan: ${{ inputs.plan }}
      stage: ${{ inputs.stage }}
      minutes: 120
