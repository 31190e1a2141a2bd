#!/usr/bin/env python3
"""Run made-up laboratory campaigns with `scant suggest --space`, in rounds of five from an empty table.

    benches/campaigns.py BINARY [--only NAME,NAME] [--seeds 20] [--dev]

For each it gives the median of the best true result that meets the bounds, the share of the later half of the picks
that fail or break a bound, the share of results inside their 90% intervals, and how many rounds call a result mistyped,
which none is.
"""

import argparse
import csv
import io
import math
import random
import re
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean, median

BATCH = 5


@dataclass
class Campaign:
    ranges: dict[str, tuple[float, float]]
    # From the inputs: `y`, which is to be high, or `None` if the run fails.
    result: Callable[..., float | None]
    optimum: float
    rounds: int
    noise: float = 0.0
    # From the inputs: a second outcome, which must not exceed 1.
    load: Callable[..., float] | None = None


@dataclass
class Tally:
    bests: list[float] = field(default_factory=list)
    are_lost: list[bool] = field(default_factory=list)
    are_covered: list[bool] = field(default_factory=list)
    are_doubted: list[bool] = field(default_factory=list)


def reaction(temp: float, time: float, ph: float) -> float | None:
    return None if temp > 85 else 0.8 * temp + 2 * time - 3 * (ph - 6.5) ** 2


def dose_response(conc: float, ph: float) -> float:
    return 100 * math.exp(-2 * (math.log10(conc) + 1.7) ** 2 - (ph - 7) ** 2 / 8) + math.log10(conc) + 3


def ridge(a: float, b: float, c: float) -> float:
    return 40 * a + 30 * math.sin(math.pi * b) + 20 * c * (2 - c)


CAMPAIGNS = {
    "failures": Campaign({"temp": (20, 120), "time": (1, 10), "ph": (4, 9)}, reaction, 88, rounds=8),
    "decades": Campaign({"conc": (0.001, 100), "ph": (4, 9)}, dose_response, 101.3, rounds=6),
    "noisy-bound": Campaign(
        dict.fromkeys("abc", (0, 1)), ridge, 78, rounds=8, noise=1.5, load=lambda a, b, c: math.exp(3 * (a - 0.7))
    ),
}


def run(binary: str, campaign: Campaign, seed: int, tally: Tally) -> None:
    noise = random.Random(seed)
    space = "".join(f"{name} = {{ min = {low}, max = {high} }}\n" for name, (low, high) in campaign.ranges.items())
    lines = [",".join([*campaign.ranges, "y", *(["load"] if campaign.load else [])])]
    command = [binary, "suggest", "runs.csv", "--space", "space.toml", "--maximize", "y", "-n", str(BATCH)]
    command += ["--seed", str(seed), "--threads", "1", *(["--require", "load<=1"] if campaign.load else [])]
    best = -math.inf
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "space.toml").write_text(f"[columns]\n{space}")
        for number in range(campaign.rounds):
            Path(folder, "runs.csv").write_text("\n".join(lines) + "\n")
            done = subprocess.run(command, cwd=folder, text=True, capture_output=True, check=True)
            intervals = re.findall(r"should give y \S+ \(90% interval (\S+) to (\S+?)\)", done.stderr)
            tally.are_doubted.append("mistyped" in done.stderr)
            for index, row in enumerate(csv.DictReader(io.StringIO(done.stdout))):
                inputs = [float(row[name]) for name in campaign.ranges]
                truth = campaign.result(*inputs)
                loads = [campaign.load(*inputs)] if campaign.load else []
                result = None if truth is None else truth + noise.gauss(0, campaign.noise)
                counts = truth is not None and all(load <= 1 for load in loads)
                if truth is not None and counts:
                    best = max(best, truth)
                if 2 * number >= campaign.rounds:
                    tally.are_lost.append(not counts)
                if intervals and result is not None:
                    tally.are_covered.append(float(intervals[index][0]) <= result <= float(intervals[index][1]))
                lines.append(",".join(map(str, [*inputs, "failed" if result is None else result, *loads])))
    tally.bests.append(best)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("binary", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("--only", type=lambda text: text.split(","), default=list(CAMPAIGNS))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--dev", action="store_true")
    args = parser.parse_args()
    for name in args.only:
        tally = Tally()
        for seed in range(1000 * args.dev, 1000 * args.dev + args.seeds):
            run(args.binary, CAMPAIGNS[name], seed, tally)
        best = f"median best {median(tally.bests):.1f} of {CAMPAIGNS[name].optimum} (worst {min(tally.bests):.1f})"
        shares = f"later picks lost {mean(tally.are_lost):.0%}, intervals hold {mean(tally.are_covered):.0%}"
        print(f"{name}: {best}, {shares}, doubted in {sum(tally.are_doubted)} of {len(tally.are_doubted)}", flush=True)


if __name__ == "__main__":
    main()
