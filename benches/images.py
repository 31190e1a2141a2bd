#!/usr/bin/env python3
"""Measure a scant binary on images. Needs NumPy and scikit-learn.

    benches/images.py target/release/scant MEASURE [--folder FOLDER] [--methods A,B] [flags for `scant train`]

auto, methods, rare, suggest and angles read Fashion-MNIST's four IDX files, by default where Debian's
dataset-fashion-mnist puts them. photos, pretrained, paper and files read a FOLDER that holds train/ and test/, each
with a folder of images per class.
"""

import gzip
import json
import shutil
import struct
import time
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from runs import Bench, main

Bytes: TypeAlias = NDArray[np.uint8]
FASHION = "/usr/share/datasets/fashion-mnist"
METHODS = ["supervised", "cpc", "ccpc", "mean-teacher", "fixmatch", "cpc+fixmatch", "auto"]


def fashion(bench: Bench, part: str) -> list[str]:
    images, labels = (bench.folder / f"{part}-{kind}-ubyte.gz" for kind in ("images-idx3", "labels-idx1"))
    return [str(images), "--labels", str(labels)]


def arrays(bench: Bench, part: str) -> tuple[Bytes, Bytes]:
    images, _, labels = fashion(bench, part)
    pixels, classes = (np.frombuffer(gzip.decompress(Path(name).read_bytes()), "u1") for name in (images, labels))
    return pixels[16:].reshape(-1, 28, 28), classes[8:]


def write_idx(bench: Bench, name: str, array: Bytes, more: Iterable[Bytes] = ()) -> str:
    with (bench.scratch / name).open("wb") as file:
        file.seek(4 + 4 * array.ndim)
        count = sum(file.write(part.tobytes()) for part in chain([array], more)) // array[0].size
        file.seek(0)
        file.write(struct.pack(f">4B{array.ndim}I", 0, 0, 8, array.ndim, count, *array.shape[1:]))
    return str(bench.scratch / name)


def with_labels(bench: Bench, labels: Bytes, kept: Iterable[int]) -> list[str]:
    (bench.scratch / "labels.csv").write_text("id,label\n" + "".join(f"{i + 1},{labels[i]}\n" for i in kept))
    return [fashion(bench, "train")[0], "--labels", str(bench.scratch / "labels.csv"), "--task", "classification"]


def auto(bench: Bench) -> None:
    for labels, seeds in ((100, range(3)), (600, range(1))):
        bench.score(fashion(bench, "train"), fashion(bench, "t10k"), f"--keep-labels {labels}", seeds)


def methods(bench: Bench) -> None:
    """Every method and logistic regression, on the same ten labels of each class."""
    from sklearn.linear_model import LogisticRegression

    (images, labels), (test_images, truths) = arrays(bench, "train"), arrays(bench, "t10k")
    order = np.random.default_rng(0).permutation(len(labels))
    kept = np.concatenate([order[labels[order] == label][:10] for label in range(10)])
    model = LogisticRegression(max_iter=1000).fit(images[kept].reshape(100, -1) / 255, labels[kept])
    start = time.perf_counter()
    ranked = np.argsort(-model.predict_proba(test_images.reshape(len(truths), -1) / 255))
    milliseconds = 1000 * (time.perf_counter() - start) / len(truths)
    first, five = ((ranked[:, :top] == truths[:, None]).any(1).mean() for top in (1, 5))
    print(f"logistic regression\n  accuracy {first:.4g}  top5 {five:.4g}  ms/example {milliseconds:.2g}")

    train = with_labels(bench, labels, kept)
    for method in bench.methods or METHODS:
        bench.score(train, fashion(bench, "t10k"), f"--method {method}", [0])


