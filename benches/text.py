#!/usr/bin/env python3
"""Measure a scant binary on texts.

    benches/text.py target/release/scant MEASURE --folder FOLDER [flags for `scant train`]

For auto, FOLDER holds imdb-train.csv.gz and imdb-test.csv.gz, each with the columns text and label. For embeddings and
names, it holds banking.csv.gz, with the columns text and target; those download encoders, and need pandas and
scikit-learn.
"""

from pathlib import Path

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


def names(bench: Bench) -> None:
    """The worth of the classes' names, with no label, one of each class and 385, on the splits of suite.py."""
    import numpy as np
    import pandas as pd
    from sklearn.linear_model import LogisticRegression

    from suite import split

    table = pd.read_csv(bench.folder / "banking.csv.gz")
    classes = sorted(table.target.unique())
    numbers = {name: number for number, name in enumerate(classes)}
    known, new, listed = (bench.scratch / name for name in ("train.csv", "test.csv", "classes.csv"))
    pd.DataFrame({"class": classes}).to_csv(listed, index=False)

    def accuracy(train: pd.DataFrame, test: pd.DataFrame, is_labeled: pd.Series, flags: str) -> float:
        train.assign(target=train.target.where(is_labeled)).to_csv(known, index=False)
        test.to_csv(new, index=False)
        data = [str(known), "--text", "text", "--target", "target", "--task", "classification"]
        return float(bench.score(data, [str(new)], f"--pretrained auto {flags}", [0])[0]["accuracy"])

    def features(encoder: str, texts: Path) -> np.ndarray:
        array = bench.scratch / "features.npy"
        bench.call("embed", texts, "--text", "text", "--pretrained", encoder, "-o", array, "--overwrite")
        return np.asarray(np.load(array))

    results = []
    for seed in range(3):
        train, test, labels = split(table, "texts", seed)
        is_first = pd.Series(np.arange(len(train)) < labels, train.index)
        numbered = [part.assign(target=part.target.map(numbers).astype(str)) for part in (train, test)]
        own = {
            "names alone": accuracy(train, test, is_first & False, f"--classes {listed}"),
            "one label of each": accuracy(train, test, train.groupby("target").cumcount() == 0, ""),
            f"{labels} labels": accuracy(train, test, is_first, ""),
            "numbers for names": accuracy(numbered[0], numbered[1], is_first, ""),
        }
        train[:labels].to_csv(known, index=False)
        # The two encoders of `auto`, with the weights that it gives them.
        encoders = {"intfloat/e5-small-v2": 1.0, "sentence-transformers/all-MiniLM-L6-v2": 0.5}
        x, x_new = (np.hstack([by * features(name, file) for name, by in encoders.items()]) for file in (known, new))
        for power in range(1, 4):
            logistic = LogisticRegression(C=10.0**power, max_iter=1000).fit(x, train.target[:labels])
            own[f"logistic regression, C=1e{power}"] = logistic.score(x_new, test.target)
        results.append(own)
    print(pd.DataFrame(results).mean().to_string())


if __name__ == "__main__":
    main(__doc__, [auto, embeddings, names])
