#!/usr/bin/env python3
"""Measure what sharing a step costs, with a scant binary that has the feature mpi, and Open MPI's mpirun.

    benches/clusters.py target/release/scant MEASURE [flags for `scant train`]

Both measures read Fashion-MNIST's test images, by default where Debian's dataset-fashion-mnist puts them. Two ranks on
one machine's cores say nothing about speed-up.
"""

import json
import subprocess
from typing import Any

import numpy as np

from images import FASHION, arrays, fashion, write_idx
from runs import Bench, main

MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", "2"]
# Assumed, not measured: a GPU's sustained FLOP/s, and the bytes per second that each rank gets through the host.
ASSUMED = [(8, 5e12, 5e9), (8, 20e12, 5e9), (64, 5e12, 1.5e9), (64, 20e12, 1.5e9)]


def traffic(bench: Bench, data: list[str], flags: str) -> Any:
    run = ["-o", str(bench.scratch / "run"), "--json", "--quiet"]
    command = [*MPIRUN, bench.binary, "train", *data, *flags.split(), *bench.flags, *run]
    return json.loads(subprocess.check_output(command))["traffic"]


def share(bench: Bench) -> None:
    """The share of a small cpc step that communication takes."""
    flags = "--method cpc --as-published --pool grid --keep-labels 100 --batch 64 --steps 100"
    found = traffic(bench, fashion(bench, "t10k"), flags)
    step, communication = (1000 * found[key] / found["steps"] for key in ("seconds", "communication_seconds"))
    print(f"{found['bytes_per_step']} bytes take {communication:.1f} of {step:.1f} ms: {communication / step:.1%}")


def paper(bench: Bench) -> None:
    """The bytes and FLOPs of the paper's step, from two images on each rank, and the efficiency that they suggest."""
    flags = "--method cpc --as-published --encoder paper --image-size 256 --keep-labels 2 --batch 4 --steps 2"
    colour = np.stack([arrays(bench, "t10k")[0][:4]] * 3, 3)
    labels = write_idx(bench, "labels", np.array([0, 1, 0, 1], np.uint8))
    found = traffic(bench, [write_idx(bench, "images", colour), "--labels", labels], flags)
    size, flops = found["bytes_per_step"], 8 * found["flops_per_step"]
    print(f"{size / 1e6:.0f} MB, and {flops / 1e12:.2f} TFLOP for 16 images")
    print(f"here communication takes {found['communication_seconds'] / found['seconds']:.1%} of a step")
    for ranks, speed, bandwidth in ASSUMED:
        # A ring sends each byte nearly twice.
        compute, exchange = flops / speed, 2 * (ranks - 1) / ranks * size / bandwidth
        efficiency = compute / (compute + exchange)
        print(f"| {ranks} | {speed / 1e12:.0f} | {bandwidth / 1e9:g} | {compute + exchange:.2f} s | {efficiency:.0%} |")


if __name__ == "__main__":
    main(__doc__, [share, paper], FASHION)
