#!/usr/bin/env python3
"""Measure a scant binary on generated tables that are skewed, long, wide, or have two targets. Needs scikit-learn.

benches/hard_tables.py target/release/scant skewed|long|wide|two_targets [flags for `scant train`]
"""

import io
import json
from statistics import geometric_mean, mean

import numpy as np
import pandas as pd
from sklearn import datasets, ensemble

from runs import Bench, main


def friedman(rows: int, columns: int, seed: int) -> pd.DataFrame:
    """Friedman's first function, with noise of size 1. Only the first five columns matter."""
    inputs, target = datasets.make_friedman1(rows, columns, noise=1, random_state=seed)
    return pd.DataFrame(inputs.round(4)).add_prefix("x").assign(y=target.round(4))


def fit(bench: Bench, train: pd.DataFrame, test: pd.DataFrame, flags: str) -> tuple[dict[str, float], pd.DataFrame]:
    """The time and memory of training, and the predictions for `test`."""
    train.to_csv(bench.scratch / "train.csv", index=False)
    test.to_csv(bench.scratch / "test.csv", index=False)
    _, seconds, memory = bench.call(
        "train", bench.scratch / "train.csv", "-o", bench.scratch / "run", "--overwrite", *flags.split(), *bench.flags
    )
    output, _, _ = bench.call("predict", bench.scratch / "run", bench.scratch / "test.csv")
    return {"seconds": seconds, "MiB": memory}, pd.read_csv(io.StringIO(output))


def rmse(predictions: pd.Series, truths: pd.Series) -> float:
    return float(np.sqrt(np.mean((np.asarray(predictions) - np.asarray(truths)) ** 2)))


def skewed(bench: Bench) -> None:
    """80 labels of a log-normal target."""

    def table(rows: int, seed: int) -> pd.DataFrame:
        a, b, c, noise = np.random.default_rng(seed).normal(size=(4, rows))
        return pd.DataFrame({"a": a, "b": b, "c": c, "y": np.exp(1 + 1.2 * a + 0.8 * b + noise / 4)}).round(4)

    for scale in ("linear", "auto"):
        scores = []
        for seed in range(10):
            test = table(1000, 100 + seed)
            got = fit(bench, table(80, seed), test, f"--target y --scale {scale}")[1]
            inside, fifths = test.y.between(got.lower, got.upper), pd.qcut(got.prediction.rank(), 5, labels=False)
            scores.append(
                {
                    "rmse": rmse(got.prediction, test.y),
                    "negative lower ends": (got.lower < 0).mean(),
                    "lowest fifth held": inside[fifths == 0].mean(),
                    "highest fifth held": inside[fifths == 4].mean(),
                }
            )
        print(scale, json.dumps(pd.DataFrame(scores).mean().round(3).to_dict()), flush=True)


def long(bench: Bench) -> None:
    test = friedman(5000, 20, 1)
    for rows in (10_000, 100_000):
        train = friedman(rows, 20, 0)
        cost, got = fit(bench, train, test, "--target y")
        forest = ensemble.RandomForestRegressor(n_jobs=-1, random_state=0).fit(train.drop(columns="y"), train.y)
        print(
            f"{rows:7} labels  {cost['seconds']:.0f} s  {cost['MiB']:.0f} MiB  rmse {rmse(got.prediction, test.y):.3f}"
            f"  forest {rmse(forest.predict(test.drop(columns='y')), test.y):.3f}"
            f"  coverage {test.y.between(got.lower, got.upper).mean():.3f}",
            flush=True,
        )


def wide(bench: Bench) -> None:
    """100 labels and 2,000 unlabeled rows."""
    tables = {f"{columns} columns": friedman(2600, columns, 0) for columns in (200, 2000)}
    levels = np.random.default_rng(0).integers(1000, size=2600)
    tables["a category of 1,000 levels"] = friedman(2600, 10, 0).assign(kind=[f"k{level}" for level in levels])
    for name, table in tables.items():
        train, test = table[:2100], table[2100:].reset_index(drop=True)
        cost, got = fit(bench, train.assign(y=train.y[:100]), test, "--target y")
        inputs = pd.get_dummies(table.drop(columns="y"))
        forest = ensemble.RandomForestRegressor(n_jobs=-1, random_state=0).fit(inputs[:100], train.y[:100])
        print(
            f"{name:27} {cost['seconds']:.1f} s  {cost['MiB']:.0f} MiB  rmse {rmse(got.prediction, test.y):.2f}"
            f"  forest {rmse(forest.predict(inputs[2100:]), test.y):.2f}",
            flush=True,
        )


def two_targets(bench: Bench) -> None:
    """25 labels of y, beside 200 of a second target: one that is related to it, or one that is not."""
    for name, share in ("related", 1.0), ("unrelated", 0.0):
        ratios, coverages = [], []
        for seed in range(10):
            table = friedman(1200, 10, seed)
            noise = np.random.default_rng(seed).normal(size=len(table))
            table = table.assign(other=-share * table.y + 6 * table.x5 + noise).round(4)
            train, test = table[:200].assign(y=table.y[:25]), table[200:].reset_index(drop=True)
            alone = fit(bench, train, test, "--target y --ignore other")[1]
            both = fit(bench, train, test, "--target y,other")[1]
            ratios.append(rmse(both.y_prediction, test.y) / rmse(alone.prediction, test.y))
            coverages.append(test.y.between(both.y_lower, both.y_upper).mean())
        print(f"{name:9}  rmse over that of y alone {geometric_mean(ratios):.3f}  coverage {mean(coverages):.3f}")


if __name__ == "__main__":
    main(__doc__, [skewed, long, wide, two_targets], folder=".")
