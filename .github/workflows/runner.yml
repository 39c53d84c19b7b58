# crossrig's own tests. Those whose program a runner lacks are skipped; .ci/run skips none.
name: The runner's tests
on: workflow_call

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - run: ./bootstrap nox -s lint docs tests

  macos:
    runs-on: macos-15
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - uses: actions/setup-python@v6
        with: {python-version: "3.12"}
      - run: >-
          ./bootstrap nox -s tests -- tests/core tests/tasks tests/e2e/core/ci/test_matrix.py
          tests/e2e/core/changes/test_affected.py tests/e2e/core/cache/test_cache.py
          tests/e2e/core/cli/test_commands.py tests/e2e/core/cli/test_nox_sessions.py
