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
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # A binary needs the glibc that it was linked against. AlmaLinux 8 has 2.28, which is what the wheel needs too.
      - if: runner.os == 'Linux'
        run: |
          docker run --rm --volume "$PWD:/scant" --volume "$(rustc --print sysroot):/rust:ro" --workdir /scant almalinux:8 \
            sh -c 'dnf install -y gcc && PATH=/rust/bin:$PATH cargo install --locked --path . --root staged --target-dir /tmp/target'
          sudo chown -R "$(id -u)" staged
      # Without DXC, DX12 falls back to FXC, which is slow and gets only the small tiles.
      - if: runner.os != 'Linux'
        run: cargo install --locked --path . --root staged ${{ runner.os == 'Windows' && '--features static-dxc' || '' }}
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
