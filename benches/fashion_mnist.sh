#!/usr/bin/env bash
# cpc beside the same network without unlabeled images, on Fashion-MNIST with 100 labels.
#
#     benches/fashion_mnist.sh target/release/scant [FOLDER]
#
# FOLDER holds the four IDX files; the default is where Debian's dataset-fashion-mnist puts them. Needs GNU time.
set -euo pipefail
scant=$1
data=${2:-/usr/share/datasets/fashion-mnist}
runs=$(mktemp -d)
trap 'rm -rf "$runs"' EXIT

for seed in 0 1; do
    for method in cpc supervised; do
        run=$runs/$method-$seed
        command time -o "$run.time" -f '%e s, %M KiB' "$scant" train "$data/train-images-idx3-ubyte.gz" \
            --labels "$data/train-labels-idx1-ubyte.gz" -o "$run" --method "$method" --seed "$seed" \
            --keep-labels 100 --grid 3 --pool mean --augment none --steps 1500 --quiet >/dev/null
        scores=$("$scant" eval "$run" "$data/t10k-images-idx3-ubyte.gz" \
            --labels "$data/t10k-labels-idx1-ubyte.gz" --quiet)
        printf '%-10s seed %s  accuracy %s  %s\n' "$method" "$seed" \
            "$(awk '$1 == "accuracy" { print $2 }' <<<"$scores")" "$(cat "$run.time")"
    done
done
