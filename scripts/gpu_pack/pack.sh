#!/usr/bin/env bash
# Usage: pack.sh BINARY FOLDER
# Writes FOLDER/scant-gpu-pack.tar.gz, with all that run.sh needs on a Linux machine without a network or a compiler.
set -euo pipefail

# Of the unpacked files, so the pack also fits where it must travel uncompressed.
MOST_BYTES=45000000
NAME=scant-gpu-pack

fail() { echo "error: $1" >&2; exit 1; }

[ $# = 2 ] || fail "usage: pack.sh BINARY FOLDER"
[ "$(uname)" = Linux ] || fail "the pack is for Linux, and must be made there"
[ -x "$1" ] || fail "$1 is no program; name a build of scant"
root=$(cd "$(dirname "$0")/../.." && pwd)
archive=$2/$NAME.tar.gz
# An older pack must not pass for this one, if this one fails.
rm -f "$archive"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
pack=$scratch/$NAME
mkdir -p "$pack"/{lib,peers,data} "$2"

strip -o "$pack/scant" "$1"
cp "$root"/scripts/gpu_pack/run.sh "$root"/LICENSE-* "$pack"
cp "$root"/benches/peers/{compare,cases,encoding,models,sides}.py "$pack/peers"
cp "$root"/assets/{digits-*,diabetes.csv,LICENSE-scikit-learn} "$pack/data"

# ldconfig lists a library for the machine's own architecture first.
find_library() { PATH=$PATH:/sbin:/usr/sbin ldconfig -p | awk -v name="$1" '$1 == name && !found++ { print $NF }'; }
loader=$(find_library libvulkan.so.1)
[ -n "$loader" ] || fail "this machine has no Vulkan loader to pack; \`make vulkan\` installs one"
cp -L "$loader" "$pack/lib"
# NVIDIA's Vulkan driver needs these too, and containers for CUDA often lack them.
for name in libEGL.so.1 libGLdispatch.so.0; do
    library=$(find_library $name)
    if [ -n "$library" ]; then
        cp -L "$library" "$pack/lib"
    else
        echo "warning: this machine has no $name to pack, which NVIDIA's driver may need; Debian's libegl1 has it" >&2
    fi
done

bytes=$(du --summarize --bytes "$pack" | cut -f1)
[ "$bytes" -lt $MOST_BYTES ] || fail "the pack takes $bytes bytes, and must take under $MOST_BYTES; is $1 a release build?"
tar --create --gzip --file "$archive" --directory "$scratch" $NAME
echo "Wrote $archive: $(($(wc -c <"$archive") / 1000000)) MB, and $((bytes / 1000000)) MB unpacked"
echo "On the GPU's machine: tar xzf $NAME.tar.gz && $NAME/run.sh"
