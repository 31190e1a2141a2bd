#!/usr/bin/env python3
"""Optimise Hartmann's six-dimensional function with `scant suggest --space`, and with BoTorch's defaults.

    benches/peers/hartmann.py BINARY [--seeds 20] [--only scant|botorch] [--dev]

Both get the same 12 random points, and then twelve rounds of four. scant's time is that of its whole process, and BoTorch's
that of fitting and choosing, without its imports. The settings of `optimize_acqf`, which has no defaults for them, are
those of BoTorch's tutorials.
"""

import argparse
import io
import subprocess
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import torch
from botorch.acquisition.logei import qLogNoisyExpectedImprovement
from botorch.fit import fit_gpytorch_mll
from botorch.models import SingleTaskGP
from botorch.optim import optimize_acqf
from botorch.test_functions import Hartmann
from gpytorch.mlls import ExactMarginalLogLikelihood

FIRST, ROUNDS, BATCH = 12, 12, 4
HARTMANN = Hartmann(dim=6, negate=True)
NAMES = [f"x{i}" for i in range(6)]


def by_scant(binary: str, points: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "space.toml").write_text("[columns]\n" + "".join(f"{x} = {{ min = 0, max = 1 }}\n" for x in NAMES))
        table = torch.column_stack([points, values]).numpy()
        np.savetxt(f"{folder}/runs.csv", table, "%.10f", ",", header=",".join([*NAMES, "y"]), comments="")
        command = [binary, "suggest", "runs.csv", "--space", "space.toml", "--maximize", "y", "-n", str(BATCH), "-q"]
        output = subprocess.check_output(command, cwd=folder, text=True)
    return torch.tensor(np.loadtxt(io.StringIO(output), delimiter=",", skiprows=1, usecols=range(6)))


def by_botorch(points: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
    model = SingleTaskGP(points, values[:, None])
    fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
    acquisition = qLogNoisyExpectedImprovement(model, X_baseline=points)
    return optimize_acqf(acquisition, HARTMANN.bounds, q=BATCH, num_restarts=10, raw_samples=512)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("binary", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--only", choices=["scant", "botorch"])
    parser.add_argument("--dev", action="store_true")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in [args.only] if args.only else ["scant", "botorch"]:
        choose = partial(by_scant, args.binary) if name == "scant" else by_botorch
        regrets, times = [], []
        for seed in range(1000 * args.dev, 1000 * args.dev + args.seeds):
            torch.manual_seed(seed)
            points = torch.tensor(np.random.default_rng(seed).random((FIRST, 6)))
            for _ in range(ROUNDS):
                values, start = HARTMANN(points), time.perf_counter()
                points = torch.cat([points, choose(points, values)])
                times.append(time.perf_counter() - start)
            regrets.append(float(HARTMANN.optimal_value - HARTMANN(points).max()))
        print(name, "regrets", " ".join(f"{regret:.3f}" for regret in sorted(regrets)))
        print(f"{name} median regret {median(regrets):.4f}, median round {median(times):.3f} s", flush=True)


if __name__ == "__main__":
    main()
