name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      - if: runner.os == 'Linux'
        # Ubuntu restricts the user namespaces that bubblewrap needs.
        run: |
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          bash .ci/run
      - if: runner.os == 'macOS'
        run: brew install ripgrep git-crypt
      - if: runner.os == 'Windows'
        run: choco install ripgrep --yes --no-progress
      - if: runner.os != 'Linux'
        run: npm ci && npm run check
        shell: bash
