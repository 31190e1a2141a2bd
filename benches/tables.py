#!/usr/bin/env python3
"""Measure a scant binary on tables, beside scikit-learn's random forest. Needs scikit-learn.

    benches/tables.py target/release/scant FOLDER regression|classes|groups|suggest|stream [--dev] [flags for `scant train`]

FOLDER holds the tables that docs/results.md lists. Each seed first sets its test rows aside. With --dev they stay
untouched, and other rows take their place: choose recipes there.
"""

import argparse
import csv
import json
import math
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, mean, median, stdev

Row = dict[str, str]
SEEDS = range(5)
QUIET = ["--json", "--quiet"]
UNLABELED, TEST = 2000, 1000
# Each table's target, and the columns that leak it.
REGRESSIONS = {
    "skillcraft": ("LeagueIndex", ["GameID"]),
    "parkinsons": ("total_UPDRS", ["subject#", "motor_UPDRS"]),
    "elevators": ("Goal", []),
    "winequality-white": ("quality", []),
    "concrete": ("strength", []),
    "abalone": ("rings", []),
}


@dataclass
class Split:
    target: str
    labeled: list[Row]
    unlabeled: list[Row]
    test: list[Row]


@dataclass
class Bench:
    binary: str
    tables: Path
    scratch: Path
    dev: bool
    flags: list[str]

    def read(self, name: str, leaks: list[str]) -> list[Row]:
        lines = (self.tables / f"{name}.csv").read_text().splitlines()
        rows = csv.DictReader(lines, delimiter=";" if ";" in lines[0] else ",")
        return [{column: cell for column, cell in row.items() if column not in leaks} for row in rows]

    def splits(self, rows: list[Row], target: str, labels: int, seeds: range = SEEDS) -> Iterator[Split]:
        for seed in seeds:
            rest = rows.copy()
            for _ in range(2 if self.dev else 1):
                random.Random(seed).shuffle(rest)
                held = min(TEST, len(rest) // 3)
                test, rest = rest[:held], rest[held:]
            yield Split(target, rest[:labels], rest[labels : labels + UNLABELED], test)

    def write(self, name: str, rows: list[Row]) -> str:
        with open(self.scratch / name, "w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        return str(self.scratch / name)

    def train(self, split: Split, *flags: str) -> bytes:
        table = self.write("train.csv", split.labeled + [row | {split.target: ""} for row in split.unlabeled])
        run = str(self.scratch / "run")
        train = [self.binary, "train", table, "--target", split.target, "-o", run, "--overwrite", *flags, *self.flags]
        return subprocess.check_output(train + QUIET)

    def scant(self, split: Split, *flags: str) -> dict[str, float]:
        """The scores on the test rows, the score that training held out, and the seconds that it took."""
        trained, run = json.loads(self.train(split, *flags)), str(self.scratch / "run")
        scores = json.loads(
            subprocess.check_output([self.binary, "eval", run, self.write("test.csv", split.test), *QUIET])
        )
        held_out = (trained["held_out"] or {}).get("score", float("nan"))
        return {**scores, "held_out": held_out, "seconds": trained["seconds"]}


def numbers(split: Split) -> tuple[list[list[float]], list[list[float]]]:
    """The forest's inputs for the labeled and the test rows: medians for missing cells, and one-hot categories."""
    rows = split.labeled + split.test
    columns: list[list[float]] = []
    for name in (name for name in rows[0] if name != split.target):
        try:
            usual = median(float(row[name]) for row in split.labeled if row[name] != "?")
            columns.append([usual if row[name] == "?" else float(row[name]) for row in rows])
        except ValueError:
            columns += [[float(row[name] == level) for row in rows] for level in sorted({row[name] for row in rows})]
    inputs = [list(row) for row in zip(*columns, strict=True)]
    return inputs[: len(split.labeled)], inputs[len(split.labeled) :]


def forest(split: Split, classes: bool) -> dict[str, float]:
    from sklearn import ensemble, metrics

    known, new = numbers(split)
    labels, truths = ([row[split.target] for row in rows] for rows in (split.labeled, split.test))
    if classes:
        model = ensemble.RandomForestClassifier(random_state=0).fit(known, labels)
        return {"accuracy": model.score(new, truths), "nll": metrics.log_loss(truths, model.predict_proba(new))}
    model = ensemble.RandomForestRegressor(random_state=0).fit(known, list(map(float, labels)))
    return {"rmse": metrics.root_mean_squared_error(list(map(float, truths)), model.predict(new))}


def means(scores: list[dict[str, float]], *keys: str) -> str:
    return "  ".join(f"{key} {mean(score[key] for score in scores):<8.4g}" for key in keys)


def regression(bench: Bench) -> None:
    ratios = []
    for name, (target, leaks) in REGRESSIONS.items():
        splits = list(bench.splits(bench.read(name, leaks), target, 100))
        ours = [bench.scant(split) for split in splits]
        ratios.append(mean(score["rmse"] for score in ours) / mean(forest(split, False)["rmse"] for split in splits))
        print(
            f"{name:18} {ratios[-1]:.3f} x forest ", means(ours, "rmse", "held_out", "coverage", "seconds"), flush=True
        )
    print(f"geometric mean {geometric_mean(ratios):.3f} x forest")


def classes(bench: Bench) -> None:
    from sklearn import datasets

    tables = {"abalone sex": (bench.read("abalone", []), "sex")}
    for name, data in (("breast cancer", datasets.load_breast_cancer()), ("wine", datasets.load_wine())):
        cells = ([*map(str, inputs), data.target_names[label]] for inputs, label in zip(data.data, data.target))
        tables[name] = ([dict(zip([*data.feature_names, "class"], row)) for row in cells], "class")
    for name, (rows, target) in tables.items():
        splits = list(bench.splits(rows, target, 50))
        ours, theirs = [bench.scant(split) for split in splits], [forest(split, True) for split in splits]
        print(f"{name:14}", means(ours, "accuracy", "nll", "held_out"), "forest:", means(theirs, "accuracy", "nll"))


def groups(bench: Bench) -> None:
    """A third of the Parkinsons patients are the test; the labels are 100 rows of the others."""
    rows, group = bench.read("parkinsons", ["motor_UPDRS"]), "subject#"
    splits = []
    for seed in SEEDS:
        rng, patients = random.Random(seed), sorted({row[group] for row in rows})
        for _ in range(2 if bench.dev else 1):
            rng.shuffle(patients)
            unseen, patients = patients[: len(patients) // 3], patients[len(patients) // 3 :]
        pool = rng.sample([row for row in rows if row[group] in patients], 100 + UNLABELED)
        splits.append(Split("total_UPDRS", pool[:100], pool[100:], [row for row in rows if row[group] in unseen]))
    for flag in ("--group", "--ignore"):
        print(f"{flag:9}", means([bench.scant(split, flag, group) for split in splits], "coverage", "rmse", "held_out"))


def suggest(bench: Bench) -> None:
    """30 random labels and 30 suggested ones, against the same 30 and 30 more random ones."""
    ratios = []
    for name, (target, leaks) in REGRESSIONS.items():
        own = []
        for split in bench.splits(bench.read(name, leaks), target, 30, range(16)):
            bench.train(split, "--method", "gp")
            command = [bench.binary, "suggest", "train.csv", "--model", "run", "-n", "30", *QUIET]
            picks = json.loads(subprocess.check_output(command, cwd=bench.scratch))
            errors = []
            for chosen in ([int(pick["id"]) - 31 for pick in picks], range(30)):
                more = [split.unlabeled[index] for index in chosen]
                rest = [row for index, row in enumerate(split.unlabeled) if index not in chosen]
                errors.append(bench.scant(Split(target, split.labeled + more, rest, split.test), "--method", "gp"))
            own.append(errors[0]["rmse"] / errors[1]["rmse"])
        print(f"{name:18} {geometric_mean(own):.3f} x random", flush=True)
        ratios += own
    error = stdev(map(math.log, ratios)) / math.sqrt(len(ratios))
    print(f"geometric mean {geometric_mean(ratios):.3f} ± {error:.3f} x random")


def stream(bench: Bench) -> None:
    split = next(bench.splits(bench.read("skillcraft", ["GameID"]), "LeagueIndex", 100))
    bench.scant(split)
    header, lines = (bench.scratch / "test.csv").read_text().split("\n", 1)
    for count in (100_000, 1_000_000):
        with open(bench.scratch / "long.csv", "w") as file:
            file.writelines([header + "\n"] + [lines] * (count // len(split.test)))
        command = [bench.binary, "predict", "run", "long.csv", "-o", "out.csv", "--quiet"]
        start = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(command, cwd=bench.scratch).pid, 0)
        if status != 0:
            raise SystemExit("predict failed")
        print(f"{count:9} rows  {time.perf_counter() - start:.1f} s  {usage.ru_maxrss / 1024:.0f} MiB", flush=True)


def main() -> None:
    measures = {measure.__name__: measure for measure in (regression, classes, groups, suggest, stream)}
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("binary", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--dev", action="store_true")
    args, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        measures[args.measure](Bench(str(args.binary.resolve()), args.folder, Path(scratch), args.dev, flags))


if __name__ == "__main__":
    main()
