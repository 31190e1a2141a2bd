#!/usr/bin/env bash
# Usage: from_conda.sh NAME PACKAGE...
# Prints the path of target/NAME, into which it installs the packages from conda-forge the first time.
set -euo pipefail

prefix=$(cd "$(dirname "$0")/.." && pwd)/target/$1
shift
# The marker is written last, so an installation that was cut short starts again.
if [ ! -e "$prefix/installed" ]; then
    installer=$(command -v micromamba || command -v mamba || command -v conda) || {
        echo "error: $* must come from conda-forge; install micromamba (https://mamba.readthedocs.io), and run this again" >&2
        exit 1
    }
    echo "Installing $* into $prefix" >&2
    rm -rf "$prefix"
    "$installer" create --yes --quiet --prefix "$prefix" --channel conda-forge "$@" >&2
    touch "$prefix/installed"
fi
echo "$prefix"
