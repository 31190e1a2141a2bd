#!/usr/bin/env bash
# Runs a command under Khronos's validation layer for Vulkan, with its checks of synchronisation, and fails if the layer
# reports a fault. The layer is installed from conda-forge into target/ the first time.
set -euo pipefail

prefix=$("$(dirname "$0")/from_conda.sh" validation 'vulkan-validation-layers>=1.4')
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT

# Without the heuristic, the layer does not count what a shader reads and writes, which is nearly all that scant does.
# The filter hides one message, which wgpu also hides in its own log. Vulkan allows an array to state its stride only in
# a buffer, but wgpu's shader compiler states it for workgroup arrays too: https://github.com/gfx-rs/wgpu/issues/7696
cat > "$folder/vk_layer_settings.txt" <<'SETTINGS'
khronos_validation.validate_sync = true
khronos_validation.syncval_shader_accesses_heuristic = true
khronos_validation.report_flags = error,warn,info
khronos_validation.message_id_filter = VUID-StandaloneSpirv-None-10684
SETTINGS
export VK_LAYER_SETTINGS_PATH=$folder VK_LAYER_PATH=$prefix/share/vulkan/explicit_layer.d
export VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation LD_LIBRARY_PATH=$prefix/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

# The layer writes to standard output.
"$@" | tee "$folder/output"
if grep -qE 'Validation (Error|Warning)' "$folder/output"; then
    echo "error: the validation layer reported the faults above" >&2
    exit 1
fi
# A layer that fails to load is skipped in silence.
if ! grep -qi 'synchronization' "$folder/output"; then
    echo "error: the validation layer did not say that its checks of synchronisation were on" >&2
    exit 1
fi
