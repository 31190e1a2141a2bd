#!/usr/bin/env bash
# Runs a cargo command for 64-bit Arm Linux, with qemu-user to run what it builds. Rust's library for that target comes
# from rustup or, where that cannot fetch it, from conda-forge with a compiler of the same version.
set -euo pipefail

target=aarch64-unknown-linux-gnu
root=$(cd "$(dirname "$0")/.." && pwd)

if [ ! -d "$(rustc --print target-libdir --target $target)" ]; then
    prefix=$root/target/arm-rust
    if [ -d "$prefix" ] || ! rustup target add $target; then
        if [ ! -d "$prefix" ]; then
            installer=$(command -v micromamba || command -v mamba || command -v conda) || {
                echo "error: Rust's library for $target is missing; install it with rustup, or install micromamba" >&2
                exit 1
            }
            echo "Installing Rust for $target into $prefix" >&2
            "$installer" create --yes --quiet --prefix "$prefix" --channel conda-forge rust "rust-std-$target" >&2
        fi
        export RUSTC=$prefix/bin/rustc RUSTDOC=$prefix/bin/rustdoc
    fi
fi

export CARGO_BUILD_TARGET=$target CARGO_TARGET_DIR=$root/target/arm
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu"
exec cargo "$@"
