name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * *"

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 150
    container:
      image: node:20-bookworm
      # The sandbox and agent suites make namespaces, and the tests need orphans to be reaped.
      options: --privileged --init
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: git config --global --add safe.directory "$PWD"
      - run: .ci/run
      - run: .ci/nightly
        if: github.event_name == 'schedule'
