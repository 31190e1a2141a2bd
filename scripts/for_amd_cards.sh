#!/usr/bin/env bash
# Usage: for_amd_cards.sh REGISTERS...
# Runs the program of benches/registers once for each of three families of AMD's cards, which Mesa pretends to have.
set -euo pipefail

program=("$@")

# How to ask for a card depends on Mesa's version, and nothing tells that before a device is open. So each way is tried
# on the smallest shader. The device's name shows whether it worked, as a real card would answer too.
pretending() {
    local name=$1 device
    shift
    device=$(ulimit -c 0; env "$@" "${program[@]}" stream/receipt 2>/dev/null) || return 1
    grep -qi "$name" <<<"$device" && settings=("$@")
}

# GCN 5, RDNA 2 and RDNA 3. Mesa 22 knows the last by the second name.
for names in vega10 navi21 "navi31 gfx1100"; do
    settings=()
    for name in $names; do
        # Mesa 26 has no such variable, but a library that stands in for the kernel's driver.
        if pretending "$name" RADV_FORCE_FAMILY="$name" ||
            pretending "$name" LD_PRELOAD=libamdgpu_noop_drm_shim.so AMDGPU_GPU_ID="$name"; then
            break
        fi
    done
    if [ ${#settings[@]} = 0 ]; then
        echo "error: Mesa's RADV shows no ${names%% *}; install what Debian calls mesa-vulkan-drivers, and with Mesa 26 or later mesa-drm-shim" >&2
        exit 1
    fi
    env "${settings[@]}" "${program[@]}"
done
