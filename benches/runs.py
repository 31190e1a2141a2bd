"""What the image and text measurements share: running a scant binary, and printing its scores."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

Scores = dict[str, float]


@dataclass
class Bench:
    binary: str
    folder: Path
    scratch: Path
    flags: list[str]
    # In place of those that a measure would run.
    methods: list[str]

    def call(self, *arguments: object) -> tuple[str, float, float]:
        """The command's output, its seconds, and its peak memory in MiB."""
        start = time.perf_counter()
        process = subprocess.Popen([self.binary, *map(str, arguments), "--quiet"], stdout=subprocess.PIPE, text=True)
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            raise SystemExit(f"scant {arguments[0]} failed")
        return output, time.perf_counter() - start, usage.ru_maxrss / 1024

    def train(self, data: list[str], flags: str) -> Scores:
        run = ["-o", self.scratch / "run", "--overwrite", "--json"]
        output, seconds, memory = self.call("train", *data, *run, *flags.split(), *self.flags)
        held_out = (json.loads(output)["held_out"] or {}).get("score", float("nan"))
        return {"held_out": held_out, "seconds": seconds, "MiB": memory}

    def score(self, train: list[str], test: list[str], flags: str, seeds: Iterable[int]) -> list[Scores]:
        """Prints each seed's scores and their mean. The time per example includes starting and reading."""
        keys = [
            "accuracy",
            "balanced_accuracy",
            "top5",
            "ece",
            "rmse",
            "coverage",
            "held_out",
            "seconds",
            "MiB",
            "ms/example",
        ]
        rows: dict[str, Scores] = {}
        for seed in seeds:
            trained = self.train(train, f"{flags} --seed {seed}")
            output, seconds, _ = self.call("eval", self.scratch / "run", *test, "--json")
            scores = json.loads(output)
            rows[f"seed {seed}"] = scores | trained | {"ms/example": 1000 * seconds / scores["n"]}
        each = list(rows.values())
        keys = [key for key in keys if all(row.get(key) is not None for row in rows.values())]
        if len(rows) > 1:
            rows["mean"] = {key: mean(row[key] for row in rows.values()) for key in keys}
        print(flags)
        for name, row in rows.items():
            print(f"  {name:7}", "  ".join(f"{key} {row[key]:.4g}" for key in keys), flush=True)
        return each


def main(description: str | None, measures: Iterable[Callable[[Bench], None]], folder: str | None = None) -> None:
    """Runs the measure that the command line names."""
    by_name = {measure.__name__: measure for measure in measures}
    parser = argparse.ArgumentParser(description=description, allow_abbrev=False)
    parser.add_argument("binary", type=Path)
    parser.add_argument("measure", choices=by_name)
    parser.add_argument("--folder", type=Path, default=folder, required=folder is None)
    parser.add_argument("--methods", type=lambda text: text.split(","), default=[])
    args, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        by_name[args.measure](Bench(str(args.binary.resolve()), args.folder, Path(scratch), flags, args.methods))
