#!/usr/bin/env python3
"""Time training on a table beside an earlier scant, and predicting a million rows beside pandas and scikit-learn.

    benches/waits.py target/release/scant EARLIER_SCANT --skillcraft skillcraft.csv

The sides take turns, on the processor. Times are medians, and a ratio is the other side's time over ours. The forest's
time runs from reading the file to writing its predictions, without starting Python.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from commands import NO_DRIVER, Side, write_long_table

ROUNDS = 5
TRAIN = "train table.csv --target LeagueIndex --ignore GameID --overwrite"
# It runs in a process of its own, as a child's peak memory would otherwise start at that of pandas.
FOREST = """
import sys, time
import pandas as pd
from sklearn.ensemble import RandomForestRegressor

known = pd.read_csv("table.csv", na_values="?").sample(100, random_state=0)
inputs = known.columns.drop(["GameID", "LeagueIndex"])
forest = RandomForestRegressor(n_jobs=int(sys.argv[1]), random_state=0).fit(known[inputs], known["LeagueIndex"])
start = time.perf_counter()
pd.DataFrame({"prediction": forest.predict(pd.read_csv("long.csv", na_values="?")[inputs])}).to_csv("forest.csv")
print(time.perf_counter() - start)
"""


def forest_seconds(folder: Path, jobs: int) -> float:
    return float(subprocess.check_output([sys.executable, "-c", FOREST, str(jobs)], cwd=folder))


def show(name: str, ours: list[float], theirs: list[float]) -> None:
    own, other = statistics.median(ours), statistics.median(theirs)
    print(f"| {name} | {own:.2f} s | {other:.2f} s | {other / own:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("earlier", type=Path)
    parser.add_argument("--skillcraft", type=Path, required=True)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        ours, earlier = (Side(binary.resolve(), NO_DRIVER, folder) for binary in (args.binary, args.earlier))
        (folder / "table.csv").symlink_to(args.skillcraft.resolve())
        write_long_table(args.skillcraft, folder / "long.csv")

        print("| Job | scant | Other side | Ratio |\n|---|---|---|---|")
        for labels in (100, 300, 1000):
            lines = [f"{TRAIN} --keep-labels {labels} --seed {seed} -o" for seed in range(ROUNDS)]
            runs = [(ours.run(f"{line} ours")[0], earlier.run(f"{line} earlier")[0]) for line in lines]
            show(f"`train`, {labels} labels", [own for own, _ in runs], [other for _, other in runs])

        # The seed decides which members a model has, and so how long it takes.
        predictions, forests = [], []
        for seed in range(ROUNDS):
            ours.run(f"{TRAIN} --keep-labels 100 --seed {seed} -o ours")
            predictions.append(ours.run("predict ours long.csv -o out.csv"))
            forests.append([forest_seconds(folder, jobs) for jobs in (1, -1)])
        seconds, memory = zip(*predictions, strict=True)
        for name, theirs in zip(("its one thread", "all cores"), zip(*forests, strict=True), strict=True):
            show(f"`predict`, a million rows; the forest on {name}", list(seconds), list(theirs))
        print(f"\nPredicting took {min(seconds):.2f} to {max(seconds):.2f} s, and at most {max(memory):.0f} MiB")


if __name__ == "__main__":
    main()
