#!/usr/bin/env bash
# Runs a command on lavapipe from Mesa 26, which it installs from conda-forge into target/ the first time.
set -euo pipefail

prefix=$("$(dirname "$0")/from_conda.sh" mesa26 'mesa-lavapipe>=26.2')
driver=$(compgen -G "$prefix/share/vulkan/icd.d/lvp_icd*.json")
VK_DRIVER_FILES=$driver VK_ICD_FILENAMES=$driver exec "$@"
