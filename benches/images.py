#!/usr/bin/env python3
"""Measure a scant binary on images. Needs NumPy and scikit-learn.

    benches/images.py target/release/scant MEASURE [--folder FOLDER] [flags for `scant train`]

auto, cpc, methods and rare read Fashion-MNIST's four IDX files, by default where Debian's dataset-fashion-mnist puts
them. photos, paper and files read a FOLDER that holds train/ and test/, each with a folder of images per class.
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
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Scores = dict[str, float]
METHODS = ["supervised", "cpc", "ccpc", "mean-teacher", "fixmatch", "cpc+fixmatch", "auto"]


@dataclass
class Bench:
    binary: str
    folder: Path
    scratch: Path
    flags: list[str]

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

    def score(self, train: list[str], test: list[str], flags: str, seeds: Iterable[int]) -> None:
        """Prints each seed's scores and their mean. The time per image includes starting and reading."""
        keys = ["accuracy", "balanced_accuracy", "top5", "ece", "held_out", "seconds", "MiB", "ms/image"]
        rows: dict[str, Scores] = {}
        for seed in seeds:
            trained = self.train(train, f"{flags} --seed {seed}")
            output, seconds, _ = self.call("eval", self.scratch / "run", *test, "--json")
            scores = json.loads(output)
            rows[f"seed {seed}"] = scores | trained | {"ms/image": 1000 * seconds / scores["n"]}
        keys = [key for key in keys if all(row[key] is not None for row in rows.values())]
        if len(rows) > 1:
            rows["mean"] = {key: mean(row[key] for row in rows.values()) for key in keys}
        print(flags)
        for name, row in rows.items():
            print(f"  {name:7}", "  ".join(f"{key} {row[key]:.4g}" for key in keys), flush=True)

    def fashion(self, part: str) -> list[str]:
        images, labels = (self.folder / f"{part}-{kind}-ubyte.gz" for kind in ("images-idx3", "labels-idx1"))
        return [str(images), "--labels", str(labels)]

    def arrays(self, part: str) -> tuple[Bytes, Bytes]:
        images, _, labels = self.fashion(part)
        pixels, classes = (np.frombuffer(gzip.decompress(Path(name).read_bytes()), "u1") for name in (images, labels))
        return pixels[16:].reshape(-1, 28, 28), classes[8:]

    def write_idx(self, name: str, array: Bytes) -> str:
        header = struct.pack(f">4B{array.ndim}I", 0, 0, 8, array.ndim, *array.shape)
        (self.scratch / name).write_bytes(header + array.tobytes())
        return str(self.scratch / name)


def auto(bench: Bench) -> None:
    for labels, seeds in ((100, range(3)), (600, range(1))):
        bench.score(bench.fashion("train"), bench.fashion("t10k"), f"--keep-labels {labels}", seeds)


def cpc(bench: Bench) -> None:
    for method in ("cpc", "supervised"):
        flags = f"--method {method} --keep-labels 100 --grid 3 --pool mean --augment none --steps 1500"
        bench.score(bench.fashion("train"), bench.fashion("t10k"), flags, range(2))


def methods(bench: Bench) -> None:
    """Every method and logistic regression, on the same ten labels of each class."""
    from sklearn.linear_model import LogisticRegression

    (images, labels), (test_images, truths) = bench.arrays("train"), bench.arrays("t10k")
    order = np.random.default_rng(0).permutation(len(labels))
    kept = np.concatenate([order[labels[order] == label][:10] for label in range(10)])
    model = LogisticRegression(max_iter=1000).fit(images[kept].reshape(100, -1) / 255, labels[kept])
    start = time.perf_counter()
    ranked = np.argsort(-model.predict_proba(test_images.reshape(len(truths), -1) / 255))
    milliseconds = 1000 * (time.perf_counter() - start) / len(truths)
    first, five = ((ranked[:, :top] == truths[:, None]).any(1).mean() for top in (1, 5))
    print(f"logistic regression\n  accuracy {first:.4g}  top5 {five:.4g}  ms/image {milliseconds:.2g}")

    (bench.scratch / "labels.csv").write_text("id,label\n" + "".join(f"{i + 1},{labels[i]}\n" for i in kept))
    train = [bench.fashion("train")[0], "--labels", str(bench.scratch / "labels.csv"), "--task", "classification"]
    for method in METHODS:
        bench.score(train, bench.fashion("t10k"), f"--method {method}", [0])


def rare(bench: Bench) -> None:
    """T-shirts and pullovers, 97 to 3 in training, and all of both in the test."""
    sides = []
    for part, pullovers in (("train", 6000 * 3 // 97), ("t10k", 1000)):
        images, labels = bench.arrays(part)
        kept = np.concatenate([np.flatnonzero(labels == 0), np.flatnonzero(labels == 2)[:pullovers]])
        sides.append([bench.write_idx(part, images[kept]), "--labels", bench.write_idx(f"{part}-labels", labels[kept])])
    for method in ("auto", "supervised"):
        bench.score(sides[0], sides[1], f"--method {method} --keep-labels 200 --steps 1000", range(2))


def photos(bench: Bench) -> None:
    """Give --keep-labels."""
    train, test = ([str(bench.folder / part)] for part in ("train", "test"))
    for flags in ("--method auto", "--method supervised --augment weak"):
        bench.score(train, test, flags, range(2))


def paper(bench: Bench) -> None:
    """Five cpc steps of the paper's encoder on the same two images."""
    for label in sorted(path for path in (bench.folder / "train").iterdir() if path.is_dir())[:2]:
        (bench.scratch / "two" / label.name).mkdir(parents=True)
        shutil.copy(min(label.iterdir()), bench.scratch / "two" / label.name)
    print(bench.train([str(bench.scratch / "two")], "--method cpc --encoder paper --image-size 256 --steps 5"))
    print((bench.scratch / "run" / "metrics.jsonl").read_text())


def files(bench: Bench) -> None:
    """Reading many files, with a single step of training. The memory includes the mapped cache."""
    sources = sorted((bench.folder / "train").glob("*/*"))
    for count in (10_000, 100_000):
        for index in range(count):
            source = sources[index * 7919 % len(sources)]
            (bench.scratch / "many" / source.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.copy(source, bench.scratch / "many" / source.parent.name / f"{index}{source.suffix}")
        runs = [bench.train([str(bench.scratch / "many")], "--method supervised --steps 1") for _ in range(3)]
        print(f"{count:7} files", min(runs, key=lambda run: run["seconds"]), flush=True)


def main() -> None:
    measures = {measure.__name__: measure for measure in (auto, cpc, methods, rare, photos, paper, files)}
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("binary", type=Path)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--folder", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    args, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        measures[args.measure](Bench(str(args.binary.resolve()), args.folder, Path(scratch), flags))


if __name__ == "__main__":
    main()
