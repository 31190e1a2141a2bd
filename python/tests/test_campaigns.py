"""Bounds, failed runs, log scales and the standing of a campaign."""

import numpy as np
import pandas as pd
import pytest
from conftest import Cli

from scant import Regressor, ScantWarning

SPACE = {"cement": (100, 500), "water": (120, 240)}


@pytest.fixture
def mixes() -> pd.DataFrame:
    """The first 30 of 120 mixes are measured. Those with little water fail."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: rng.uniform(*ends, 120).round() for name, ends in SPACE.items()})
    frame["slump"] = (frame.water**2 / frame.cement).round(1).where(frame.index < 30)
    strength = (25 * frame.cement / frame.water).round(1).astype(object)
    return frame.assign(strength=strength.where(frame.water > 145, "failed").where(frame.index < 30))


def test_bounded_picks_are_those_of_the_command_line(cli: Cli, mixes: pd.DataFrame) -> None:
    mixes.to_csv("mixes.csv", index=False)
    bounds = ["slump>=90", "cement+water<=600"]
    picks, campaign = Regressor().suggest(mixes, n=4, maximize="strength", require=bounds, return_campaign=True)
    table = cli.table(f"suggest mixes.csv --maximize strength -n 4 --require {bounds[0]} --require {bounds[1]}")
    assert (picks + 1).tolist() == table.id.astype(int).tolist()
    assert np.allclose(campaign.chance, table.chance, atol=1e-3)
    assert np.allclose(campaign.intervals["slump"], table[["slump_lower", "slump_upper"]], atol=0.1)
    measured = mixes[:30].query("strength != 'failed' and slump >= 90 and cement + water <= 600")
    assert campaign.best.tolist() == [measured.strength.astype(float).idxmax()]
    assert 0 <= campaign.chance_to_beat <= 1 and "within the bounds" in campaign.summary

    X, y = mixes.drop(columns="strength"), mixes.strength
    assert Regressor().suggest(X, y, n=4, maximize=True, require=bounds).tolist() == picks.tolist()


def test_a_fitted_model_skips_failed_runs_and_keeps_a_bound(mixes: pd.DataFrame) -> None:
    X = mixes[list(SPACE)]
    model = Regressor(method="gp").fit(X, mixes.strength)
    assert model.score(X, mixes.strength) > 0.99
    picks = model.suggest(X, mixes.strength, n=5, maximize=True, require="cement <= 300")
    assert picks.min() >= 30 and (X.cement[picks] <= 300).all()


def test_new_rows_keep_their_bounds_and_hold_no_result(mixes: pd.DataFrame) -> None:
    space = {"columns": SPACE, "sum": [{"columns": list(SPACE), "weights": [1, 2], "max": 800}]}
    new, campaign = Regressor().suggest(
        mixes[:30], n=4, maximize="strength", require="slump >= 90", space=space, return_campaign=True
    )
    assert list(new) == list(SPACE) and (new.cement + 2 * new.water <= 800).all()
    assert (new.water**2 / new.cement >= 90).all() and (campaign.chance > 0.5).all()
    assert np.allclose(campaign.predictions["strength"], 25 * new.cement / new.water, rtol=0.1)
    with pytest.warns(ScantWarning, match='"slump" is left blank'):
        new = Regressor().suggest(mixes[:30], n=4, maximize="strength", space=SPACE | {"slump": (90, 999)})
    assert list(new) == list(SPACE) and (new.water**2 / new.cement >= 90).all()


def test_a_wide_range_is_searched_on_a_log_scale_unless_it_is_stated() -> None:
    empty = pd.DataFrame(columns=["dose"])
    by_range = Regressor().suggest(empty, n=4, space={"dose": (0.01, 100)})
    stated = Regressor().suggest(empty, n=4, space={"dose": {"min": 0.01, "max": 100, "scale": "linear"}})
    assert sorted(by_range.dose) == [0.0316, 0.316, 3.16, 31.62] and stated.dose.min() > 10


def test_a_bad_bound_is_named(mixes: pd.DataFrame) -> None:
    with pytest.raises(ValueError, match=r'require="slumb>=90".*did you mean "slump"'):
        Regressor().suggest(mixes, maximize="strength", require="slumb>=90")
    with pytest.raises(ValueError, match=r'require="water>300".*none meets it'):
        Regressor().suggest(mixes, maximize="strength", require=["slump>=90", "water>300"])
    with pytest.raises(ValueError, match="need a goal or a space"):
        Regressor().suggest(mixes, require="slump>=90")
