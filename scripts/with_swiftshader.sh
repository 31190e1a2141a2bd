#!/usr/bin/env bash
# Runs a command on SwiftShader, the software Vulkan driver that Chromium and Chrome bring with them on Linux.
set -euo pipefail

browser=$(command -v "${CHROMIUM:-chromium}" || echo .)
for folder in "$(dirname "$(realpath "$browser")")" /usr/lib{,64}/chromium{,-browser} /opt/google/chrome \
    /snap/chromium/current/usr/lib/chromium-browser; do
    driver=$folder/vk_swiftshader_icd.json
    [ ! -e "$driver" ] || VK_DRIVER_FILES=$driver VK_ICD_FILENAMES=$driver exec "$@"
done
echo "error: SwiftShader was not found; install Chromium, or name one that has it in CHROMIUM" >&2
exit 1
