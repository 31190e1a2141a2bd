#!/usr/bin/env python3
"""Measure a scant binary's estimates, explanations and exports.

    benches/answers.py BINARY estimate|explain|export SUITE [--only NAME] [--draws 40] [--keep FOLDER] [`train` flags]

SUITE holds numbers/NAME.csv.gz and classes/NAME.csv.gz, as for suite.py. Every model learns from 100 random labels.

estimate  How often the 90% intervals hold the table's true mean or shares, and their width over that of the labels
          alone. Then whether labels that `suggest` chose, and the first labels of a sorted table, are refused.
          `--keep` stores the runs, and uses those that are there.
explain   On Friedman's first function, the effects against the true Shapley values; and the time for 100 rows.
export    The largest difference between ONNX Runtime and `predict`, in standard deviations of the target or in
          probability. The rows are those of the table, and the same again with blanks and unseen categories.

Needs pandas, onnx and onnxruntime.
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, mean
from typing import Any

import numpy as np
import onnx
import onnxruntime
import pandas as pd
from numpy.typing import NDArray

LABELS = 100
TASKS = {"numbers": "regression", "classes": "classification"}


@dataclass
class Bench:
    args: argparse.Namespace
    flags: list[str]
    scratch: Path

    def call(self, *arguments: object) -> subprocess.CompletedProcess[str]:
        line = [self.args.binary, *map(str, arguments), "--quiet"]
        return subprocess.run(line, capture_output=True, text=True, check=False)

    def json(self, *arguments: object) -> Any:
        done = self.call(*arguments, "--json")
        if done.returncode:
            raise SystemExit(done.stderr)
        return json.loads(done.stdout)

    def tables(self) -> Iterator[tuple[str, str, pd.DataFrame]]:
        for kind in TASKS:
            for path in sorted((self.args.suite / kind).glob(f"{self.args.only or '*'}.csv.gz")):
                yield (
                    kind,
                    path.name.split(".")[0],
                    pd.read_csv(path, dtype={"target": str} if kind == "classes" else None),
                )

    def write(self, name: str, table: pd.DataFrame, labels: int = LABELS) -> Path:
        """Writes the table without the targets after its first `labels` rows."""
        path = self.scratch / f"{name}.csv"
        table.assign(target=table.target.where(np.arange(len(table)) < labels)).to_csv(path, index=False)
        return path

    def train(self, data: Path, kind: str, *more: object) -> Path | None:
        """The run, or None if `train` refuses the labels."""
        run = data.with_suffix("")
        if not (run / "model.safetensors").exists():
            done = self.call("train", data, "--target", "target", "--task", TASKS[kind], "-o", run, *more, *self.flags)
            if done.returncode == 2 and "every label is" in done.stderr:
                return None
            if done.returncode:
                raise SystemExit(done.stderr)
        return run

    def refuses(self, run: Path | None) -> bool:
        return run is None or "--random" in self.call("estimate", run).stderr


def refusals(bench: Bench, kind: str, name: str, table: pd.DataFrame) -> list[bool]:
    """Whether the labels that `suggest` chose are refused, and whether the first labels of the sorted table are."""
    pool, picks = bench.write(f"{name}-pool", table, 0), bench.scratch / f"{name}-picks.csv"
    chosen = pd.DataFrame(bench.json("suggest", pool, "--target", "target", "-n", LABELS))
    chosen.assign(label=table.target.to_numpy()[chosen.id.astype(int) - 1]).to_csv(picks, index=False)
    in_order = bench.write(f"{name}-sorted", table.sort_values("target", kind="stable"))
    return [bench.refuses(bench.train(pool, kind, "--labels", picks)), bench.refuses(bench.train(in_order, kind))]


def estimate(bench: Bench) -> None:
    results = []
    for kind, name, table in bench.tables():
        truths = {"mean": table.target.mean()} if kind == "numbers" else table.target.value_counts(normalize=True)
        rows, refused = [], 0
        for seed in range(bench.args.draws):
            run = bench.train(bench.write(f"{name}-{seed}", table.sample(frac=1, random_state=seed)), kind)
            done = bench.call("estimate", run, "--json")
            refused += done.returncode != 0
            rows += json.loads(done.stdout or "[]")
        got = pd.DataFrame(rows)
        holds = got.quantity.map(truths).between(got.lower, got.upper)
        width = geometric_mean((got.upper - got.lower) / (got.labels_alone_upper - got.labels_alone_lower))
        chosen, in_order = refusals(bench, kind, name, table)
        results.append((kind, holds.mean(), len(holds), width, refused, chosen, in_order))
        print(
            f"{name:18} hold {holds.mean():.3f}  width {width:.3f}  draws refused {refused}"
            f"  refuses chosen {chosen}, sorted {in_order}",
            flush=True,
        )
    each = pd.DataFrame(results, columns=["kind", "holds", "intervals", "width", "refused", "chosen", "in_order"])
    for kind, own in [*each.groupby("kind"), ("all", each)]:
        print(
            f"{kind:8} hold {own.holds.mean():.3f} by table, {np.average(own.holds, weights=own.intervals):.3f} by"
            f" interval, least {own.holds.min():.3f}; width {geometric_mean(own.width):.3f}, most {own.width.max():.3f};"
            f" {own.refused.sum()} draws refused; refuses {own.chosen.sum()} chosen and {own.in_order.sum()} sorted"
            f" of {len(own)}"
        )


def friedman(x: NDArray[np.float64]) -> Any:
    return 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4]


def true_shapley_values(x: NDArray[np.float64]) -> NDArray[np.float64]:
    """For inputs that are uniform from 0 to 1. Only the first two interact, and they share their joint effect."""
    grid = (np.arange(1000) + 0.5) / 1000
    first, second = (10 * np.sin(np.pi * np.outer(own, grid)).mean(axis=1) for own in (x[:, 0], x[:, 1]))
    joint = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) - 10 * np.sin(np.pi * np.outer(grid, grid)).mean()
    values = np.zeros_like(x)
    values[:, 0], values[:, 1] = (joint + first - second) / 2, (joint + second - first) / 2
    values[:, 2], values[:, 3], values[:, 4] = 20 * ((x[:, 2] - 0.5) ** 2 - 1 / 12), 10 * x[:, 3] - 5, 5 * x[:, 4] - 2.5
    return values


def explain(bench: Bench) -> None:
    for columns in 10, 20:
        correlations, idle_shares, times = [], [], []
        for seed in range(min(bench.args.draws, 3)):
            random = np.random.default_rng(seed)
            x = random.random((1100, columns))
            table = pd.DataFrame(x).add_prefix("x").assign(target=friedman(x) + random.normal(size=len(x)))
            run = bench.train(bench.write(f"friedman-{columns}-{seed}", table[:1000]), "numbers")
            new, start = bench.write("new", table[1000:], 0), time.perf_counter()
            rows = bench.json("predict", run, new, "--explain", 3, "--threads", 2)
            times.append(time.perf_counter() - start)
            by_name = pd.DataFrame([{it["reason"]: it["effect"] for it in row["reasons"]} for row in rows])
            effects = by_name[table.columns[:-1]].to_numpy()
            correlations.append(np.corrcoef(effects.ravel(), true_shapley_values(x[1000:]).ravel())[0, 1])
            idle_shares.append(abs(effects[:, 5:]).sum() / abs(effects).sum())
        print(
            f"{columns} columns: correlation {mean(correlations):.3f} (least {min(correlations):.3f}), idle columns"
            f" {mean(idle_shares):.3f} (most {max(idle_shares):.3f}), {mean(times):.2f} s (most {max(times):.2f})"
        )


def export(bench: Bench) -> None:
    worst = np.zeros(2)
    for kind, name, table in bench.tables():
        table = table.sample(frac=1, random_state=0)
        run, file = bench.train(bench.write(name, table), kind), bench.scratch / "model.onnx"
        bench.json("export", run, "-o", file)
        onnx.checker.check_model(file, full_check=True)
        clean, random = table.drop(columns="target"), np.random.default_rng(0)
        spoiled = clean[:300].mask(random.random(clean[:300].shape) < 0.05)
        for column in spoiled.select_dtypes(exclude="number"):
            spoiled[column] = spoiled[column].astype(object).mask(random.random(len(spoiled)) < 0.05, "unseen")
        rows = pd.concat([clean, spoiled])
        session = onnxruntime.InferenceSession(file)
        inputs = {}
        for port in session.get_inputs():
            column = rows[port.name]
            if port.type == "tensor(string)":
                inputs[port.name] = column.astype(object).fillna("").astype(str).to_numpy(dtype=object)
            else:
                # A column of yes and no is a number to the model, and cannot hold another word.
                rows[port.name] = column = column.astype(object).mask(column.eq("unseen"))
                inputs[port.name] = column.map(lambda it: {"yes": 1, "no": 0}.get(it, it)).to_numpy(dtype=float)
        rows.to_csv(bench.scratch / "rows.csv", index=False)
        more = ["--probabilities"] * (kind == "classes")
        wanted = pd.DataFrame(bench.json("predict", run, bench.scratch / "rows.csv", *more)).drop(columns="id")
        got = dict(zip(wanted.columns, session.run(list(wanted.columns), inputs), strict=True))
        unit = table.target.std() if kind == "numbers" else 1
        numbers = wanted.select_dtypes("number")
        gaps = np.max([abs(got[column] - numbers[column].to_numpy()) / unit for column in numbers], axis=0)
        own = np.array([gaps[: len(clean)].max(), gaps[len(clean) :].max()])
        unequal = sum((got[column] != wanted[column]).sum() for column in wanted.select_dtypes(exclude="number"))
        worst = np.maximum(worst, own)
        size = file.stat().st_size / 1e6
        print(
            f"{name:18} gap {own[0]:.1e}, with blanks {own[1]:.1e}  {unequal} unequal words  {size:.1f} MB", flush=True
        )
    print(f"largest gap {worst[0]:.1e}, with blanks {worst[1]:.1e}")


def main() -> None:
    measures = {measure.__name__: measure for measure in (estimate, explain, export)}
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("binary")
    parser.add_argument("measure", choices=measures)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--only")
    parser.add_argument("--draws", type=int, default=40)
    parser.add_argument("--keep", type=Path)
    args, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        measures[args.measure](Bench(args, flags, folder))


if __name__ == "__main__":
    main()
