# Judges the results against the history. A pull request gets a comment, and only the main branch publishes.
name: Report
on:
  workflow_call:
    inputs:
      plan: {type: string, required: true}

jobs:
  report:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    env:
      WRITES: ${{ fromJSON(inputs.plan).writes }}
      # With no bucket, or no key to it, the history is a folder in the repository's Actions cache.
      HISTORY: ${{ secrets.READER_KEY_ID && vars.HISTORY || 'build/history' }}
      AWS_ACCESS_KEY_ID: ${{ fromJSON(inputs.plan).writes && secrets.WRITER_KEY_ID || secrets.READER_KEY_ID }}
      AWS_SECRET_ACCESS_KEY: ${{ fromJSON(inputs.plan).writes && secrets.WRITER_KEY || secrets.READER_KEY }}
      AWS_REGION: ${{ vars.AWS_REGION || 'us-east-1' }}
    steps:
      - uses: actions/checkout@v6
        with: {fetch-depth: 0, persist-credentials: false}
      - uses: actions/download-artifact@v8
        with: {pattern: results-*, path: build/collected}
      - uses: actions/cache/restore@v5
        with: {path: build/history, key: history-, restore-keys: history-}
      - uses: actions/cache/restore@v5
        with: {path: build/durations, key: durations-, restore-keys: durations-}
      - name: Compare
        env:
          BASE: ${{ github.event.pull_request.base.sha || 'HEAD' }}
        run: |
          mkdir -p build/history
          ./bootstrap crossrig compare "$BASE" build/collected --history "$HISTORY" --markdown build/comment.md
      - name: Comment
        if: ${{ !cancelled() && hashFiles('build/comment.md') }}
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: ./bootstrap crossrig ci comment build/comment.md
      - id: publish
        name: Publish
        if: ${{ !cancelled() && env.WRITES == 'true' }}
        run: |
          ./bootstrap crossrig publish build/collected --history "$HISTORY"
          ./bootstrap crossrig report --history "$HISTORY"
          mkdir -p build/durations
          find build/collected -path '*/summaries/*.json' -exec cp {} build/durations ';'
      - if: ${{ !cancelled() && steps.publish.outcome == 'success' }}
        uses: actions/upload-artifact@v7
        with: {name: dashboard, path: build/results/dashboard.html, overwrite: true}
      - if: ${{ !cancelled() && steps.publish.outcome == 'success' }}
        uses: actions/cache/save@v5
        with:
          path: build/history
          key: history-${{ github.run_id }}-${{ github.run_attempt }}
      - if: ${{ !cancelled() && steps.publish.outcome == 'success' }}
        uses: actions/cache/save@v5
        with:
          path: build/durations
          key: durations-${{ github.run_id }}-${{ github.run_attempt }}
