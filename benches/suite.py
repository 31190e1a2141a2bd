#!/usr/bin/env python3
"""Score a scant binary on many small real tasks, each against the best of the usual baselines.

    benches/suite.py BINARY FOLDER numbers|classes|texts [--only NAME] [--seeds 3] [--dev] [--mistyped 5]
                     [--label-count 100] [`train` flags]

A task is a file FOLDER/KIND/NAME.csv.gz with a column `target` (and `text`). It gets 100 labels, or five
for each class if that is more, and up to 2,000 unlabeled and 1,000 test rows. The best baseline is chosen
for each task afterwards, by its test error, which no user could do. `ratio` is our RMSE or error rate over
that baseline's (both error rates get 0.01 added, to steady small ones). `honesty` is the coverage of the 90%
intervals, or the calibration error. `--dev` draws other splits: choose recipes on those.
`--mistyped N` multiplies or divides N numbers by ten, and `ratio` is then our RMSE over ours on the clean labels.
With another `--label-count`, tasks that have too few rows are left out.
Needs pandas and scikit-learn.
"""

import argparse
import json
import subprocess
import tempfile
import time
import warnings
from pathlib import Path
from statistics import geometric_mean, mean
from typing import Any

import numpy as np
import pandas as pd
from sklearn import ensemble, linear_model, svm
from sklearn.feature_extraction.text import TfidfVectorizer


