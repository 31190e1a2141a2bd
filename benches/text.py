#!/usr/bin/env python3
"""Measure a scant binary on IMDB's reviews.

    benches/text.py target/release/scant MEASURE --folder FOLDER [flags for `scant train`]

FOLDER holds imdb-train.csv.gz and imdb-test.csv.gz, each with the columns text and label.
"""

from runs import Bench, main


def auto(bench: Bench) -> None:
    train = [str(bench.folder / "imdb-train.csv.gz"), "--text", "text", "--target", "label"]
    for share in ("1%", "5%"):
        bench.score(train, [str(bench.folder / "imdb-test.csv.gz")], f"--keep-labels {share}", range(3))


if __name__ == "__main__":
    main(__doc__, [auto])
