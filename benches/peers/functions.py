#!/usr/bin/env python3
"""Optimise standard test functions with `scant suggest --space`, and with BoTorch's `qLogNoisyExpectedImprovement`.

    benches/peers/functions.py BINARY [--problems A,B] [--seeds 5] [--only scant|botorch] [--dev]

Both get the same 12 random points, and then rounds of four. Both learn each constraint from its measured values alone.
The regret is that of the best point that meets the constraints, without noise. A round's time is processor time on one
thread: for scant that of its whole process, and for BoTorch that of fitting and choosing, without its imports. The
settings of `optimize_acqf`, which has no defaults for them, are those of BoTorch's tutorials.
"""

import argparse
import io
import math
import resource
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import torch
from botorch.acquisition.logei import qLogNoisyExpectedImprovement
from botorch.acquisition.objective import GenericMCObjective
from botorch.fit import fit_gpytorch_mll
from botorch.models import ModelListGP, SingleTaskGP
from botorch.optim import optimize_acqf
from botorch.test_functions import Branin, Hartmann, Levy
from botorch.test_functions.synthetic import ConstrainedHartmann, PressureVessel
from gpytorch.mlls import ExactMarginalLogLikelihood, SumMarginalLogLikelihood

FIRST, BATCH = 12, 4

Chooser = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]


@dataclass
class Problem:
    """A function to minimise. The optimisers see it over the unit cube, and maximise its negative."""

    function: Any
    rounds: int
    noise: float = 0.0
    # The least value, where it is not the one that BoTorch states.
    least: float | None = None

    def outcomes(self, points: torch.Tensor) -> torch.Tensor:
        """For each point its gain, and then each constraint's slack, which must not be negative."""
        low, high = self.function.bounds
        inputs = torch.clamp(low + points * (high - low), low, high)
        slacks = [self.function.evaluate_slack_true(inputs)] if hasattr(self.function, "num_constraints") else []
        return torch.column_stack([-self.function.evaluate_true(inputs), *slacks])

    def regret(self, points: torch.Tensor) -> float:
        outcomes = self.outcomes(points)
        gains = outcomes[(outcomes[:, 1:] >= 0).all(dim=1), 0]
        least = self.function.optimal_value if self.least is None else self.least
        return float(-least - gains.max()) if len(gains) else math.inf


PROBLEMS = {
    "constrained-hartmann": Problem(ConstrainedHartmann(dim=6), rounds=8),
    # BoTorch rounds the plates' thickness in the cost but not in the constraints, so both sides can beat the 6,060 that
    # it states. This is the least over a fine grid of radii, each with its thinnest plates and shortest length.
    "pressure-vessel": Problem(PressureVessel(), rounds=6, least=5633.95),
    "levy": Problem(Levy(dim=4), rounds=8),
    "noisy-branin": Problem(Branin(), rounds=6, noise=2.0),
    "hartmann": Problem(Hartmann(dim=6), rounds=12),
}


def by_scant(binary: str, points: torch.Tensor, outcomes: torch.Tensor) -> torch.Tensor:
    inputs = [f"x{i}" for i in range(points.shape[1])]
    slacks = [f"slack{i}" for i in range(outcomes.shape[1] - 1)]
    with tempfile.TemporaryDirectory() as folder:
        ranges = "".join(f"{name} = {{ min = 0, max = 1 }}\n" for name in inputs)
        Path(folder, "space.toml").write_text(f"[columns]\n{ranges}")
        table = torch.column_stack([points, outcomes]).numpy()
        np.savetxt(f"{folder}/runs.csv", table, "%.10f", ",", header=",".join([*inputs, "y", *slacks]), comments="")
        command = [binary, "suggest", "runs.csv", "--space", "space.toml", "--maximize", "y", "-n", str(BATCH)]
        command += ["--threads", "1", *(f"--require={name}>=0" for name in slacks)]
        output = subprocess.run(command, cwd=folder, text=True, capture_output=True, check=True).stdout
    return torch.tensor(np.loadtxt(io.StringIO(output), delimiter=",", skiprows=1, usecols=range(len(inputs))))


def shortfall(column: int, samples: torch.Tensor) -> torch.Tensor:
    """BoTorch's constraints hold where they are negative."""
    return -samples[..., column]


def by_botorch(points: torch.Tensor, outcomes: torch.Tensor) -> torch.Tensor:
    models = [SingleTaskGP(points, column[:, None]) for column in outcomes.T]
    if len(models) == 1:
        fit_gpytorch_mll(ExactMarginalLogLikelihood(models[0].likelihood, models[0]))
        acquisition = qLogNoisyExpectedImprovement(models[0], X_baseline=points)
    else:
        model = ModelListGP(*models)
        fit_gpytorch_mll(SumMarginalLogLikelihood(model.likelihood, model))
        gain = GenericMCObjective(lambda samples, X=None: samples[..., 0])
        constraints = [partial(shortfall, column) for column in range(1, len(models))]
        acquisition = qLogNoisyExpectedImprovement(model, X_baseline=points, objective=gain, constraints=constraints)
    cube = torch.stack([torch.zeros_like(points[0]), torch.ones_like(points[0])])
    return optimize_acqf(acquisition, cube, q=BATCH, num_restarts=10, raw_samples=512)[0]


def processor_time() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def campaign(problem: Problem, choose: Chooser, seed: int) -> tuple[float, list[float]]:
    """The regret at the end, and the seconds of each round."""
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    points = torch.tensor(random.random((FIRST, problem.function.dim)))
    noise = torch.tensor(random.normal(0, problem.noise, FIRST + problem.rounds * BATCH))
    times = []
    for _ in range(problem.rounds):
        outcomes = problem.outcomes(points)
        outcomes[:, 0] += noise[: len(points)]
        start = processor_time()
        points = torch.cat([points, choose(points, outcomes)])
        times.append(processor_time() - start)
    return problem.regret(points), times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("binary", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("--problems", type=lambda text: text.split(","), default=list(PROBLEMS))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--only", choices=["scant", "botorch"])
    parser.add_argument("--dev", action="store_true")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    choosers: dict[str, Chooser] = {"scant": partial(by_scant, args.binary), "botorch": by_botorch}
    seeds = range(1000 * args.dev, 1000 * args.dev + args.seeds)
    for problem in args.problems:
        for name in [args.only] if args.only else choosers:
            runs = [campaign(PROBLEMS[problem], choosers[name], seed) for seed in seeds]
            regrets = [regret for regret, _ in runs]
            seconds = median(second for _, times in runs for second in times)
            print(f"{problem}, {name}: median regret {median(regrets):.4g}, median round {seconds:.3f} s")
            print("  by seed", " ".join(f"{regret:.4g}" for regret in regrets), flush=True)


if __name__ == "__main__":
    main()
