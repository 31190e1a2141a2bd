"""Whatever form the data has, it gives the model that its file gives on the command line."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from PIL import Image

import scant
from scant import Classifier, Regressor, ScantWarning

pytestmark = pytest.mark.filterwarnings("ignore::scant.ScantWarning")


def assert_same(ours, of_cli, std=0.01):
    """The command line rounds a number to a millionth of its standard deviation, and a probability to 8 decimals."""
    np.testing.assert_allclose(ours, of_cli, rtol=0, atol=1e-6 * np.max(std), equal_nan=False)


def test_a_frame_its_csv_and_its_parquet_file_predict_alike(cli, plots):
    plots.to_csv("plots.csv", index=False)
    plots.to_parquet("plots.parquet")
    expected = []
    for file in ("plots.csv", "plots.parquet"):
        result = cli.json(f"train {file} --target crop -o run --overwrite")
        expected.append(cli.table(f"predict run {file} --cautions"))
    assert expected[0].equals(expected[1]) and len(scant.load("run").feature_names_in_) == 8
    polars = pl.from_pandas(plots)
    for X, y in [(plots.drop(columns="crop"), plots.crop), (polars.drop("crop"), polars["crop"])]:
        model = Regressor().fit(X, y)
        assert_same(
            np.c_[*model.predict(X, return_std=True), model.predict_interval(X)],
            expected[0].iloc[:, 1:5],
            expected[0]["std"],
        )
        assert model.held_out_ == result["held_out"] and model.cautions(X).tolist() == expected[0].caution.tolist()
    shuffled = plots[plots.columns[::-1]].iloc[::-1]
    assert_same(scant.load("run").predict(shuffled)[::-1], expected[0].prediction, expected[0]["std"])


def test_labels_in_another_order_than_the_frame_draw_a_warning(plots):
    with pytest.warns(ScantWarning, match="matched by position"):
        Regressor(method="linear").fit(plots.drop(columns="crop"), plots.crop.sort_values())


def test_several_targets_and_groups(cli, plots):
    plots = plots.assign(straw=plots.rain.fillna(4).pow(2).where(plots.index % 3 > 0), farm=plots.index // 4)
    plots.to_csv("plots.csv", index=False)
    cli.run("train plots.csv --target crop,straw --group farm -o run")
    X = plots.drop(columns=["crop", "straw", "farm"])
    model = Regressor().fit(X, plots[["crop", "straw"]], groups=plots.farm)
    expected = cli.table("predict run plots.csv")
    assert_same(model.predict(X), expected[["crop_prediction", "straw_prediction"]], expected.straw_std)
    assert_same(model.predict_interval(X)[:, 1], expected[["straw_lower", "straw_upper"]], expected.straw_std)
    assert list(model.held_out_) == model.targets_ == ["crop", "straw"]


def test_an_array_and_its_npy_file(cli):
    X = np.random.default_rng(0).normal(size=(60, 4))
    X[:, 1], y = 7, np.where(np.arange(60) < 30, X[:, 0] + X[:, 2], np.nan)
    np.save("X.npy", X)
    model = Regressor(method="gp").fit(X, y)
    model.save("model.safetensors")
    expected = cli.table("predict model.safetensors X.npy")
    assert_same(model.predict(X), expected.prediction, expected["std"])
    for same in (X.tolist(), np.asfortranarray(X), X.astype(object), pd.DataFrame(X), np.ma.masked_invalid(X)):
        assert_same(Regressor(method="gp").fit(same, y).predict(same), model.predict(X))
        assert_same(scant.load("model.safetensors").predict(same), model.predict(X))
    assert list(model.left_out_columns_) == ["1"]


def test_lists_structs_and_numbered_categories(cli):
    rng = np.random.default_rng(0)
    embeddings = rng.normal(size=(50, 3)).astype("float32")
    frame = pd.DataFrame({"e": list(embeddings), "size": [{"w": w} for w in rng.random(50)], "y": embeddings[:, 0] > 0})
    frame = frame.assign(
        lot=pd.Categorical(rng.choice([10, 20, 30], 50)), took=pd.to_timedelta(rng.integers(1, 99, 50), "min")
    )
    frame.loc[3, "e"] = None
    frame.to_parquet("data.parquet")
    kinds = {it["name"]: it["type"] for it in cli.json("check data.parquet --target y")["columns"]}
    assert list(kinds) == ["y", "e.0", "e.1", "e.2", "size.w", "lot", "took"] and kinds["lot"].startswith("categor")
    cli.run("train data.parquet --target y --method gp -o run")
    expected = cli.table("predict run data.parquet --probabilities")[["p_false", "p_true"]]
    polars = pl.from_pandas(frame.assign(lot=frame.lot.astype(str).astype("category")))
    polars.write_parquet("polars.parquet")
    assert cli.table("predict run polars.parquet --probabilities")[["p_false", "p_true"]].equals(expected)
    for X in (frame.drop(columns="y"), polars.drop("y")):
        model = Classifier(method="gp").fit(X, frame.y)
        assert_same(model.predict_proba(X), expected)
    assert model.classes_.tolist() == scant.load("run").classes_.tolist() == [False, True]


def test_texts(cli, tickets):
    texts, topics = tickets
    labels = topics[:18] + [None] * 72
    frame = pd.DataFrame({"body": texts, "day": range(90), "topic": labels})
    frame.to_csv("tickets.csv", index=False)
    cli.run("train tickets.csv --text body --target topic -o run")
    expected = cli.table("predict run tickets.csv --probabilities").filter(like="p_")
    for model, X in [(Classifier(), texts), (Classifier(), frame.body), (Classifier(text="body"), frame.iloc[:, :2])]:
        assert_same(model.fit(X, labels).predict_proba(texts), expected)
    assert model.predict(texts).tolist() == scant.load("run").predict(frame).tolist() == topics
    assert len(model.predict(["", None, "see photo.jpg"])) == 3


def test_images_as_arrays_paths_and_pillow(cli, pictures):
    images, ways = pictures
    labels, paths = ways[:12] + [None] * 48, [Path(f"photos/{i:02}.png") for i in range(60)]
    Path("photos").mkdir()
    for image, path in zip(images, paths, strict=True):
        Image.fromarray(image).save(path)
    pd.DataFrame({"file": [path.name for path in paths], "label": labels}).to_csv("labels.csv", index=False)
    cli.run("train photos --labels labels.csv -o run")
    expected = cli.table("predict run photos --probabilities").filter(like="p_")
    for X in (images, pd.Series(map(str, paths))):
        model = Classifier().fit(X, labels)
        assert_same(model.predict_proba(X), expected)
    for X in (paths, images / 255, list(images), list(map(Image.fromarray, images))):
        assert_same(model.predict_proba(X), expected)
    assert model.predict([images[0, :, :, 0], images[1].repeat(3, axis=0)]).tolist() == ways[:2]


def test_an_unreadable_image_keeps_every_position_right(cli, pictures):
    images, ways = pictures
    Path("broken.jpg").write_text("not an image")
    X, y = ["broken.jpg", *images], ["down", *ways[:20]] + [None] * 40
    y[8] = "across"
    with pytest.warns(ScantWarning, match="broken.jpg"):
        model = Classifier().fit([Path(X[0]), *X[1:]], y, groups=range(61))
    assert model.audit(n=1)[0][:3] == (8, "across", "down")
    assert sorted(model.suggest(X, y, n=40)) == list(range(21, 61))
    assert model.predict(X[:2]).tolist() == [None, "across"] and "cannot be read" in model.cautions(X[:1])[0]


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        ([10, 9, None] * 10, [9, 10]),
        (np.array([1.0, np.nan, -2.0] * 10), [-2.0, 1.0]),
        (pd.array(["EU", None, "NA"] * 10, dtype="string"), ["EU", "NA"]),
        (pd.Series([True, False, None] * 10, dtype="boolean"), [False, True]),
        (pd.Series([3, None, 1] * 10, dtype="Int64"), [1, 3]),
        (pl.Series(["x", "y", None] * 10, dtype=pl.Categorical), ["x", "y"]),
    ],
)
def test_classes_come_back_as_they_were_given(y, classes):
    X = np.c_[np.arange(30) % 3 * 5.0 + np.sin(np.arange(30))]
    model = Classifier(method="linear").fit(X, y)
    assert repr(model.classes_.tolist()) == repr(classes) and model.score(X, y) == 1
    assert [it for it, own in zip(model.predict(X), y, strict=True) if not pd.isna(own)] == [
        it for it in y if not pd.isna(it)
    ]


@pytest.mark.parametrize(
    ("X", "y", "error", "words"),
    [
        ([[1], [2], [4]], [1, 2], ValueError, "X has 3 examples, but y has 2"),
        ([[1], [2], [4]], [None] * 3, ValueError, "no example has a label"),
        ([[1], [2, 3]], [1, 2], ValueError, "differ in length"),
        ("plots.csv", [1], ValueError, "must be a frame"),
        (pd.DataFrame({"a": [1, 5]}), pd.Series([1, 2], name="a"), ValueError, "drop it from X"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), [1], ValueError, "two columns"),
        (pd.DataFrame({"a": ["x y", "z w"]}), [1, 2], ValueError, 'pass text="a"'),
        (["gone.png", "lost.png"], [1, 2], FileNotFoundError, "gone.png"),
        (np.zeros((2, 3, 8, 8)), [1, 2], ValueError, "channels last"),
        (np.full((2, 8, 8), -0.5), [1, 2], ValueError, "from 0 to 255"),
        ([[object()], [1]], [1, 2], TypeError, "not object"),
    ],
)
def test_bad_input_says_what_is_wrong(X, y, error, words):
    with pytest.raises(error, match=words):
        Regressor().fit(X, y)


def test_minus_one_marks_an_unlabeled_example_as_in_scikit_learn():
    X = np.random.default_rng(0).normal(size=(60, 2))
    y = np.where(np.arange(60) < 24, X[:, 0] > 0, -1)
    model = Classifier(method="linear").fit(X, y)
    assert model.classes_.tolist() == [0, 1] and model.held_out_["n"] == 24 and model.score(X, y) > 0.9
    assert Classifier(method="linear", labels_as_written=True).fit(X, y).classes_.tolist() == [-1, 0, 1]


def test_strings_that_name_files_are_read_or_refused(tmp_path):
    texts, y = [f"a {['fine', 'poor'][i % 2]} film {i}" for i in range(20)], ["good", "bad"] * 10
    paths = {ending: [str(tmp_path / f"{i}.{ending}") for i in range(20)] for ending in ("txt", "pdf")}
    for path, text in zip(paths["txt"] + paths["pdf"], texts * 2, strict=True):
        Path(path).write_text(text)
    assert_same(Classifier().fit(paths["txt"], y).predict_proba(texts), Classifier().fit(texts, y).predict_proba(texts))
    for X, text in (paths["pdf"], None), (pd.DataFrame({"path": paths["pdf"]}), "path"):
        with pytest.raises(ValueError, match="names of files"):
            Classifier(text=text).fit(X, y)


def test_groups_an_order_a_range_and_shares_reach_training():
    draws = np.random.default_rng(0)
    X = pd.DataFrame(
        {"patient": np.arange(96) // 6 * 7 % 16, "dose": draws.normal(size=96), "visit": np.arange(96) % 6}
    )
    y = draws.normal(0, 5, 16)[X.patient] + X.dose.to_numpy() + 50
    assert Regressor(method="linear").fit(X, y).held_out_["split"] == "group"
    assert Regressor(method="linear", order="none").fit(X, y, groups="none").held_out_["split"] == "random"
    assert Regressor(method="linear", order="visit").fit(X, y, groups="none").held_out_["split"] == "later"
    assert Regressor(method="linear", range=(0, 70)).fit(X, y).predict_interval(X.assign(dose=1e3)).max() == 70
    stated = Classifier(method="linear", class_shares={True: 0.02}).fit(X[["dose"]], y > 50)
    assert stated.predict_proba(X[["dose"]])[:, 1].mean() < 0.1
