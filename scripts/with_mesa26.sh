#!/usr/bin/env bash
# Runs a command on lavapipe from Mesa 26, which it installs from conda-forge into target/ the first time.
set -euo pipefail

prefix=$(cd "$(dirname "$0")/.." && pwd)/target/mesa26
driver() { compgen -G "$prefix/share/vulkan/icd.d/lvp_icd*.json"; }

if ! driver >/dev/null; then
    installer=$(command -v micromamba || command -v mamba || command -v conda) || {
        echo "error: Mesa 26 comes from conda-forge; install micromamba (https://mamba.readthedocs.io), and run this again" >&2
        exit 1
    }
    echo "Installing Mesa 26's lavapipe into $prefix" >&2
    "$installer" create --yes --quiet --prefix "$prefix" --channel conda-forge 'mesa-lavapipe>=26.2' >&2
fi
VK_DRIVER_FILES=$(driver) VK_ICD_FILENAMES=$(driver) exec "$@"
