name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    env:
      CHROMIUM: google-chrome
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
        shell: bash -el {0}
      - run: make test-neon test-drivers check-targets registers

  # macOS runners have a virtual Metal device, and Windows has WARP, its software adapter for DX12.
  others:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - if: runner.os == 'Windows'
        run: echo 'CHROMIUM=C:/Program Files/Google/Chrome/Application/chrome.exe' >> "$GITHUB_ENV"
      - run: cargo run --locked -- devices
      - run: cargo test --locked --no-fail-fast
