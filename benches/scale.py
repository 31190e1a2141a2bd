#!/usr/bin/env python3
"""Time and memory of the default recipe with 100 labels, at a usual size and at ten times that. Needs NumPy.

    benches/scale.py target/release/scant MEASURE [--folder FOLDER] [flags for `scant train`]

tables makes up its rows. images reads Fashion-MNIST, by default where Debian's dataset-fashion-mnist puts it. texts
reads imdb-train.csv.gz in FOLDER, and makes more reviews by joining halves of two. sounds reads the WAV files in
FOLDER's class folders, and makes more by adding noise.
"""

import csv
import gzip
import random
import wave

import numpy as np

from images import FASHION, arrays, write_idx
from runs import Bench, main


def report(bench: Bench, count: int, data: list[str]) -> None:
    run = bench.train(data, "--keep-labels 100")
    print(f"{count:8}  {run['seconds']:.0f} s  {run['MiB']:.0f} MiB", flush=True)


def tables(bench: Bench) -> None:
    path, header = bench.scratch / "table.csv", ",".join(f"x{column}" for column in range(20))
    for count in (100_000, 1_000_000):
        # Small pieces, since a child process starts with the peak memory of this one.
        with path.open("w") as file:
            print(f"{header},y", file=file)
            for piece in range(count // 10_000):
                rows = np.random.default_rng(piece).normal(size=(10_000, 20))
                np.savetxt(file, np.c_[rows, rows[:, 0] + np.sin(rows[:, 1])], "%.3f", ",")
        report(bench, count, [str(path), "--target", "y"])


def images(bench: Bench) -> None:
    pixels, labels = arrays(bench, "train")
    for copies in (1, 10):
        path = write_idx(bench, "images", pixels, (np.roll(pixels, shift, 2) for shift in range(1, copies)))
        report(bench, copies * len(pixels), [path, "--labels", write_idx(bench, "labels", np.tile(labels, copies))])


def texts(bench: Bench) -> None:
    with gzip.open(bench.folder / "imdb-train.csv.gz", "rt", newline="") as packed:
        reviews = [(row["text"], row["label"]) for row in csv.DictReader(packed)]
    path, draws = bench.scratch / "texts.csv", random.Random(0)
    for copies in (1, 10):
        with path.open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerows([("text", "label"), *reviews])
            for text, label in reviews * (copies - 1):
                other = draws.choice(reviews)[0]
                writer.writerow((text[: len(text) // 2] + other[len(other) // 2 :], label))
        report(bench, copies * len(reviews), [str(path), "--text", "text", "--target", "label"])


def sounds(bench: Bench) -> None:
    paths, folder, rng = sorted(bench.folder.glob("*/*.wav")), bench.scratch / "sounds", np.random.default_rng(0)
    for copy in range(10):
        for path in paths:
            (folder / path.parent.name).mkdir(parents=True, exist_ok=True)
            target = folder / path.parent.name / f"{rng.integers(1 << 60):x}.wav"
            with wave.open(str(path)) as source, wave.open(str(target), "wb") as noisy:
                samples = np.frombuffer(source.readframes(source.getnframes()), np.int16)
                noisy.setparams(source.getparams())
                noisy.writeframes((samples * rng.uniform(1 - 0.1 * copy, 1, len(samples))).astype(np.int16).tobytes())
        if copy in (0, 9):
            report(bench, (copy + 1) * len(paths), [str(folder)])


if __name__ == "__main__":
    main(__doc__, [tables, images, texts, sounds], FASHION)
