# The one check to require. GitHub counts a skipped job as a pass, so its caller must have `if: always()` too.
name: Gate
on:
  workflow_call:
    inputs:
      needs: {type: string, required: true}

jobs:
  gate:
    if: always() # Also in a run that was cancelled.
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - name: Gate
        env:
          NEEDS: ${{ inputs.needs }}
        run: ./bootstrap crossrig ci gate
