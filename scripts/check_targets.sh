#!/usr/bin/env bash
# Type-checks the library, the binary and the tests for Windows, macOS and 64-bit Arm Linux. Nothing is linked or run.
set -euo pipefail
cd "$(dirname "$0")/.."

targets=(x86_64-pc-windows-msvc aarch64-apple-darwin aarch64-unknown-linux-gnu)
RUSTC=$(scripts/cross_rustc.sh "${targets[@]}")
export RUSTC

# Some dependencies compile C, which would need each system's compiler and headers. A check never links what they
# build, so a tool that only creates the file it is asked for stands in for both the compiler and the archiver.
mkdir -p target/cross
cat > target/cross/no-cc <<'TOOL'
#!/bin/sh
for argument; do
    case $argument in
        -out:*) : >> "${argument#-out:}" ;;
        *.a) : >> "$argument" ;;
    esac
done
TOOL
chmod +x target/cross/no-cc
export TARGET_CC=$PWD/target/cross/no-cc TARGET_CXX=$PWD/target/cross/no-cc TARGET_AR=$PWD/target/cross/no-cc
cargo check --locked --all-targets --target-dir target/cross "${targets[@]/#/--target=}"
