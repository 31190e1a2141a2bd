#!/usr/bin/env python3
"""Measure the report's forecast: from a run on half of a task's labels, the test score of a run on them all.

    benches/forecast.py BINARY FOLDER numbers|classes [--seeds 5] [--dev]

The tasks and their splits are those of suite.py, so this is from 50 labels to 100. A miss is the distance from the truth:
over the truth for an RMSE, and as it is for an accuracy. "No change" forecasts the held-out score of the smaller run.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from suite import split


def trial(binary: str, kind: str, train: pd.DataFrame, test: pd.DataFrame, labels: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:

        def scant(line: str) -> Any:
            done = subprocess.run([binary, *line.split(), "--json"], cwd=folder, capture_output=True, check=True)
            return json.loads(done.stdout)

        def fit(count: int) -> Any:
            train.assign(target=train.target.where(np.arange(len(train)) < count)).to_csv(
                f"{folder}/{count}.csv", index=False
            )
            task = "regression" if kind == "numbers" else "classification"
            return scant(f"train {count}.csv --target target --task {task} -o {count}")

        half = labels // 2
        now = fit(half)["held_out"]["score"]
        forecast = next(point for point in scant(f"report {half}")["forecast"] if point["labels"] == 2 * half)
        fit(2 * half)
        test.to_csv(f"{folder}/test.csv", index=False)
        truth = scant(f"eval {2 * half} test.csv")["rmse" if kind == "numbers" else "accuracy"]
    unit = truth if kind == "numbers" else 1
    return {
        "forecast's miss": abs(forecast["score"] - truth) / unit,
        "no change's miss": abs(now - truth) / unit,
        "closer": abs(forecast["score"] - truth) < abs(now - truth),
        "held": forecast["lower"] <= truth <= forecast["upper"],
        "width": (forecast["upper"] - forecast["lower"]) / unit,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("binary", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("folder", type=Path)
    parser.add_argument("kind", choices=["numbers", "classes"])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--dev", action="store_true")
    args = parser.parse_args()
    means = []
    for path in sorted((args.folder / args.kind).glob("*.csv.gz")):
        table = pd.read_csv(path, dtype=None if args.kind == "numbers" else {"target": str})
        splits = (split(table, args.kind, seed + 1000 * args.dev) for seed in range(args.seeds))
        means.append(pd.DataFrame([trial(args.binary, args.kind, *each) for each in splits]).mean())
        print(f"{path.name.split('.')[0]:18}", means[-1].round(3).to_dict(), flush=True)
    print("mean", pd.DataFrame(means).mean().round(3).to_dict())


if __name__ == "__main__":
    main()
