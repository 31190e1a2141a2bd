#!/usr/bin/env bash
# Usage: benches/builds.sh TARGET COMMIT...
# Times `make TARGET` in a clean copy of each commit, one after another. Crates are downloaded before the clock starts.
set -euo pipefail
[ $# -ge 2 ] || { echo "usage: benches/builds.sh TARGET COMMIT..." >&2; exit 2; }
target=$1
shift
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset CARGO_TARGET_DIR
export MESA_SHADER_CACHE_DIR=$scratch/shaders

for commit in "$@"; do
    rm -rf "$scratch/copy" "$MESA_SHADER_CACHE_DIR"
    git clone --quiet . "$scratch/copy"
    (
        cd "$scratch/copy"
        git checkout --quiet "$commit"
        cargo fetch --quiet --locked
        TIMEFORMAT="make $target at $commit: %0R s, and of CPU time %0U s in programs and %0S s in the system"
        time make "$target" >"$scratch/log" 2>&1 || { tail -n 30 "$scratch/log" >&2; exit 1; }
    )
done
