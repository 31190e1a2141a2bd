#!/usr/bin/env python3
"""Train on 100 labels and predict, to show that an installed scant works.

scripts/main_job.py PATH/TO/scant    # the binary
scripts/main_job.py python           # the package that this Python has
"""

import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

DATA = Path(__file__).resolve().parent.parent / "assets/diabetes.csv"


def with_binary(binary: str, run: str) -> tuple[Any, int]:
    def call(*arguments: str) -> Any:
        return json.loads(subprocess.check_output([binary, *arguments, "--json", "--quiet"]))

    result = call("train", str(DATA), "--target", "progression", "--keep-labels", "100", "-o", run)
    return result["held_out"], len(call("predict", run, str(DATA)))


def with_package(run: str) -> tuple[Any, int]:
    import scant

    rows = list(csv.DictReader(DATA.read_text().splitlines()))
    labels = [float(row.pop("progression")) for row in rows]
    model = scant.Regressor().fit(rows, labels[:100] + [None] * (len(rows) - 100))
    model.save(run)
    return model.held_out_, len(scant.load(run).predict_interval(rows))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        run = f"{folder}/run"
        held_out, count = with_package(run) if sys.argv[1] == "python" else with_binary(sys.argv[1], run)
    print(
        f"held-out RMSE {held_out['score']:.1f}, against {held_out['baseline']:.1f} for the mean; {count} predictions"
    )
    sys.exit(0 if held_out["score"] < held_out["baseline"] and count == 442 else 1)
