#!/usr/bin/env bash
# Installs what building and running scant needs and this machine lacks, saying so first.
# With the argument "vulkan", also a Vulkan loader and a driver, for the tests and benchmarks of WGSL; with "arm", a
# cross compiler and an emulator for 64-bit Arm.
# With "linters", what `make lint` needs; with "node", what the page's linters and tests run on;
# with "browser", the Chromium that tests open pages in; with "firefox", that browser;
# with "mpi", Open MPI and the libclang that reads its headers.
set -euo pipefail

have() { command -v "$1" >/dev/null; }
fail() { echo "error: $1" >&2; exit 1; }

have_gpu() { { compgen -G '/dev/dri/renderD*' || compgen -G '/dev/nvidia[0-9]*'; } >/dev/null; }

# A manifest alone says little: Mesa installs one for every make of GPU, whether or not there is one.
have_driver() {
    [ -n "${VK_DRIVER_FILES:-}${VK_ICD_FILENAMES:-}" ] && return
    local manifests
    manifests=$(ls {/usr/share,/usr/local/share,/etc}/vulkan/icd.d 2>/dev/null || true)
    [[ $manifests == *lvp* ]] && return
    [[ $manifests == *.json* ]] && have_gpu
}

have_library() { [[ $(PATH=$PATH:/sbin:/usr/sbin ldconfig -p) == *"$1"* ]]; }

# tests/cli/browser.rs tries the same ones.
have_browser() {
    local browser
    for browser in "${CHROMIUM:-chromium}" chromium chromium-browser google-chrome \
        {,"$HOME"}/Applications/{"Google Chrome.app/Contents/MacOS/Google Chrome",Chromium.app/Contents/MacOS/Chromium}; do
        have "$browser" && return
    done
    return 1
}

have cargo || fail "Rust is missing; install it from https://rustup.rs and run this again"

# Each entry names a package for apt, dnf and pacman.
missing=()
if [ "$(uname)" = Linux ]; then
    have cc || missing+=("build-essential gcc gcc")
fi
# A GPU's driver is of no use without the loader.
if [ "$(uname)" = Linux ] && { [ "${1:-}" = vulkan ] || have_gpu; }; then
    have_library libvulkan.so.1 || missing+=("libvulkan1 vulkan-loader vulkan-icd-loader")
    have_driver || missing+=("mesa-vulkan-drivers mesa-vulkan-drivers vulkan-swrast")
fi
if [ "${1:-}" = arm ]; then
    have aarch64-linux-gnu-gcc || missing+=("gcc-aarch64-linux-gnu gcc-aarch64-linux-gnu aarch64-linux-gnu-gcc")
    [ -e /usr/aarch64-linux-gnu/include/stdio.h ] || missing+=("libc6-dev-arm64-cross sysroot-aarch64-glibc aarch64-linux-gnu-glibc")
    have qemu-aarch64 || missing+=("qemu-user qemu-user qemu-user")
fi
if [ "${1:-}" = linters ]; then
    python3 -c 'import ensurepip' 2>/dev/null || missing+=("python3-venv python3 python")
    if ! { cargo fmt --version && cargo clippy --version; } >/dev/null 2>&1; then
        echo "Installing rustfmt and clippy"
        rustup component add rustfmt clippy
    fi
fi
if [ "${1:-}" = node ]; then
    { have node && have npm; } || missing+=("nodejs nodejs nodejs" "npm npm npm")
fi
if [ "${1:-}" = browser ]; then
    if ! have_browser; then
        [ "$(uname)" != Darwin ] || fail "the tests open pages in Chrome; install it, or name a Chromium in CHROMIUM"
        missing+=("chromium chromium chromium")
    fi
fi
if [ "${1:-}" = firefox ]; then
    have firefox-esr || have firefox || [ -d /Applications/Firefox.app ] || missing+=("firefox-esr firefox firefox")
fi
if [ "${1:-}" = mpi ]; then
    { have mpirun && mpicc -fsyntax-only -include mpi.h -x c /dev/null 2>/dev/null; } || missing+=("libopenmpi-dev openmpi-devel openmpi" "openmpi-bin openmpi openmpi")
    [ "$(uname)" != Linux ] || { compgen -G '/usr/lib*/libclang.so' || compgen -G '/usr/lib/llvm*/lib/libclang.so'; } >/dev/null || missing+=("libclang-dev clang-devel clang")
fi
[ ${#missing[@]} -gt 0 ] || exit 0

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }
announce() {
    read -ra packages <<<"$(printf '%s\n' "${missing[@]}" | cut -d' ' -f"$1" | xargs)"
    echo "Installing ${packages[*]}, which this machine lacks (this needs root)"
}
if have apt-get; then
    announce 1
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}"
elif have dnf; then
    announce 2
    as_root dnf install -y "${packages[@]}"
elif have pacman; then
    announce 3
    as_root pacman -S --needed --noconfirm "${packages[@]}"
else
    fail "install what Debian calls $(printf '%s\n' "${missing[@]}" | cut -d' ' -f1 | xargs), and run this again"
fi
