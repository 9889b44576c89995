name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  lint:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: astral-sh/setup-uv@v7
      - run: .ci/lint
      - run: .ci/wheels

  oldest:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: astral-sh/setup-uv@v7
        with: {python-version: "3.11"}
      - run: .ci/oldest

  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-latest, windows-latest]
        python: ["3.11", "3.15"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: astral-sh/setup-uv@v7
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/setup-node@v5
        with: {node-version: 22}

      # The Linux image comes with Go, Rust and a git that has reftable.
      - name: Install programs (Linux)
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends \
            ripgrep jq zsh fish bubblewrap sqlite3 imagemagick just fonts-noto-cjk
          # Ubuntu 24.04 denies bubblewrap and unshare the user namespaces that they need.
          sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install programs (macOS)
        if: runner.os == 'macOS'
        run: brew install ripgrep fish imagemagick just
      - name: Install programs (Windows)
        if: runner.os == 'Windows'
        run: choco install --yes --no-progress ripgrep make just sqlite
      - name: Install npm packages
        run: npm install --no-package-lock --no-audit --no-fund --ignore-scripts
        working-directory: .ci
      - name: Put the programs of the agent clients and pnpm in place (Linux)
        if: runner.os == 'Linux'
        run: npm rebuild @anthropic-ai/claude-code opencode-ai pnpm
        working-directory: .ci

      # Naming the folder includes the slow tests.
      - run: uv run --extra test pytest tests
        env:
          CUSTOMTOOLS_TEST_NODE_MODULES: ${{ github.workspace }}/.ci/node_modules
