#!/usr/bin/env bash
# Runs a cargo command for 64-bit Arm Linux, with qemu-user to run what it builds.
set -euo pipefail

target=aarch64-unknown-linux-gnu
root=$(cd "$(dirname "$0")/.." && pwd)

RUSTC=$("$root/scripts/cross_rustc.sh" $target)

export RUSTC RUSTDOC=${RUSTC%rustc}rustdoc
export CARGO_BUILD_TARGET=$target CARGO_TARGET_DIR=$root/target/arm
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu"
exec cargo "$@"
