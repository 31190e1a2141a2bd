#!/usr/bin/env python3
"""Measure how near `scant suggest --maximize` and `--minimize` get to the best row of real tables.

    benches/optimise.py BINARY FOLDER [--only NAME] [--rules scant,bound,random] [--starts 20] [--dev]

A table is a file FOLDER/numbers/NAME.csv.gz with a column `target`. Each start measures 20 random rows, and then four
rounds of five. The gap is what is left to the best row, over the target's standard deviation. The rule `bound` trains a
model in each round, and takes the highest `upper` or the lowest `lower` of `scant predict`. Needs pandas.
"""

import argparse
import io
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from os import cpu_count
from pathlib import Path

import numpy as np
import pandas as pd

FIRST, ROUNDS, BATCH = 20, 4, 5


def picks(binary: str, rule: str, table: pd.DataFrame, measured: list[int], sign: int) -> list[int]:
    """The next rows to measure. The program sees no other label."""
    with tempfile.TemporaryDirectory() as folder:

        def scant(*arguments: str) -> str:
            command = [binary, *arguments, "--threads", "1"]
            return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout

        table.assign(target=table.target.where(table.index.isin(measured))).to_csv(f"{folder}/t.csv", index=False)
        if rule == "scant":
            output = scant("suggest", "t.csv", "--maximize" if sign > 0 else "--minimize", "target", "-n", str(BATCH))
            return list(pd.read_csv(io.StringIO(output)).id - 1)
        scant("train", "t.csv", "--target", "target", "--task", "regression", "-o", "run")
        predicted = pd.read_csv(io.StringIO(scant("predict", "run", "t.csv"))).drop(measured)
        return list((sign * predicted["upper" if sign > 0 else "lower"]).nlargest(BATCH).index)


def gap(binary: str, rule: str, table: pd.DataFrame, sign: int, seed: int) -> float:
    order = np.random.default_rng(seed).permutation(len(table)).tolist()
    gains, measured = sign * table.target, order[: FIRST + ROUNDS * BATCH if rule == "random" else FIRST]
    while len(measured) < FIRST + ROUNDS * BATCH and gains[measured].max() < gains.max():
        measured += picks(binary, rule, table, measured, sign)
    return float((gains.max() - gains[measured].max()) / gains.std())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("binary", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="*")
    parser.add_argument("--rules", type=lambda text: text.split(","), default=["scant", "bound", "random"])
    parser.add_argument("--starts", type=int, default=20)
    parser.add_argument("--dev", action="store_true")
    args = parser.parse_args()
    seeds, means = [seed + 1000 * args.dev for seed in range(args.starts)], []
    for path in sorted((args.folder / "numbers").glob(f"{args.only}.csv.gz")):
        table = pd.read_csv(path).dropna(subset="target").reset_index(drop=True)
        for direction, sign in ("highest", 1), ("lowest", -1):
            with ThreadPoolExecutor(cpu_count()) as threads:
                each = {rule: threads.map(partial(gap, args.binary, rule, table, sign), seeds) for rule in args.rules}
                gaps = pd.DataFrame({rule: list(own) for rule, own in each.items()})
            means.append(gaps.mean())
            figures = (f"{rule} {gaps[rule].mean():.3f} (found {(gaps[rule] == 0).sum():2})" for rule in gaps)
            print(f"{path.name.split('.')[0]:18} {direction:8}", "  ".join(figures), flush=True)
    print("mean gap", pd.DataFrame(means).mean().round(3).to_dict())


if __name__ == "__main__":
    main()
