# Publishes the images whose recipes have changed, and proposes the lock that pins them.
name: Images
on:
  push:
    branches: [main]
    paths: ["docker/*/**"]
  workflow_dispatch:
    inputs:
      force: {description: "Build every image afresh, for newer system packages", type: boolean}

permissions: {contents: write, packages: write, pull-requests: write}
concurrency: images

jobs:
  publish:
    if: vars.REGISTRY && github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v6
      - name: Push
        env:
          REGISTRY: ${{ vars.REGISTRY }}
          LOGIN: ${{ vars.REGISTRY_USER || github.actor }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD || (!vars.REGISTRY_USER && github.token) || '' }}
          FORCE: ${{ inputs.force && 'yes' || '' }}
        run: |
          printenv PASSWORD | docker login --username "$LOGIN" --password-stdin "${REGISTRY%%/*}"
          exec ./bootstrap crossrig images push --registry "$REGISTRY" ${FORCE:+--force}
      - name: Propose the lock
        env:
          GH_TOKEN: ${{ secrets.LOCK_TOKEN || github.token }}
        run: |
          git diff --quiet docker/images.lock && exit
          git switch --create "images/$GITHUB_RUN_ID"
          git -c user.name=github-actions -c user.email=github-actions@users.noreply.github.com \
            commit --message "Pin the published images" docker/images.lock
          git push origin HEAD
          gh pr create --fill --head "images/$GITHUB_RUN_ID"
