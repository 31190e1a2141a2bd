#!/usr/bin/env bash
# Installs the last commit in each of the four ways, outside the checkout, and trains and predicts after each.
# Each way builds scant for release. They share the builds of its dependencies, in CARGO_TARGET_DIR if that is set.
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$scratch/target}
unset PYTHONPATH
cd "$scratch"
git clone --quiet "$repository" clone

with_pip() {
    rm -rf venv
    python3 -m venv venv
    venv/bin/pip install --quiet --disable-pip-version-check "$1"
    venv/bin/python clone/scripts/main_job.py python
}

with_cargo() {
    rm -rf root
    cargo install --quiet --locked --root root "$@"
    python3 clone/scripts/main_job.py root/bin/scant
}

echo "pip install of the built wheel"
python3 -m venv builder
builder/bin/pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir wheels ./clone
with_pip wheels/scant-*-abi3-*.whl

echo "pip install from a git URL"
with_pip "git+file://$repository"

echo "cargo install from a git URL"
with_cargo --git "file://$repository" scant

echo "cargo install from the packaged crate"
cargo package --quiet --locked --no-verify --manifest-path clone/Cargo.toml --package scant --target-dir packaged
tar -xzf packaged/package/scant-*.crate
with_cargo --path scant-*/
