#!/usr/bin/env python3
"""Measure a scant binary on IMDB's reviews.

    benches/text.py target/release/scant MEASURE --folder FOLDER [flags for `scant train`]

FOLDER holds imdb-train.csv.gz and imdb-test.csv.gz, each with the columns text and label.
"""

from statistics import mean

from runs import Bench, main

SHARES = [1, 5, 10, 20]
# Table 2 of Wang et al., on all 25,000 test reviews.
PAPER = {
    "supervised": [61.24, 68.47, 73.85, 78.18],
    "cpc": [66.57, 74.86, 77.34, 80.83],
    "ccpc": [67.14, 74.83, 77.51, 80.81],
}


def accuracies(bench: Bench, method: str, share: int, seeds: int) -> list[float]:
    train = [str(bench.folder / "imdb-train.csv.gz"), "--text", "text", "--target", "label"]
    flags = f"--method {method} --keep-labels {share}%"
    runs = bench.score(train, [str(bench.folder / "imdb-test.csv.gz")], flags, range(seeds))
    return [100 * run["accuracy"] for run in runs]


def auto(bench: Bench) -> None:
    for share in SHARES[:2]:
        accuracies(bench, "auto", share, 3)


def paper(bench: Bench) -> None:
    """The paper's Table 2 beside ours, in Markdown: seed 0, and in brackets the mean of three seeds."""
    rows = [["Method", *(f"{share}%" for share in SHARES)], ["---"] * (1 + len(SHARES))]
    for method, theirs in PAPER.items():
        cells = []
        for share in SHARES:
            ours = accuracies(bench, method, share, 3 if method != "ccpc" and share <= 5 else 1)
            cells.append(f"{ours[0]:.2f}" + (f" ({mean(ours):.2f})" if len(ours) > 1 else ""))
        rows += [[f"The paper's `{method}`", *(f"{score:.2f}" for score in theirs)], [f"Our `{method}`", *cells]]
    print("\n".join(f"| {' | '.join(row)} |" for row in rows))


if __name__ == "__main__":
    main(__doc__, [auto, paper])
