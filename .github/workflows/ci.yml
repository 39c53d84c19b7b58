# Each job is named after its stage in the plan, which is how the gate knows what should have run.
name: CI
on:
  push:
    branches: [main]
  pull_request:
    types: [opened, synchronize, reopened, edited, labeled, unlabeled]
  merge_group:
  workflow_dispatch:

permissions: {contents: read, packages: read}
concurrency:
  group: ci-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true

jobs:
  setup:
    uses: ./.github/workflows/setup.yml

  runner:
    needs: setup
    if: fromJSON(needs.setup.outputs.plan).stages.runner
    uses: ./.github/workflows/runner.yml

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
    needs: [setup, runner, prepare, build, test, training, statistics, benchmark, report]
    if: always()
    uses: ./.github/workflows/gate.yml
    with:
      needs: ${{ toJSON(needs) }}
