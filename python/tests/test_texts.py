"""Tags, texts beside columns, and the names of classes."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import ROOT

import scant

WORDS = {"billing": "invoice", "delivery": "parcel", "login": "password"}


@pytest.fixture
def tagged():
    """Ninety tickets, and the tags of the first sixty."""
    rng = np.random.default_rng(0)
    tags = [[tag for tag in WORDS if rng.random() < 0.4] for _ in range(90)]
    texts = [f"Please see the {' and '.join(WORDS[tag] for tag in own)} matter {i}" for i, own in enumerate(tags)]
    return texts, tags, tags[:60] + [None] * 30


def test_lists_are_tags_however_they_come(tagged, cli):
    texts, tags, y = tagged
    model = scant.Classifier().fit(texts, y)
    assert list(model.classes_) == list(WORDS) and model.held_out_["metric"] == "micro_f1"
    assert list(model.predict(texts[60:])) == tags[60:] and model.score(texts[60:], tags[60:]) == 1
    assert model.score(texts[:2], [[*tags[0], "never seen"], tags[1]]) < 1
    expected = model.predict_proba(texts)
    joined = [own if own is None else "|".join(own) or "[]" for own in y]
    for labels in pd.Series(y), pl.Series(y), [own if own is None else set(own) for own in y], joined:
        other = scant.Classifier(tags=labels is joined).fit(texts, labels)
        np.testing.assert_allclose(other.predict_proba(texts), expected, atol=1e-6)
    assert all(isinstance(suspect.label, list) for suspect in model.audit(n=3))
    assert min(model.suggest(texts, y, n=3)) >= 60
    model.save("run")
    for copy in scant.load("run"), pickle.loads(pickle.dumps(model)):
        assert list(copy.predict(texts[60:])) == tags[60:]

    pd.DataFrame({"text": texts, "tags": y}).to_parquet("tickets.parquet")
    cli.run("train tickets.parquet --target tags -o from-file")
    np.testing.assert_allclose(scant.load("from-file").predict_proba(texts), expected, atol=1e-6)


def test_tags_of_a_table_are_exported(tmp_path):
    import onnxruntime

    X = pd.DataFrame(np.random.default_rng(0).random((60, 3)), columns=list(WORDS))
    model = scant.Classifier(steps=10).fit(X[:50], [list(row[row < 0.4].index) for _, row in X[:50].iterrows()])
    model.export(tmp_path / "tags.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "tags.onnx")
    names = ["prediction", *(f"p_{tag}" for tag in WORDS)]
    prediction, *chances = session.run(names, {name: X[name].to_numpy() for name in X})
    np.testing.assert_allclose(np.transpose(chances), model.predict_proba(X), atol=1e-3)
    assert list(prediction) == ["|".join(tags) or "[]" for tags in model.predict(X)]


def test_texts_are_learned_beside_columns(tagged, tmp_path):
    texts, tags, _ = tagged
    X = pd.DataFrame({"body": texts, "days": np.arange(90) * 7 % 10, "note": texts[::-1]})
    y = X.days.to_numpy() + 6 * np.array(["billing" in own for own in tags])
    model = scant.Regressor(steps=20).fit(X[:60], y[:60])
    assert model.score(X[60:], y[60:]) > 0.9
    model.save(tmp_path / "run")
    np.testing.assert_allclose(scant.load(tmp_path / "run").predict(X[["note", "days", "body"]]), model.predict(X))
    is_billing = y > X.days.to_numpy()
    assert scant.Classifier(text=["note", "body"]).fit(X[:60], is_billing[:60]).score(X[60:], is_billing[60:]) > 0.9


def test_descriptions_take_the_place_of_labels():
    moods = ["my card is bad", "it is fair", "the good"]
    texts = [f"{moods[i % 3]} {'abcd'[i % 4]}" for i in range(48)]
    model = scant.Classifier(classes=dict(enumerate(moods)), pretrained=ROOT / "kernels-tests/golden/tiny_bert")
    with pytest.warns(scant.ScantWarning, match="no score"):
        model.fit(texts, None)
    assert model.held_out_ is None and list(model.classes_) == [0, 1, 2]
    assert model.score(texts, np.arange(48) % 3) > 0.9


def test_an_encoder_in_8_bits_gives_a_smaller_model_that_predicts_alike(tmp_path):
    texts = [f"it is {['bad', 'fair', 'good'][i % 3]} {'abcd'[i % 4]}" for i in range(48)]
    y = np.arange(48) % 3
    sizes = {}
    for precision in ("f32", "int8"):
        encoder = ROOT / "kernels-tests/golden/tiny_bert"
        model = scant.Classifier(pretrained=encoder, options={"precision": precision}).fit(texts[:30], y[:30])
        path = tmp_path / f"{precision}.safetensors"
        model.save(path)
        assert scant.load(path).score(texts[30:], y[30:]) == 1
        sizes[precision] = path.stat().st_size
    assert sizes["int8"] < sizes["f32"]
