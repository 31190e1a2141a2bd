#!/usr/bin/env bash
# Usage: run.sh [REPORT [SECONDS]]
# Checks and times this machine's first adapter, and writes one report, by default scant-gpu-report.md. It ends within
# SECONDS, by default 560, and a few more for stopping. PYTHON names the Python that has PyTorch.
# The status is 1 if there is no adapter, a part failed or the self-test did not finish, and 2 for wrong arguments.
set -uo pipefail

pack=$(cd "$(dirname "$0")" && pwd)
scant=$pack/scant
report=${1:-scant-gpu-report.md}
seconds=${2:-560}
python=${PYTHON:-python3}
if [ $# -gt 2 ] || [[ $report == -* ]] || ! [[ $seconds =~ ^[1-9][0-9]*$ ]]; then
    echo "usage: run.sh [REPORT [SECONDS]]" >&2
    exit 2
fi
: >"$report" || exit 2

scratch=$(mktemp -d) || exit 1
trap 'rm -rf "$scratch"' EXIT
# An empty cache, so that no earlier tuning shows in the times; and nothing is left behind by a part that is stopped.
export SCANT_CACHE=$scratch/cache TMPDIR=$scratch PYTHONUNBUFFERED=1 PYTHONDONTWRITEBYTECODE=1

# The report grows as the parts run, so it is of use even if the machine is taken away.
say() { printf '%s\n' "$@" | tee -a "$report"; }

# Runs a command until this percentage of the time has passed. A part that ends early leaves its time to the next.
within() {
    local left=$((seconds * $1 / 100 - SECONDS))
    shift
    timeout --kill-after=2 $((left > 1 ? left : 1)) "$@" </dev/null
}

# A field of the first device that `scant devices --json` lists, which is the best adapter if there is one.
first() { grep -oE "\"$1\": *(\"[^\"]*\"|[a-z0-9]+)" <<<"$devices" | head -n 1 | sed -E 's/^[^:]*: *//; s/"//g'; }
list_devices() { devices=$(timeout --kill-after=2 10 env "$@" "$scant" devices --json 2>"$scratch/errors"); }
has_adapter() { [ -n "$(first backend)" ] && [ "$(first backend)" != native ]; }

# Tries the machine's own libraries, then with those of the pack, then also with a driver's manifest in the place where
# some containers mount it. The first way to give a GPU is taken, or else the first to give any adapter.
find_adapter() {
    local libraries=LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$pack/lib mounted=/usr/local/nvidia/share
    local manifests=(VK_DRIVER_FILES=$mounted/vulkan/icd.d/nvidia_icd.json
        __EGL_VENDOR_LIBRARY_FILENAMES=$mounted/glvnd/egl_vendor.d/10_nvidia.json)
    local ways=("$libraries" "${manifests[@]}") count best=
    for count in 0 1 3; do
        [ $count != 3 ] || [ -e "${manifests[0]#*=}" ] || continue
        list_devices "${ways[@]:0:count}"
        has_adapter || continue
        [ -n "$best" ] && [ "$(first software)" = true ] || best=$count
        [ "$(first software)" = true ] || break
    done
    settings=("${ways[@]:0:${best:-0}}")
    [ ${#settings[@]} = 0 ] || export "${settings[@]}"
    list_devices
}

outcomes=()
status=0

# Usage: part PERCENTAGE TITLE COMMAND...
part() {
    local deadline=$1 title=$2 start=$SECONDS outcome
    shift 2
    say "" "## $title" "" '```'
    within "$deadline" "$@" 2>&1 | tee -a "$report"
    case ${PIPESTATUS[0]} in
    0) outcome=finished ;;
    124) outcome="ran out of time, so it is incomplete" ;;
    137) outcome="was killed, for lack of time or of memory, so it is incomplete" ;;
    *) outcome="**FAILED**" status=1 ;;
    esac
    say '```' "" "This part $outcome."
    outcomes+=("| $title | $outcome | $((SECONDS - start)) |")
}

find_adapter
say "# scant on this machine's adapter" "" "- Version: $("$scant" --version 2>&1)" "- System: $(uname -srm), $(nproc) threads"
if command -v nvidia-smi >/dev/null; then
    say "- nvidia-smi: $(within 7 nvidia-smi --query-gpu=name,driver_version,memory.total --format=csv,noheader 2>&1)"
fi
if ! has_adapter; then
    say "" "**scant finds no adapter, so nothing was checked or timed.** It tried the machine's Vulkan loader and the"
    say "pack's. The GPU's Vulkan driver may be missing; in a container, set NVIDIA_DRIVER_CAPABILITIES=all."
    say "" '```' "$(cat "$scratch/errors")" "$devices" '```'
    exit 1
fi
say "- Adapter: $(first name) ($(first backend), $(first kind))" "- Driver: $(first driver)"
say "- Vulkan loader: $([ ${#settings[@]} = 0 ] && echo "the machine's own" || echo "the pack's, with ${settings[*]%%=*} set")"
if [ "$(first software)" = true ]; then
    verdict="**This is a software driver, which runs on the processor. No figure in this report is a GPU's.**"
else
    verdict="This adapter is a GPU."
fi
say "" "$verdict"

part 22 "Self-test" "$scant" selftest --device 0 --report -
# Times may be incomplete, but a self-test that did not finish has not passed.
[[ ${outcomes[0]} == *"| finished |"* ]] || status=1

if complaint=$(within 28 "$python" -c 'import torch, numpy' 2>&1); then
    compare=("$python" "$pack/peers/compare.py" "$scant" --adapter-only --only)
    part 36 "Products beside PyTorch" "${compare[@]}" matmul
    part 60 "Training steps beside PyTorch" "${compare[@]}" step/ssdkl step/cpc
    part 72 "Other kernels beside PyTorch" "${compare[@]}" conv2d gru bilinear cholesky solve
else
    cause=$(tail -n 1 <<<"$complaint")
    say "" "**PyTorch is not available, so scant is timed alone.** PYTHON can name another Python than \`$python\`."
    say "The cause: ${cause:-importing it took too long}"
    outcomes+=("| Benchmarks beside PyTorch | left out, as PyTorch is not available | |")
    part 72 "Benchmarks" "$scant" bench --device 0
fi

part 90 "Tiles" "$scant" bench --tiles --device 0 --quiet
digits=("$pack/data/digits-images.idx.gz" --labels "$pack/data/digits-labels.idx" --keep-labels 100)
part 94 "Training on digits" "$scant" train "${digits[@]}" --method cpc --steps 300 --device 0 -o "$scratch/digits"
part 97 "Training on a table" "$scant" train "$pack/data/diabetes.csv" --target progression --keep-labels 100 \
    --device 0 -o "$scratch/table"
if [ "$(first f16_fragment)" != null ]; then
    part 100 "Self-test in half precision" "$scant" selftest --precision f16 --device 0
fi

say "" "## Summary" "" "$(first name), $(first driver). $verdict" "" "| Part | Outcome | Seconds |" "|---|---|---|"
say "${outcomes[@]}" "" "In all, $SECONDS seconds."
echo "Wrote $report"
exit $status
