name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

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

  binaries:
    strategy:
      fail-fast: false
      matrix:
        # The oldest Linux, so that the binary runs on older systems too.
        os: [ubuntu-22.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      # Without DXC, DX12 falls back to FXC, which is slow and gets only the small tiles.
      - run: cargo install --locked --path . --target-dir target --root staged ${{ runner.os == 'Windows' && '--features static-dxc' || '' }}
      - name: Pack it with its licences
        run: |
          cp README.md LICENSE-* assets/LICENSE-* staged/bin
          tar -czf "scant-$RUNNER_OS-$RUNNER_ARCH.tar.gz" -C staged/bin .
      - uses: actions/upload-artifact@v4
        with:
          name: scant-${{ matrix.os }}
          path: scant-*.tar.gz

  release:
    if: github.ref_type == 'tag'
    needs: [linux, others, binaries]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" scant-*.tar.gz --repo "$GITHUB_REPOSITORY" --draft --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
