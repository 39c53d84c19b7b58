# `crossrig matrix` decides what runs. Require the check "gate".
name: crossrig
on:
  push:
    branches: [main, master]
  pull_request:
    types: [opened, synchronize, reopened, edited, labeled, unlabeled]

permissions: {contents: read}
env:
  # What pip installs, such as: crossrig @ git+<repository>@<commit>
  # A pull request from a fork may not see variables, so in a public repository write it out here.
  REQUIREMENT: ${{ vars.CROSSRIG_REQUIREMENT }}

jobs:
  plan:
    runs-on: ubuntu-24.04
    outputs:
      empty: ${{ steps.plan.outputs.empty }}
      matrix: ${{ steps.plan.outputs.matrix }}
    steps:
      - uses: actions/checkout@v6
        with: {fetch-depth: 0, persist-credentials: false}
      - uses: actions/setup-python@v6
        with: {python-version: "3.12"}
      - run: pip install "${REQUIREMENT:?set the repository variable CROSSRIG_REQUIREMENT}"
      - id: plan
        run: crossrig matrix

  run:
    name: ${{ matrix.name }}
    needs: plan
    if: needs.plan.outputs.empty == 'false'
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    runs-on: ${{ matrix.runner }}
    continue-on-error: ${{ matrix.experimental }}
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - uses: actions/setup-python@v6
        with: {python-version: "3.12"}
      - run: pip install "$REQUIREMENT"
      - env:
          COMMAND: ${{ matrix.command }}
        run: sh -c "$COMMAND"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: results-${{ matrix.name }}
          path: build/results
          overwrite: true

  gate:
    needs: [plan, run]
    if: always()
    runs-on: ubuntu-24.04
    steps:
      - if: needs.plan.result != 'success' || (needs.plan.outputs.empty != 'true' && needs.run.result != 'success')
        run: exit 1
      - run: echo "Every job that was planned has passed."
