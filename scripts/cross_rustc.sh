#!/usr/bin/env bash
# Prints the path of a rustc that has Rust's library for each of the given targets. That is the usual one if rustup can
# add them, and otherwise one from conda-forge.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ ! -e target/cross-rust/installed ] && rustup target add "$@" >&2; then
    command -v rustc
    exit
fi
# conda-forge does not tie a target's library to the compiler's version, so both are pinned.
packages=(rust rust-std-{x86_64-pc-windows-msvc,aarch64-apple-darwin,aarch64-unknown-linux-gnu})
prefix=$(scripts/from_conda.sh cross-rust "${packages[@]/%/=1.94.0}")
echo "$prefix/bin/rustc"
