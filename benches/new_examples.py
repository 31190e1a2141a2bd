#!/usr/bin/env python3
"""Measure whether the score that `scant train` reports, with no flag, is the one that new examples get.

    benches/new_examples.py target/release/scant MEASURE [--folder FOLDER]

`patients` and `prices` read FOLDER/parkinsons.csv and FOLDER/electricity.csv.gz. The others make their data up, eight
times each. Needs pandas and Pillow.
"""

import json
import os
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean, mean
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from runs import Bench, main

# Recipes are chosen from another first seed than the one whose figures are published.
FIRST_SEED = int(os.environ.get("FIRST_SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + 8)
Draws = np.random.Generator
# The labeled examples, and the new ones.
Tables = tuple[pd.DataFrame, pd.DataFrame]


def experiments(draws: Draws, count: int) -> pd.DataFrame:
    """Three inputs with linear effects, and noise of 1."""
    table = pd.DataFrame(draws.uniform([20, 4, 0.1], [90, 9, 5], (count, 3)), columns=["temp", "ph", "nitrate"])
    return table.assign(y=table @ [0.3, 2, 6] + draws.normal(size=count)).round(2)


def drifting_days(draws: Draws) -> Tables:
    table = experiments(draws, 130).assign(date=pd.date_range("2024-01-01", periods=130))
    table.y += 30 + draws.normal(0, 1.5, 130).cumsum().round(2)
    return table[:100], table[100:]


def visits(draws: Draws) -> Tables:
    def of(first: int, count: int) -> pd.DataFrame:
        each = pd.DataFrame({"patient_id": first + np.arange(count), "age": draws.integers(30, 85, count)})
        each = each.assign(bmi=draws.normal(26, 4, count).round(1), y=draws.normal(0, 10, count))
        table = each.loc[each.index.repeat(8)].assign(dose=draws.normal(size=8 * count))
        return table.assign(y=table.y + 2 * table.dose + draws.normal(size=8 * count)).round(2)

    return of(1001, 15), of(2001, 60)


def visits_without_ids(draws: Draws) -> Tables:
    old, new = visits(draws)
    return old.drop(columns="patient_id"), new


def plots_in_fields(draws: Draws) -> Tables:
    def of(fields: int, plots: int) -> pd.DataFrame:
        table = experiments(draws, fields * plots)
        places = draws.uniform([45, 5], [47, 8], (fields, 2)).repeat(plots, axis=0)
        table[["lat", "lon"]] = draws.normal(places, 0.003).round(5)
        return table.assign(y=(table.y + draws.normal(20, 8, fields).repeat(plots)).round(2))

    return of(10, 8), of(60, 3)


def dead_samples(draws: Draws) -> Tables:
    def of(count: int) -> pd.DataFrame:
        table, dead = experiments(draws, count), draws.choice(count, count * 15 // 100, replace=False)
        table.loc[dead, "y"] = draws.uniform(0, 3, len(dead)).round(2)
        return table

    return of(80), of(400)


def censored(draws: Draws) -> Tables:
    old = experiments(draws, 80)
    return old.assign(y=old.y.astype(object).where(old.y <= 50, ">50")), experiments(draws, 150)


def percent_yields(draws: Draws) -> Tables:
    def of(count: int) -> pd.DataFrame:
        ligand, base, temp = (
            draws.integers(10, size=count),
            draws.integers(4, size=count),
            draws.choice([90, 105, 120], count),
        )
        odds = np.array([-9, -7, -6, -4, -3, -2, -1, 0, 0.5, 1])[ligand] + 0.4 * base + (temp - 105) / 20
        y = 100 / (1 + np.exp(-draws.normal(odds)))
        names = np.array(list("ABCDEFGHIJ"))
        return pd.DataFrame({"ligand": names[ligand], "base": names[base], "temp": temp, "y": (y * (y > 0.5)).round(2)})

    return of(80), of(400)


def trial(bench: Bench, old: Path, new: Path, *flags: str) -> dict[str, Any]:
    """What `eval` gives on the new examples, with the score that `train` reported and the split that it is from."""
    run = bench.scratch / "run"
    held_out = json.loads(bench.call("train", old, "-o", run, "--overwrite", "--json", *flags, *bench.flags)[0])[
        "held_out"
    ]
    scores: dict[str, Any] = json.loads(bench.call("eval", run, new, "--json")[0])
    return scores | {"reported": held_out["score"], "split": held_out.get("split", "")}


def trial_of_tables(bench: Bench, tables: Tables, *flags: str) -> dict[str, Any]:
    old, new = bench.scratch / "old.csv", bench.scratch / "new.csv"
    tables[0].to_csv(old, index=False)
    tables[1].to_csv(new, index=False)
    return trial(bench, old, new, "--target", "y", *flags)


def print_errors(bench: Bench, make: Callable[[Draws], Tables], *flags: str) -> None:
    trials = [trial_of_tables(bench, make(np.random.default_rng(seed)), *flags) for seed in SEEDS]
    ratios, coverages = [it["rmse"] / it["reported"] for it in trials], [it["coverage"] for it in trials]
    print(
        f"{make.__name__:19} rmse {mean(it['rmse'] for it in trials):<7.3g}"
        f" true over reported {geometric_mean(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        f"  coverage {mean(coverages):.3f} (least {min(coverages):.2f})  {' '.join(it['split'] for it in trials)}",
        flush=True,
    )


def tables(bench: Bench) -> None:
    """The true RMSE over the reported one, and the coverage of the 90% intervals."""
    for make in drifting_days, visits, visits_without_ids, plots_in_fields, dead_samples, censored, percent_yields:
        if not bench.methods or make.__name__ in bench.methods:
            print_errors(bench, make)


def patients(bench: Bench) -> None:
    """A hundred recordings of two thirds of the patients, and then the others."""
    table = pd.read_csv(bench.folder / "parkinsons.csv").rename(columns={"total_UPDRS": "y"})

    def new_patients(draws: Draws) -> Tables:
        is_new = table["subject#"].isin(draws.choice(table["subject#"].unique(), 14, replace=False))
        return table[~is_new].sample(100, random_state=draws), table[is_new]

    print_errors(bench, new_patients, "--ignore", "motor_UPDRS")


def prices(bench: Bench) -> None:
    """The first 300 half hours of electricity prices, which have no date, and then the others."""
    table = pd.read_csv(bench.folder / "electricity.csv.gz")
    table = table.rename(columns={table.columns[-1]: "y"})
    got = trial_of_tables(bench, (table[:300], table[300:]))
    print(f"reported {got['reported']:.3f} ({got['split']}), true {got['accuracy']:.3f}")


def frames(bench: Bench) -> None:
    """Clips that pan across random scenes and have arbitrary classes, so that the true accuracy is that of a coin."""
    for seed in SEEDS:
        draws, root = np.random.default_rng(seed), bench.scratch / str(seed)
        for name, clips, count in ("old", 10, 8), ("new", 40, 2):
            for clip in range(clips):
                scene = Image.fromarray(draws.integers(256, size=(8, 12, 3), dtype=np.uint8))
                scene, folder = scene.resize((96, 64), Image.Resampling.BICUBIC), root / name / f"class{clip % 2}"
                folder.mkdir(parents=True, exist_ok=True)
                for frame in range(count):
                    x, y = 4 * frame + int(draws.integers(2)), int(draws.integers(6))
                    scene.crop((x, y, x + 56, y + 56)).save(folder / f"clip{clip:02}_frame{frame:03}.png")
        got = trial(bench, root / "old", root / "new")
        print(f"reported {got['reported']:.3f} ({got['split']}), true {got['accuracy']:.3f}", flush=True)


def rare_class(bench: Bench) -> None:
    """Twenty-five labels of each of two classes, of which one makes up 5% of all other rows."""
    for seed in SEEDS:
        draws = np.random.default_rng(seed)
        is_rare = np.concatenate([np.arange(50) % 2 == 0, np.arange(2000) % 20 == 0])
        table = pd.DataFrame(draws.normal(np.outer(is_rare, [1.1, 1.1, 1.1, 0, 0])).round(2), columns=list("abcde"))
        table["y"] = np.where(is_rare, "faulty", "sound")
        both = table.assign(y=table.y.where(table.index < 50))[:1050], table[1050:]
        moved, unmoved = trial_of_tables(bench, both), trial_of_tables(bench, both, "--class-shares", "labels")
        print(
            f"log loss {moved['nll']:.3f}, with the labels' shares {unmoved['nll']:.3f};"
            f" accuracy {moved['accuracy']:.3f}, reported {moved['reported']:.3f}",
            flush=True,
        )


if __name__ == "__main__":
    main(__doc__, [tables, patients, prices, frames, rare_class], ".")
