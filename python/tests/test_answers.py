"""`estimate`, `explain` and `feature_importances_`."""

import pickle
from typing import Any

import numpy as np
import pandas as pd
import pytest

import scant


@pytest.fixture
def farm() -> tuple[pd.DataFrame, pd.Series]:
    """Three hundred plots, and the crop of each."""
    rng = np.random.default_rng(1)
    X = pd.DataFrame({"idle": rng.random(300), "rain": rng.random(300), "wet": rng.random(300) < 0.5, "same": 1})
    return X, (10 * X.rain + 2 * X.wet + rng.normal(0, 0.2, 300)).rename("crop")


def test_estimates_are_those_of_the_command_line_and_keep_the_users_values(cli: Any, farm: Any) -> None:
    X, crop = farm
    y = crop.where(crop.index < 60)
    model = scant.Regressor(method="linear").fit(X, y)
    overall, dry, wet = model.estimate(by=X.wet, level=0.99, within=0.03)
    assert overall.lower < crop.mean() < overall.upper and wet.lower < crop[X.wet].mean() < wet.upper
    assert (overall.by, dry.by, wet.by) == (None, False, True) and overall.more_labels > 20
    X.assign(crop=y).to_csv("farm.csv", index=False)
    cli.run("train farm.csv --target crop --method linear -o run")
    assert cli.json("estimate run --interval 0.99")[0]["upper"] == pytest.approx(overall.upper, abs=1e-3)
    assert scant.load("run").estimate(level=0.99)[0].upper == pytest.approx(overall.upper, abs=1e-6)

    stored = pickle.loads(pickle.dumps(model))
    assert stored.estimate(X, y) == model.estimate()
    for call, words in [
        (stored.estimate, r"call estimate\(X, y\)"),
        (lambda: model.estimate(by="wet"), r'by=X\["wet"\]'),
        (lambda: model.estimate(by=[1, 2]), "one value for each"),
        (lambda: model.estimate(level=90), "between 0 and 1"),
        (lambda: model.estimate(within=-1), "above 0"),
        (lambda: model.estimate(sample=[300]), "positions in X"),
        (lambda: model.suggest(X, random=True, maximize=True), "has no goal"),
    ]:
        with pytest.raises(ValueError, match=words):
            call()


@pytest.mark.filterwarnings("ignore::scant.ScantWarning")
def test_picked_labels_are_refused_until_a_sample_is_drawn(farm: Any) -> None:
    X, crop = farm
    is_high = (crop > 7).astype(int)
    y = is_high.where(X.rain.between(0.5, 0.7))
    model = scant.Classifier(method="linear").fit(X, y)
    with pytest.raises(ValueError, match=r'in "rain".*suggest\(X, y, n=100, random=True\)'):
        model.estimate()
    drawn = model.suggest(X, y, n=100, random=True)
    assert y.iloc[drawn].isna().sum() == 100 < len(drawn)
    y.iloc[drawn] = is_high.iloc[drawn]
    low, high = model.fit(X, y).estimate(level=0.99)
    assert scant.Classifier(method="linear").fit(X, y).estimate(sample=drawn, level=0.99) == [low, high]
    assert (low.quantity, high.quantity) == (0, 1) and high.lower < is_high.mean() < high.upper


def test_an_estimator_remembers_that_it_chose_the_labels(farm: Any) -> None:
    X, crop = farm
    model = scant.Regressor(method="linear")
    model.fit(X, crop.where(crop.index.isin(model.suggest(X, n=30))))
    with pytest.raises(ValueError, match="30 of the 30 labels were chosen"):
        model.estimate()


def test_explanations_add_up_and_importances_follow_the_columns_of_x(farm: Any, tickets: Any) -> None:
    X, crop = farm
    y = crop.where(crop.index % 5 == 0)
    model = scant.Regressor(method="gp").fit(X, y)
    explanations = model.explain(X[:6])
    totals = [it.base + sum(it.effects.values()) for it in explanations]
    np.testing.assert_allclose(totals, model.predict(X[:6]), atol=1e-6, equal_nan=False)
    assert explanations[5].similar[0] == (5, pytest.approx(crop[5]))
    assert pickle.loads(pickle.dumps(model)).explain(X[:1]) == [explanations[0]._replace(similar=[])]
    for fitted in model, scant.Regressor(method="gp").fit(X.to_numpy(dtype=float), y):
        idle, rain, wet, same = fitted.feature_importances_
        assert rain > 2 * wet > 10 * idle and same == 0 and idle + rain + wet == pytest.approx(1)

    router = scant.Classifier().fit(*tickets)
    (why,) = router.explain(["Hello, my password"])
    assert (why.prediction, next(iter(why.effects)), why.similar[0].label) == ("login", "password", "login")
    assert not hasattr(router, "feature_importances_") and not hasattr(scant.Regressor(), "feature_importances_")