def rows_to_test(table: pd.DataFrame) -> int:
    return min(1000, len(table) // 3)


def split(table: pd.DataFrame, kind: str, seed: int, labels: int = 100) -> tuple[pd.DataFrame, pd.DataFrame, int]:
    """The training rows, labeled ones first; the test rows; and the number of labels."""
    table = table.sample(frac=1, random_state=seed)
    held = rows_to_test(table)
    test, train = table[:held], table[held:]
    if kind == "numbers":
        return train[: labels + 2000], test, labels
    labels = max(labels, 5 * table.target.nunique())
    scarce = train.groupby("target").cumcount() < 2  # two of each class; the rest as they come
    return pd.concat([train[scarce], train[~scarce]])[: labels + 2000], test, labels


def mistyped(train: pd.DataFrame, labels: int, count: int, seed: int) -> pd.DataFrame:
    """The same rows, with the decimal point of some labels moved by one place."""
    random, factors = np.random.default_rng(seed), np.ones(len(train))
    factors[random.choice(labels, count, replace=False)] = random.choice([0.1, 10], count)
    return train.assign(target=train.target * factors)


def baselines(kind: str, train: pd.DataFrame, test: pd.DataFrame, labels: int) -> dict[str, float]:
    """The test error of each usual baseline."""
    models: dict[str, tuple[Any, Any, Any]] = {}
    if kind == "texts":
        for name, grams in ("words", (1, 1)), ("characters", (2, 5)):
            analyzer = "word" if name == "words" else "char_wb"
            terms = TfidfVectorizer(analyzer=analyzer, ngram_range=grams, sublinear_tf=True, min_df=2).fit(train.text)
            model = svm.LinearSVC(class_weight="balanced", random_state=0)
            models[name] = model, terms.transform(train.text[:labels]), terms.transform(test.text)
    else:
        x = pd.get_dummies(pd.concat([train, test]).drop(columns="target")).astype(float)
        x = x.fillna(x.median())
        x = ((x - x.mean()) / x.std().replace(0, 1)).to_numpy()
        if kind == "numbers":
            usual = {
                "forest": ensemble.RandomForestRegressor(random_state=0),
                "extra trees": ensemble.ExtraTreesRegressor(random_state=0),
                "boosting": ensemble.GradientBoostingRegressor(random_state=0),
                "linear": linear_model.RidgeCV(np.logspace(-3, 3, 13)),
            }
        else:
            usual = {
                "forest": ensemble.RandomForestClassifier(random_state=0),
                "extra trees": ensemble.ExtraTreesClassifier(random_state=0),
                "svm": svm.SVC(C=10),
                "linear": linear_model.LogisticRegression(max_iter=500),
            }
        models = {name: (model, x[:labels], x[len(train) :]) for name, model in usual.items()}
    errors, truth = {}, test.target.to_numpy()
    for name, (model, known, new) in models.items():
        guess = model.fit(known, train.target[:labels].to_numpy()).predict(new)
        errors[name] = float(np.sqrt(np.mean((guess - truth) ** 2)) if kind == "numbers" else np.mean(guess != truth))
    return errors


def ours(command: list[str], kind: str, train: pd.DataFrame, test: pd.DataFrame, labels: int) -> list[float]:
    """Our test error, honesty and training time in seconds."""
    binary, *flags = command
    flags += ["--task", "regression" if kind == "numbers" else "classification"]
    flags += ["--text", "text"] if kind == "texts" else []
    with tempfile.TemporaryDirectory() as folder:
        known, new, run = (f"{folder}/{name}" for name in ("train.csv", "test.csv", "run"))
        train.assign(target=train.target.where(np.arange(len(train)) < labels)).to_csv(known, index=False)
        test.to_csv(new, index=False)
        start = time.perf_counter()
        done = subprocess.run(
            [binary, "train", known, "--target", "target", "-o", run, *flags], capture_output=True, check=False
        )
        seconds = time.perf_counter() - start
        if done.returncode:
            raise SystemExit(done.stderr.decode())
        got = json.loads(subprocess.check_output([binary, "eval", run, new, "--json", "-q"], stderr=subprocess.DEVNULL))
    return [got["rmse"], got["coverage"], seconds] if kind == "numbers" else [1 - got["accuracy"], got["ece"], seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("binary")
    parser.add_argument("folder", type=Path)
    parser.add_argument("kind", choices=["numbers", "classes", "texts"])
    parser.add_argument("--only")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--dev", action="store_true")
    parser.add_argument("--mistyped", type=int, default=0)
    parser.add_argument("--label-count", type=int, default=100)
    args, flags = parser.parse_known_args()
    warnings.simplefilter("ignore")
    is_number = args.kind == "numbers"
    ratios, honesties, times = [], [], []
    for path in sorted((args.folder / args.kind).glob(f"{args.only or '*'}.csv.gz")):
        table = pd.read_csv(path, dtype=None if is_number else {"target": str})
        if args.label_count > len(table) - rows_to_test(table):
            continue
        splits = [split(table, args.kind, seed + 1000 * args.dev, args.label_count) for seed in range(args.seeds)]
        if args.mistyped:
            usual = pd.DataFrame([{"clean": ours([args.binary, *flags], args.kind, *s)[0]} for s in splits]).mean()
            splits = [(mistyped(s[0], s[2], args.mistyped, seed), s[1], s[2]) for seed, s in enumerate(splits)]
        else:
            usual = pd.DataFrame([baselines(args.kind, *s) for s in splits]).mean()
        error, honesty, seconds = np.mean([ours([args.binary, *flags], args.kind, *s) for s in splits], axis=0)
        steady = 0 if is_number else 0.01
        ratios.append((error + steady) / (usual.min() + steady))
        honesties.append(honesty)
        times.append(seconds)
        print(
            f"{path.name.split('.')[0]:18} error {error:<9.4g} {usual.idxmin():>11} {usual.min():<9.4g}"
            f" ratio {ratios[-1]:.3f}  honesty {honesty:.3f}  {seconds:.1f} s",
            flush=True,
        )
    print(
        f"ratio {geometric_mean(ratios):.3f} worst {max(ratios):.3f} wins {sum(r < 1 for r in ratios)}/{len(ratios)}"
        f" honesty {mean(honesties):.3f} seconds {geometric_mean(times):.2f}"
    )


if __name__ == "__main__":
    main()
