#!/usr/bin/env python3
"""Measure a scant binary on texts.

    benches/text.py target/release/scant MEASURE --folder FOLDER [flags for `scant train`]

For auto, FOLDER holds imdb-train.csv.gz and imdb-test.csv.gz, each with the columns text and label. For embeddings, it
holds banking.csv.gz, with the columns text and target; that measure downloads MiniLM, and needs pandas and scikit-learn.
"""

from runs import Bench, main


def auto(bench: Bench) -> None:
    train = [str(bench.folder / "imdb-train.csv.gz"), "--text", "text", "--target", "label"]
    for share in ("1%", "5%"):
        bench.score(train, [str(bench.folder / "imdb-test.csv.gz")], f"--keep-labels {share}", range(3))


def embeddings(bench: Bench) -> None:
    """An array of embeddings with five labels for each class, beside logistic regression with its best penalty."""
    import numpy as np
    import pandas as pd
    from sklearn.linear_model import LogisticRegression

    texts, array = bench.folder / "banking.csv.gz", bench.scratch / "all.npy"
    bench.call("embed", texts, "--text", "text", "--pretrained", "sentence-transformers/all-MiniLM-L6-v2", "-o", array)
    features, classes = np.load(array), pd.read_csv(texts).target

    def files(name: str, rows: pd.Series, labels: pd.Series) -> list[str]:
        np.save(bench.scratch / f"{name}.npy", features[rows.index])
        ids = rows.index.get_indexer(labels.index) + 1
        pd.DataFrame({"id": ids, "label": labels}).to_csv(bench.scratch / f"{name}.csv", index=False)
        return [str(bench.scratch / f"{name}.npy"), "--labels", str(bench.scratch / f"{name}.csv")]

    ours, usual = [], []
    for seed in range(3):
        shuffled = classes.sample(frac=1, random_state=seed)
        test, train = shuffled.iloc[:1000], shuffled.iloc[1000:]
        known = train.groupby(train).head(5)
        ours += bench.score(files("train", train, known), files("test", test, test), "", [seed])
        models = (LogisticRegression(C=10.0**power, max_iter=1000) for power in range(-1, 5))
        usual.append([it.fit(features[known.index], known).score(features[test.index], test) for it in models])
    print(pd.DataFrame(ours)[["accuracy", "seconds"]].mean().to_string())
    print(f"logistic regression {np.mean(usual, axis=0).max():.4f}")


if __name__ == "__main__":
    main(__doc__, [auto, embeddings])
