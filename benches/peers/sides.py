"""Timing one case on scant, on Burn and on PyTorch. Each side's result is checked against float64."""

import json
import math
import os
import statistics
import struct
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from cases import Case

EXAMPLES = 1000
# TF32 and bfloat16 are shown for their speed; this only catches a result that is wrong outright.
ROUNDED_TOLERANCE = 0.5


@dataclass
class Time:
    ms: float
    # The range of the middle half of the samples, over their median.
    spread: float
    note: str = ""

    @staticmethod
    def of(samples: list[float], note: str = "") -> "Time":
        low, median, high = statistics.quantiles(samples, method="inclusive")
        return Time(median, (high - low) / median, note)


def reference(case: Case) -> list[Tensor]:
    results = case.prepare({name: array.double() for name, array in case.inputs.items()})()
    return [result.detach().flatten() for result in results]


def check(side: str, results: list[Tensor], expected: list[Tensor], tolerance: float) -> None:
    for result, truth in zip(results, expected, strict=True):
        error = (result.detach().flatten().cpu() - truth).abs().max() / truth.abs().max()
        if not error <= tolerance:
            raise SystemExit(f"{side}'s result is off by {error:.1e} of its size, over {tolerance:.0e}")


def pytorch(case: Case, expected: list[Tensor], device: str, precision: str = "f32") -> Time:
    """`precision` is f32, tf32 or mixed. Times as `scant bench` does."""
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = precision != "f32"
    torch.backends.cudnn.benchmark = True
    run = case.prepare({name: array.to(device, copy=True) for name, array in case.inputs.items()})

    def sample(repeats: int) -> float:
        start = time.perf_counter()
        for _ in range(repeats):
            run()
        getattr(torch, device).synchronize()
        return 1e3 * (time.perf_counter() - start) / repeats

    with torch.autocast(device, torch.bfloat16, enabled=precision == "mixed"):
        check("PyTorch", run(), expected, case.tolerance if precision == "f32" else ROUNDED_TOLERANCE)
        sample(3)
        repeats, start = int(min(max(20 / sample(1), 1), 100)), time.perf_counter()
        samples: list[float] = []
        while len(samples) < 7 or time.perf_counter() - start < 1.5:
            samples.append(sample(repeats))
    return Time.of(samples)


class Burn:
    """One process for all cases, so that it tunes each operation once."""

    def __init__(self, binary: Path, scratch: Path, software: bool) -> None:
        command = [str(binary), *(["--software"] if software else [])]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=scratch)
        self.files = {name: str(scratch / name) for name in ("inputs", "results")}
        self.adapter = self.answer()

    def answer(self) -> Any:
        line = self.process.stdout.readline() if self.process.stdout else ""
        if not line:
            raise SystemExit("the Burn program failed")
        return json.loads(line)

    def time(self, case: Case, expected: list[Tensor]) -> Time | None:
        if case.burn is None:
            return None
        # Only Burn needs this package, so the other sides also run on a machine that lacks it.
        from safetensors.torch import save_file

        save_file(case.inputs, self.files["inputs"])
        print(json.dumps(case.burn | self.files), file=self.process.stdin, flush=True)
        samples = self.answer()
        results = torch.frombuffer(bytearray(Path(self.files["results"]).read_bytes()), dtype=torch.float32)
        check("Burn", results.split([len(truth) for truth in expected]), expected, case.tolerance)
        return Time.of(samples)


def encoder_parameters(model: Path) -> int:
    """A safetensors file starts with the length of its header, which is JSON and holds the shapes."""
    with model.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
    return sum(math.prod(entry["shape"]) for name, entry in header.items() if ".encoder." in name)


@dataclass
class Scant:
    binary: Path
    scratch: Path
    device: str

    def call(self, *arguments: object, cached: bool = True) -> Any:
        command = [str(self.binary), *map(str, arguments), "--device", self.device, "--json", "--quiet"]
        environment = os.environ | ({} if cached else {"SCANT_CACHE": ""})
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True, env=environment).stdout)

    def time(self, name: str, case: Case, precision: str = "f32") -> Time:
        if not case.flags:
            [own] = (row for row in self.call("bench", name, "--precision", precision) if row["name"] == name)
            return Time(own["ms"], own["spread"])
        # A step's loss and gradients are checked by the tests' golden values; here, that the model is the same.
        flags = [*self.data(case), "--keep-labels", "100", *case.flags, "--precision", precision]
        stages = [self.call("profile", *flags)["stages"][-1] for _ in range(3)]
        start = time.perf_counter()
        model = self.call("train", *flags, "--steps", 1, "-o", self.scratch / "run", "--overwrite")["model"]
        first = time.perf_counter() - start
        size = encoder_parameters(Path(model))
        if size != case.encoder_parameters:
            raise SystemExit(f"scant's encoder has {size} parameters, and the peers' {case.encoder_parameters}")
        host = statistics.median(stage["host_ms"] / stage["unprofiled_ms"] for stage in stages)
        idle = statistics.median(stage["idle_ms"] / stage["ms"] for stage in stages)
        note = f"{name} on device {self.device}, in {precision}: host {host:.1%}, idle gaps {idle:.1%}"
        note += f"; a run of one step takes {first:.2f} s"
        return Time.of([stage["unprofiled_ms"] for stage in stages], note)

    def data(self, case: Case) -> list[str]:
        """Noise of the case's shape, in files."""
        if "rows" in case.inputs:
            rows = torch.randn(EXAMPLES, case.inputs["rows"].shape[1] + 1).tolist()
            lines = [[f"x{column}" for column in range(len(rows[0]))], *rows]
            (self.scratch / "table.csv").write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
            return [str(self.scratch / "table.csv"), "--target", "x0"]
        side = case.inputs["images"].shape[2]
        for name, array in (
            ("images", torch.randint(256, (EXAMPLES, side, side))),
            ("labels", torch.arange(EXAMPLES) % 10),
        ):
            header = struct.pack(f">4B{array.ndim}I", 0, 0, 8, array.ndim, *array.shape)
            (self.scratch / name).write_bytes(header + array.byte().numpy().tobytes())
        return [str(self.scratch / "images"), "--labels", str(self.scratch / "labels")]