def rare(bench: Bench) -> None:
    """T-shirts and pullovers, 97 to 3 in training, and all of both in the test."""
    sides = []
    for part, pullovers in (("train", 6000 * 3 // 97), ("t10k", 1000)):
        images, labels = arrays(bench, part)
        kept = np.concatenate([np.flatnonzero(labels == 0), np.flatnonzero(labels == 2)[:pullovers]])
        sides.append(
            [write_idx(bench, part, images[kept]), "--labels", write_idx(bench, f"{part}-labels", labels[kept])]
        )
    for method in ("auto", "supervised --folds 1"):
        bench.score(sides[0], sides[1], f"--method {method} --keep-labels 200 --steps 1000", range(2))


def suggest(bench: Bench) -> None:
    """The first 100 labels, suggested or random; then the memory of choosing from a smaller and a larger pool."""
    images, labels = arrays(bench, "train")
    for seed in range(3):
        picks = json.loads(bench.call("suggest", fashion(bench, "train")[0], "-n", 100, "--seed", seed, "--json")[0])
        drawn = np.random.default_rng(seed).permutation(len(labels))[:100].tolist()
        for side, kept in (("suggested", [int(pick["id"]) - 1 for pick in picks]), ("random", drawn)):
            print(side, end=": ")
            bench.score(with_labels(bench, labels, kept), fashion(bench, "t10k"), "", [seed])
    both_ways = np.concatenate([images, images[:, :, ::-1]])
    for count in (10_000, 100_000):
        _, seconds, memory = bench.call("suggest", write_idx(bench, "pool", both_ways[:count]), "-n", 100)
        print(f"100 of {count:7}  {seconds:.0f} s  {memory:.0f} MiB", flush=True)


def angles(bench: Bench) -> None:
    """Trousers turned by up to 45 degrees either way: 50 labeled, 2,000 unlabeled and 1,000 to test on."""
    turned_trousers(bench, "t10k", ["auto", "nn", "dkl", "ssdkl"])


def angles_dev(bench: Bench) -> None:
    """The same for choosing recipes: it tests on other training images."""
    turned_trousers(bench, "train", ["auto"])


def turned_trousers(bench: Bench, test_part: str, methods: list[str]) -> None:
    from scipy.ndimage import rotate

    rng, sides = np.random.default_rng(0), []
    for name, part, kept in (("known", "train", slice(2050)), ("new", test_part, slice(-1000, None))):
        images, labels = arrays(bench, part)
        trousers = images[labels == 1][kept]
        degrees = rng.uniform(-45, 45, len(trousers))
        turned = [rotate(image, angle, reshape=False, order=1) for image, angle in zip(trousers, degrees, strict=True)]
        np.save(bench.scratch / f"{name}.npy", degrees)
        sides.append([write_idx(bench, name, np.stack(turned)), "--labels", str(bench.scratch / f"{name}.npy")])
    for method in bench.methods or methods:
        bench.score(sides[0], sides[1], f"--method {method} --keep-labels 50", range(3))


def pretrained(bench: Bench) -> None:
    """Give --pretrained, --image-size and --keep-labels."""
    bench.score([str(bench.folder / "train")], [str(bench.folder / "test")], "", range(5))


def photos(bench: Bench) -> None:
    """Give --keep-labels."""
    train, test = ([str(bench.folder / part)] for part in ("train", "test"))
    bench.score(train, test, "--method auto", range(2))
    flags = "--method supervised --encoder dictionary --augment weak --folds 1 --steps 1500"
    bench.score(train, test, flags, range(2))


def paper(bench: Bench) -> None:
    """Five cpc steps of the paper's encoder on the same two images."""
    for label in sorted(path for path in (bench.folder / "train").iterdir() if path.is_dir())[:2]:
        (bench.scratch / "two" / label.name).mkdir(parents=True)
        shutil.copy(min(label.iterdir()), bench.scratch / "two" / label.name)
    flags = "--method cpc --as-published --encoder paper --image-size 256 --steps 5"
    print(bench.train([str(bench.scratch / "two")], flags))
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


if __name__ == "__main__":
    measures = [auto, methods, rare, suggest, angles, angles_dev, photos, pretrained, paper, files]
    main(__doc__, measures, FASHION)
