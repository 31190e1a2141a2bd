#!/usr/bin/env python3
"""Repeat the two papers' comparisons with a scant binary, and print them in Markdown. Needs NumPy and pandas.

    benches/papers.py target/release/scant MEASURE --folder FOLDER [--seeds N] [--dev] [--methods A,B] [train's flags]

table1, defaults, margins and timed read Fashion-MNIST's four IDX files. photos and timed_photos read a FOLDER that
holds train/ and test/, each with a folder of images per class. table2 and reviews read imdb-train.csv.gz and
imdb-test.csv.gz. deep_kernels reads each NAME.csv.gz, a table of numbers with a column `target`.

Every method gets the same labels for a seed. A figure is the mean over the seeds with its standard error, and a gain is
taken seed by seed. With --dev, other seeds run, and training examples take the place of the test set: choose recipes
there. A method may bring flags, as in --methods "cpc,cpc --head margin"; the first is the baseline. --labels replaces
the numbers of labels. With --log, each finished run is added to that file, and a run that it holds is not repeated.
"""

import argparse
import gzip
import json
import os
import shutil
import struct
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd

T = TypeVar("T")
# The arguments of `train` and those of `eval`.
Data = tuple[list[str], list[str]]
SHARES = ["1%", "5%", "10%", "20%"]
# The paper's networks hold out no labels.
ON_EVERY_LABEL = "--folds 1"


@dataclass
class Bench:
    binary: Path
    folder: Path
    scratch: Path
    seeds: int | None
    dev: bool
    methods: list[str]
    jobs: int
    flags: list[str]
    labels: list[str]
    log: Path | None

    def each_seed(self, usual: int, work: Callable[[int], T]) -> list[T]:
        first = 1000 if self.dev else 0
        with ThreadPoolExecutor(self.jobs) as pool:
            return list(pool.map(work, range(first, first + (self.seeds or usual))))

    def score(self, data: Data, flags: str, seed: int) -> dict[str, float]:
        """The scores of one run, from the log if it has them."""
        name = " ".join([Path(data[0][0]).name, *flags.split(), *self.flags, f"--seed {seed}"])
        lines = self.log.read_text().splitlines() if self.log and self.log.exists() else []
        logged: dict[str, dict[str, float]] = dict(map(json.loads, lines))
        if name not in logged:
            logged[name] = self.run(data, flags, seed)
            if self.log:
                with self.log.open("a") as log:
                    log.write(json.dumps([name, logged[name]]) + "\n")
        return logged[name]

    def run(self, data: Data, flags: str, seed: int) -> dict[str, float]:
        """The scores of one run on one thread. The processor's time for an example includes starting and reading."""
        command, common = str(self.binary.resolve()), ["--threads", "1", "--json", "--quiet"]
        with tempfile.TemporaryDirectory() as run:
            train = [*data[0], *flags.split(), *self.flags, "--seed", str(seed), "-o", run, "--overwrite"]
            started = time.perf_counter()
            subprocess.run([command, "train", *train, *common], stdout=subprocess.DEVNULL, check=True)
            seconds = time.perf_counter() - started
            with subprocess.Popen([command, "eval", run, *data[1], *common], stdout=subprocess.PIPE) as scoring:
                assert scoring.stdout
                scores: dict[str, float] = json.load(scoring.stdout)
                usage = os.wait4(scoring.pid, 0)[2]
        scores = {name: value for name, value in scores.items() if isinstance(value, int | float)}
        return scores | {"seconds": seconds, "ms": 1000 * (usage.ru_utime + usage.ru_stime) / scores["n"]}


def estimate(values: Iterable[float], form: str = ".1f") -> str:
    each = pd.Series(values)
    return f"{each.mean():{form}} ± {each.sem():{form.lstrip('+')}}"


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_header(*cells: str) -> None:
    print_row(*cells)
    print("|---" * len(cells) + "|")


def fashion(bench: Bench) -> Data:
    def files(part: str) -> list[Path]:
        return [bench.folder / f"{part}-{kind}-ubyte.gz" for kind in ("images-idx3", "labels-idx1")]

    def of_training(name: str, kept: slice) -> list[Path]:
        for path, shape in zip(files("train"), [(28, 28), ()], strict=True):
            values = np.frombuffer(gzip.decompress(path.read_bytes()), "u1", offset=8 + 4 * len(shape))
            values = values.reshape(-1, *shape)[kept]
            header = struct.pack(f">4B{values.ndim}I", 0, 0, 8, values.ndim, *values.shape)
            (bench.scratch / f"{name}{values.ndim}").write_bytes(header + values.tobytes())
        return [bench.scratch / f"{name}{rank}" for rank in (3, 1)]

    if bench.dev:
        train, test = of_training("train", slice(55_000)), of_training("dev", slice(55_000, None))
    else:
        train, test = files("train"), files("t10k")
    return [str(train[0]), "--labels", str(train[1])], [str(test[0]), "--labels", str(test[1])]


def photo_folders(bench: Bench) -> Data:
    if not bench.dev:
        return [str(bench.folder / "train")], [str(bench.folder / "test")]
    for index, path in enumerate(sorted((bench.folder / "train").glob("*/*"))):
        copy = bench.scratch / ("train" if index % 4 else "dev") / path.parent.name / path.name
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
    return [str(bench.scratch / "train")], [str(bench.scratch / "dev")]


