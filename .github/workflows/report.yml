# Judges the results against the history. A pull request gets a comment, and only the main branch publishes.
name: Report
on:
  workflow_call:
    inputs:
      plan: {type: string, required: true}

env:
  # With no bucket, or no key to it, the history is a branch. The Actions cache would drop it after a quiet week.
  HISTORY: ${{ secrets.READER_KEY_ID && vars.HISTORY || 'build/history' }}
  AWS_REGION: ${{ vars.AWS_REGION || 'us-east-1' }}

jobs:
  report:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions: {contents: read, pull-requests: write}
    steps:
      - uses: actions/checkout@v6
        with: {fetch-depth: 0, persist-credentials: false}
      - uses: actions/download-artifact@v8
        with: {pattern: results-*, path: build/collected}
      - name: Compare
        env:
          BASE: ${{ fromJSON(inputs.plan).base || 'HEAD' }}
          AWS_ACCESS_KEY_ID: ${{ secrets.READER_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.READER_KEY }}
        run: |
          .github/history-branch restore build/history
          ./bootstrap crossrig compare "$BASE" build/collected --history "$HISTORY" --markdown build/comment.md
      - name: Comment
        if: ${{ !cancelled() && hashFiles('build/comment.md') }}
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: ./bootstrap crossrig ci comment build/comment.md

  publish:
    needs: report
    if: ${{ !cancelled() && fromJSON(inputs.plan).writes }}
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions: {contents: write}
    steps:
      - uses: actions/checkout@v6
        with: {fetch-depth: 0}
      - uses: actions/download-artifact@v8
        with: {pattern: results-*, path: build/collected}
      - uses: actions/cache/restore@v5
        with: {path: build/durations, key: durations-, restore-keys: durations-}
      - name: Publish
        env:
          AWS_ACCESS_KEY_ID: ${{ secrets.WRITER_KEY_ID || secrets.READER_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.WRITER_KEY || secrets.READER_KEY }}
        run: |
          .github/history-branch restore build/history
          ./bootstrap crossrig publish build/collected --history "$HISTORY"
          if [ "$HISTORY" = build/history ]; then .github/history-branch save build/history; fi
          ./bootstrap crossrig report --history "$HISTORY" --branch HEAD --markdown build/summary.md
          cat build/summary.md >> "$GITHUB_STEP_SUMMARY"
          mkdir -p build/durations
          find build/collected -path '*/summaries/*.json' -exec cp {} build/durations ';'
      - uses: actions/upload-artifact@v7
        with: {name: dashboard, path: build/results/dashboard.html, overwrite: true}
      - uses: actions/cache/save@v5
        with:
          path: build/durations
          key: durations-${{ github.run_id }}-${{ github.run_attempt }}
