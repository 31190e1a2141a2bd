name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  tests:
    uses: ./.github/workflows/ci.yml

  build:
    strategy:
      fail-fast: false
      matrix:
        # The oldest Linux, so that the binary runs on older systems too.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # Without DXC, DX12 falls back to FXC, which is slow and gets only the small tiles.
      - run: cargo install --locked --path . --root staged ${{ runner.os == 'Windows' && '--features static-dxc' || '' }}
      - name: Try the binary, and pack it with its licences
        run: |
          python scripts/main_job.py staged/bin/scant
          cp README.md LICENSE-* assets/LICENSE-* staged/bin
          mkdir dist
          tar -czf "dist/scant-$RUNNER_OS-$RUNNER_ARCH.tar.gz" -C staged/bin .
      - uses: PyO3/maturin-action@v1
        with:
          manylinux: "2_28"
          args: --release --out dist --target-dir wheel-target ${{ runner.os == 'Windows' && '--features scant/static-dxc' || '' }}
      - name: Try the wheel
        run: |
          python -m pip install dist/*.whl
          python scripts/main_job.py python
      - uses: actions/upload-artifact@v4
        with:
          name: scant-${{ matrix.os }}
          path: dist/*

  release:
    if: github.ref_type == 'tag'
    needs: [tests, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" scant-* --repo "$GITHUB_REPOSITORY" --draft --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
