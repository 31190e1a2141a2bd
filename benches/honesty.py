#!/usr/bin/env python3
"""Measure whether a scant binary knows what it does not know: its folds, its cautions and its audit of labels.

    benches/honesty.py target/release/scant MEASURE --folder FOLDER

FOLDER holds tables/concrete.csv; flowers/ and cifar10/, each with train/ and test/; and suite/KIND/NAME.csv.gz, tasks
of numbers, classes and texts with a column `target`. Needs pandas.
"""

import json
import random
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
import pandas as pd

from runs import Bench, main

SEEDS = range(5)
RESNET = "--pretrained timm/resnet18.a1_in1k"


def saved(bench: Bench, name: str, table: pd.DataFrame) -> str:
    table.to_csv(bench.scratch / name, index=False)
    return str(bench.scratch / name)


def ask(bench: Bench, command: str, *arguments: object) -> Any:
    """What a command prints about the last run."""
    return json.loads(bench.call(command, bench.scratch / "run", *arguments, "--json")[0])


def share_of_cautions(bench: Bench, data: object) -> float:
    return mean(bool(row["caution"]) for row in ask(bench, "predict", data, "--cautions"))


def split(path: Path, target: str, labels: int, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Training rows, of which only the first have their label, and test rows."""
    table = pd.read_csv(path).sample(frac=1, random_state=seed)
    held = min(1000, len(table) // 3)
    train = table[held:]
    return train.assign(**{target: train[target].where(np.arange(len(train)) < labels)}), table[:held]


def replicates(bench: Bench) -> None:
    """Thirty samples, each measured three times with little noise."""

    def samples(name: str, count: int, seed: int) -> str:
        draws = np.random.default_rng(seed)
        x = draws.uniform(size=(count, 4)).round(2)
        y = 10 * x[:, 0] + 5 * x[:, 1] + draws.normal(0, 3, count)
        table = pd.DataFrame(x.repeat(3, axis=0), columns=list("abcd"))
        return saved(bench, name, table.assign(y=y.repeat(3) + draws.normal(0, 0.2, 3 * count)))

    for seed in SEEDS:
        bench.score([samples("old.csv", 30, seed), "--target", "y"], [samples("new.csv", 300, 99)], "", [seed])


def concrete(bench: Bench) -> None:
    """Coverage with the most important input blank, and the audit of five labels that are ten times too large."""
    coverages, found = [], []
    for seed in SEEDS:
        train, test = split(bench.folder / "tables/concrete.csv", "strength", 100, seed)
        bench.train([saved(bench, "train.csv", train)], "--target strength")
        coverages.append(ask(bench, "eval", saved(bench, "test.csv", test.assign(cement=None)))["coverage"])
        slipped = train.assign(strength=train.strength * np.where(np.arange(len(train)) < 5, 10, 1))
        bench.train([saved(bench, "train.csv", slipped)], "--target strength")
        found.append(sum(int(row["id"]) <= 5 for row in ask(bench, "audit", "-n", 5)))
    print(f"coverage without cement {mean(coverages):.3f}; the audit's first five hold {mean(found)} of five")


def flowers(bench: Bench) -> None:
    """The audit of 200 labels of which 20 are flipped, and the cautions for flowers and for other pictures."""
    root = bench.folder / "flowers/train"
    files = sorted(path.relative_to(root) for path in root.glob("*/*.jpg"))
    classes = sorted({path.parent.name for path in files})
    rows = []
    for seed in SEEDS:
        draws = random.Random(seed)
        labels = {str(path): path.parent.name for path in draws.sample(files, 200)}
        flipped = list(labels)[:20]
        labels |= {name: draws.choice([other for other in classes if other != labels[name]]) for name in flipped}
        table = pd.DataFrame(labels.items(), columns=["file", "label"])
        bench.train([str(root), "--labels", saved(bench, "labels.csv", table)], f"{RESNET} --seed {seed}")
        found = sum(row["id"] in flipped for row in ask(bench, "audit", "-n", 20))
        cautions = [share_of_cautions(bench, bench.folder / name / "test") for name in ("flowers", "cifar10")]
        rows.append([found, *cautions])
    print(pd.DataFrame(rows, columns=["flipped found", "cautions: flowers", "cifar10"]).agg(["mean", "min", "max"]))


def suite(bench: Bench) -> None:
    """The cautions for each task's own test examples, and for news given to the model of banking questions."""
    shares = []
    for path in sorted(bench.folder.glob("suite/*/*.csv.gz")):
        kind, name = path.parent.name, path.name.split(".")[0]
        train, test = split(path, "target", 385 if name == "banking" else 100, 0)
        flags = "--task regression --method gp" if kind == "numbers" else "--task classification"
        flags += " --text text" if kind == "texts" else ""
        bench.train([saved(bench, "train.csv", train)], f"--target target {flags}")
        shares.append(share_of_cautions(bench, saved(bench, "test.csv", test)))
        if name == "banking":
            print(f"news by the banking model {share_of_cautions(bench, path.with_name('news.csv.gz')):.3f}")
    print(f"ordinary examples: mean {mean(shares):.3f}, most {max(shares):.3f}")


def shuffled(bench: Bench) -> None:
    """Forty reports on tables whose labels are shuffled, and how many of them promise anything."""
    paths = sorted([*bench.folder.glob("suite/numbers/*.csv.gz"), *bench.folder.glob("suite/classes/*.csv.gz")])
    promising = 0
    for seed in range(40):
        path = paths[seed % len(paths)]
        table = pd.read_csv(path).sample(200, random_state=seed)
        labels = np.random.default_rng(seed).permutation(table.target.to_numpy())
        table = table.assign(target=pd.Series(labels, table.index).where(np.arange(200) < 100))
        task = "regression" if path.parent.name == "numbers" else "classification"
        bench.train([saved(bench, "train.csv", table)], f"--target target --task {task}")
        ask(bench, "report")
        page = (bench.scratch / "run/report.html").read_text()
        promising += any(
            promise in page for promise in ("More labels should help", "Use it with", "did clearly better")
        )
    print(f"{promising} of 40 reports promise something")


if __name__ == "__main__":
    main(__doc__, [replicates, concrete, flowers, suite, shuffled])
