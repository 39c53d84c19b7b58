# Makes the plan, once. The rules are "ci" in registry.yaml; docs/guides/ci.md says how to try them at a desk.
name: Set-up
on:
  workflow_call:
    inputs:
      presets: {type: string, default: ""}
      shards: {type: string, default: ""}
    outputs:
      plan:
        value: ${{ jobs.plan.outputs.plan }}

jobs:
  plan:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    outputs:
      plan: ${{ steps.plan.outputs.plan }}
    steps:
      - uses: actions/checkout@v6
        with: {fetch-depth: 0, persist-credentials: false}
      - uses: actions/cache/restore@v5
        with: {path: build/durations, key: durations-, restore-keys: durations-}
      - id: plan
        name: Plan
        env:
          PRESETS: ${{ inputs.presets }}
          SHARDS: ${{ inputs.shards }}
          HOSTED_ONLY: ${{ vars.SELF_HOSTED != 'true' && 'yes' || '' }}
        run: >-
          ./bootstrap crossrig matrix --prepare --durations build/durations
          --preset="$PRESETS" --shards="$SHARDS" ${HOSTED_ONLY:+--hosted-only}
