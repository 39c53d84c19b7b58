# Runs each entry of one stage of the plan, on the runner that the entry names.
name: Stage
on:
  workflow_call:
    inputs:
      plan: {type: string, required: true}
      stage: {type: string, required: true}
      minutes: {type: number, required: true}

jobs:
  entry:
    name: ${{ matrix.name }}
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(inputs.plan).stages[inputs.stage] }}
    runs-on: ${{ matrix.runner }}
    continue-on-error: ${{ matrix.experimental }}
    timeout-minutes: ${{ inputs.minutes }}
    env:
      CROSSRIG_REMOTE_CACHE: ${{ vars.REMOTE_CACHE }}
      CROSSRIG_REMOTE_READ_ONLY: ${{ !fromJSON(inputs.plan).writes }}
      CROSSRIG_REMOTE_LOGIN: ${{ fromJSON(inputs.plan).writes && secrets.WRITER_LOGIN || secrets.READER_LOGIN }}
      AWS_ACCESS_KEY_ID: ${{ fromJSON(inputs.plan).writes && secrets.WRITER_KEY_ID || secrets.READER_KEY_ID }}
      AWS_SECRET_ACCESS_KEY: ${{ fromJSON(inputs.plan).writes && secrets.WRITER_KEY || secrets.READER_KEY }}
      AWS_REGION: ${{ vars.AWS_REGION || 'us-east-1' }}
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - name: Keep out of this runner's own cache
        if: ${{ !fromJSON(inputs.plan).writes }}
        run: echo "CROSSRIG_CACHE_DIR=$RUNNER_TEMP/crossrig" >> "$GITHUB_ENV"
      - id: login
        name: Log in to the registry
        if: vars.REGISTRY
        env:
          REGISTRY: ${{ vars.REGISTRY }}
          LOGIN: ${{ vars.REGISTRY_USER || github.actor }}
          # The workflow's own token is for GitHub's registry alone, which needs no REGISTRY_USER.
          PASSWORD: ${{ secrets.REGISTRY_READ_PASSWORD || secrets.REGISTRY_PASSWORD || (!vars.REGISTRY_USER && github.token) || '' }}
        run: |
          if [ -n "$PASSWORD" ] && command -v docker; then
            printenv PASSWORD | docker login --username "$LOGIN" --password-stdin "${REGISTRY%%/*}"
            echo "registry=${REGISTRY%%/*}" >> "$GITHUB_OUTPUT"
          fi
      - if: inputs.stage != 'prepare' && fromJSON(inputs.plan).stages.prepare
        uses: actions/download-artifact@v8
        with: {name: bundle, path: build/given}
      - name: Import
        if: inputs.stage != 'prepare' && fromJSON(inputs.plan).stages.prepare
        run: ./bootstrap crossrig cache import build/given/bundle.tar
      - name: Run
        env:
          COMMAND: ${{ matrix.command }}
        # GitHub signals only a cancelled step's first process. crossrig must be that, to end its tasks and containers.
        run: exec ./bootstrap sh -c "exec $COMMAND"
      - name: Export
        if: matrix.export
        env:
          COMMAND: ${{ matrix.export }}
        run: exec ./bootstrap sh -c "exec $COMMAND"
      - if: matrix.export
        uses: actions/upload-artifact@v7
        with: {name: bundle, path: build/results/bundle.tar, compression-level: 1, overwrite: true, retention-days: 3}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          # The report reads results-*, so a shard that an experimental device loses cannot fail it.
          name: ${{ matrix.experimental && 'experimental' || 'results' }}-${{ matrix.name }}
          path: |
            build/results
            !build/results/bundle.tar
          overwrite: true
      - if: failure() || cancelled() # A job that runs out of time is cancelled.
        uses: actions/upload-artifact@v7
        with:
          name: logs-${{ matrix.name }}
          path: .crossrig/logs
          include-hidden-files: true
          overwrite: true
      - name: Log out of the registry
        if: always() && steps.login.outputs.registry
        env:
          REGISTRY: ${{ steps.login.outputs.registry }}
        run: docker logout "$REGISTRY"
