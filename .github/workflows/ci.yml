name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      image: golang:1.26-trixie
      # The tests make user, mount and network namespaces, and need an init that reaps orphans.
      options: --privileged --init --shm-size=1g
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - name: Allow user namespaces, and trust the checkout
        run: |
          echo 0 >/proc/sys/kernel/apparmor_restrict_unprivileged_userns
          git config --system --add safe.directory '*'
      - run: .ci/run
