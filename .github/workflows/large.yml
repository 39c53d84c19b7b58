name: Large benchmarks
on:
  schedule:
    - cron: 0 9,21 * * *
  workflow_dispatch:
    inputs:
      presets: {description: Presets of benchmarks, type: string, default: large}
      shards: {description: Shards for each device, type: string, default: "c2-standard-16=2,default=1"}

permissions: {contents: read, packages: read}
concurrency: large

jobs:
  setup:
    uses: ./.github/workflows/setup.yml
    with:
      presets: ${{ inputs.presets || 'large' }}
      shards: ${{ inputs.shards }}

  prepare:
    needs: setup
    if: fromJSON(needs.setup.outputs.plan).stages.prepare
    uses: ./.github/workflows/build.yml
    secrets: inherit
    with:
      plan: ${{ needs.setup.outputs.plan }}
      stage: prepare

  build:
    needs: [setup, prepare]
    if: ${{ !cancelled() && !failure() && fromJSON(needs.setup.outputs.plan).stages.build }}
    uses: ./.github/workflows/build.yml
    secrets: inherit
    with:
      plan: ${{ needs.setup.outputs.plan }}
      stage: build

  test:
    needs: [setup, prepare]
    if: ${{ !cancelled() && !failure() && fromJSON(needs.setup.outputs.plan).stages.test }}
    uses: ./.github/workflows/tests.yml
    secrets: inherit
    with:
      plan: ${{ needs.setup.outputs.plan }}

  training:
    needs: [setup, prepare]
    if: ${{ !cancelled() && !failure() && fromJSON(needs.setup.outputs.plan).stages.training }}
    uses: ./.github/workflows/training.yml
    secrets: inherit
    with:
      plan: ${{ needs.setup.outputs.plan }}

  statistics:
    needs: [setup, prepare]
    if: ${{ !cancelled() && !failure() && fromJSON(needs.setup.outputs.plan).stages.statistics }}
    uses: ./.github/workflows/statistics.yml
    secrets: inherit
    with:
      plan: ${{ needs.setup.outputs.plan }}

  benchmark:
    needs: [setup, prepare]
    if: ${{ !cancelled() && !failure() && fromJSON(needs.setup.outputs.plan).stages.benchmark }}
    uses: ./.github/workflows/benchmarks.yml
    secrets: inherit
    with:
      plan: ${{ needs.setup.outputs.plan }}

  report:
    needs: [setup, prepare, statistics, benchmark]
    # Also after a benchmark has failed, which the comment then shows.
    if: >-
      !cancelled() && needs.setup.result == 'success' && needs.prepare.result != 'failure'
      && fromJSON(needs.setup.outputs.plan).stages.report
    permissions: {contents: write, pull-requests: write} # Each of its jobs keeps only one of these.
    uses: ./.github/workflows/report.yml
    secrets: inherit
    with:
      plan: ${{ needs.setup.outputs.plan }}

  gate:
    needs: [setup, prepare, build, test, training, statistics, benchmark, report]
    if: always()
    uses: ./.github/workflows/gate.yml
    with:
      needs: ${{ toJSON(needs) }}