def imdb(bench: Bench) -> Data:
    train, test = (bench.folder / f"imdb-{part}.csv.gz" for part in ("train", "test"))
    if bench.dev:
        shuffled = pd.read_csv(train).sample(frac=1, random_state=0)
        train, test = bench.scratch / "train.csv", bench.scratch / "dev.csv"
        shuffled[4000:].to_csv(train, index=False)
        shuffled[:4000].to_csv(test, index=False)
    return [str(train), "--text", "text", "--target", "label"], [str(test)]


def classify(bench: Bench, data: Data, methods: list[str], labels: list[str], flags: str, seeds: int) -> None:
    """A row for each number of labels and each method, with its gain over the first method."""

    def runs(method: str, count: str) -> pd.DataFrame:
        line = f"--method {method} --keep-labels {count} {flags}"
        return pd.DataFrame(bench.each_seed(seeds, lambda seed: bench.score(data, line, seed)))

    print_header("Labels", "Method", "Accuracy", "Gain", "Top 5", "Calibration error", "Training, s", "Test, ms")
    for count in bench.labels or labels:
        baseline = None
        for method in bench.methods or methods:
            own = runs(method, count)
            gain = "" if baseline is None else estimate(100 * (own.accuracy - baseline.accuracy), "+.1f")
            baseline = own if baseline is None else baseline
            top5 = estimate(100 * own.top5) if "top5" in own and own.top5.notna().all() else ""
            rest = f"{own.ece.mean():.3f}", f"{own.seconds.median():.0f}", f"{own.ms.median():.3f}"
            print_row(count, f"`{method}`", estimate(100 * own.accuracy), gain, top5, *rest)


def table1(bench: Bench) -> None:
    """The cpc paper's Table 1. As there, only the supervised network and Mean Teacher get flips and crops."""
    augmented = {"supervised": "weak", "cpc": "none", "ccpc": "none", "mean-teacher": "weak", "bsvm": "none"}
    methods = [f"{method} --augment {augment}" for method, augment in augmented.items()]
    classify(bench, fashion(bench), methods, SHARES, f"--grid 3 --pool mean {ON_EVERY_LABEL}", 2)


def table2(bench: Bench) -> None:
    classify(bench, imdb(bench), ["supervised", "cpc", "ccpc"], SHARES, ON_EVERY_LABEL, 2)


def reviews(bench: Bench) -> None:
    """One column of Table 2, for trying recipes."""
    classify(bench, imdb(bench), ["supervised", "cpc", "ccpc"], ["5%"], ON_EVERY_LABEL, 2)


def defaults(bench: Bench) -> None:
    classify(bench, fashion(bench), ["supervised", "cpc"], ["100", "1%", "10%"], "", 2)


def photos(bench: Bench) -> None:
    classify(bench, photo_folders(bench), ["supervised", "cpc"], ["250"], "", 2)


def timed(bench: Bench) -> None:
    classify(bench, fashion(bench), ["auto", "auto --time 10m"], ["600"], "", 2)


def timed_photos(bench: Bench) -> None:
    classify(bench, photo_folders(bench), ["auto", "auto --time 10m"], ["250"], "", 2)


def margins(bench: Bench) -> None:
    """The max-margin head that the paper's conclusion proposes."""
    classify(bench, fashion(bench), ["cpc", "cpc --head margin"], ["1%"], "", 2)


def deep_kernels(bench: Bench) -> None:
    """Each method's RMSE over the first one's, with 100 labels and up to 2,000 unlabeled and 1,000 test rows."""
    methods = bench.methods or ["dkl --as-published", "ssdkl --as-published"]

    def log_ratios(path: Path) -> pd.DataFrame:
        table = pd.read_csv(path)

        def of_seed(seed: int) -> list[float]:
            rows, held = table.sample(frac=1, random_state=seed), min(1000, len(table) // 3)
            train, test = (str(bench.scratch / f"{path.name}-{part}{seed}.csv") for part in ("train", "test"))
            rows[held : held + 2100].to_csv(train, index=False)
            rows[:held].to_csv(test, index=False)
            data = [train, "--target", "target", "--task", "regression", "--keep-labels", "100"], [test]
            errors = np.log([bench.score(data, f"--method {method}", seed)["rmse"] for method in methods])
            os.remove(train)
            os.remove(test)
            return list(errors[1:] - errors[0])

        return pd.DataFrame(bench.each_seed(100, of_seed))

    def print_ratios(name: str, logs: pd.DataFrame) -> None:
        print_row(name, *(f"{np.exp(logs[method].mean()):.3f} ± {logs[method].sem():.3f}" for method in logs))

    print_header("Table", *(f"`{method}`" for method in methods[1:]))
    tables = []
    for path in sorted(bench.folder.glob("*.csv.gz")):
        tables.append(log_ratios(path))
        print_ratios(path.name.split(".")[0], tables[-1])
    print_ratios("Geometric mean", pd.concat(tables).groupby(level=0).mean())


if __name__ == "__main__":
    functions = table1, table2, reviews, defaults, margins, photos, timed, timed_photos, deep_kernels
    measures = {function.__name__: function for function in functions}
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("binary", type=Path)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--folder", type=Path, default="/usr/share/datasets/fashion-mnist")
    parser.add_argument("--seeds", type=int)
    parser.add_argument("--dev", action="store_true")
    parser.add_argument("--methods", type=lambda text: text.split(","), default=[])
    parser.add_argument("--labels", type=lambda text: text.split(","), default=[])
    parser.add_argument("--log", type=Path)
    parser.add_argument("--jobs", type=int, default=2, help="runs at a time")
    args, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        choices = args.seeds, args.dev, args.methods, args.jobs, flags, args.labels, args.log
        measures[args.measure](Bench(args.binary, args.folder, Path(scratch), *choices))
