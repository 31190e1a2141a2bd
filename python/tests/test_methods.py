"""Suggestions, audits, reports and files."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import scant
from scant import Classifier, Regressor, ScantWarning, UnfamiliarWarning

pytestmark = pytest.mark.filterwarnings("ignore::scant.ScantWarning")
STORED = Path(__file__).parents[2] / "tests/stored"


@pytest.fixture
def model(plots):
    return Regressor(method="gp").fit(plots.drop(columns="crop"), plots.crop)


def test_suggestions_are_those_of_the_command_line(cli, plots, model):
    plots.to_csv("plots.csv", index=False)
    model.save("run")
    X = plots.drop(columns="crop")
    for picks, flags in [
        (Regressor().suggest(X, n=6), "--ignore crop"),
        (Regressor().suggest(X, plots.crop, n=6), "--target crop"),
        (model.suggest(plots, n=6), "--model run"),
        (model.suggest(plots, n=6, maximize=True), "--model run --maximize"),
        (Regressor().suggest(plots, n=6, minimize="crop"), "--minimize crop"),
    ]:
        assert (picks + 1).tolist() == cli.table(f"suggest plots.csv -n 6 {flags}").id.astype(int).tolist(), flags
    assert model.suggest(X, n=6).min() >= 40


def test_a_goal_can_be_an_input_of_the_model(plots, model):
    plots = plots.fillna({"rain": 4})
    high, frugal = (plots.rain[model.suggest(plots, n=6, maximize=True, minimize=it)] for it in (None, "rain"))
    assert frugal.mean() < high.mean()
    with pytest.raises(ValueError, match="both high and low"):
        model.suggest(plots, maximize=True, minimize=True)
    with pytest.raises(ValueError, match='"cost" is neither'):
        model.suggest(plots, maximize="cost")


def test_a_space_gives_new_rows_in_a_frame_of_the_same_library(cli):
    space = {
        "columns": {"flour": (40, 70), "water": (28, 58, 0.5), "salt": 2, "yeast": ["dry", "fresh"]},
        "sum": [{"columns": ["flour", "water", "salt"], "total": 100}],
    }
    bakes = Regressor().suggest(pd.DataFrame(columns=list(space["columns"])), n=10, space=space)
    bakes["rise"] = 9 - (bakes.flour - 61) ** 2 / 40 + (bakes.yeast == "fresh")
    new = Regressor().suggest(pl.from_pandas(bakes), n=3, maximize="rise", space=space)
    assert new.columns == list(space["columns"]) and (new["flour"] + new["water"] + new["salt"] == 100).all()
    assert abs(new["flour"][0] - 61) < 4 and new["yeast"][0] == "fresh"
    Path("space.toml").write_text("[columns]\nflour = { min = 40, max = 30 }")
    with pytest.raises(ValueError, match="line 2"):
        Regressor().suggest(bakes, maximize="rise", space="space.toml")


def test_a_class_can_be_hunted(tickets):
    texts, topics = tickets
    model = Classifier().fit(texts, topics[:12] + [None] * 78)
    assert {topics[position] for position in model.suggest(texts, n=5, of_class="login")} == {"login"}


def test_audit_finds_a_slipped_point_wherever_the_model_came_from(cli, plots):
    plots.loc[17, "crop"] *= 10
    X = plots.drop(columns="crop")
    with pytest.warns(ScantWarning, match="trust_labels=True"):
        model = Regressor().fit(X, plots.crop)
    assert model.left_out_labels_.tolist() == [17]
    plots.assign(plot=[f"P{i}" for i in range(80)]).to_csv("plots.csv", index=False)
    cli.run("train plots.csv --target crop --id plot -o run")
    copy = pickle.loads(pickle.dumps(model))
    for (worst,) in (model.audit(n=1), copy.audit(X, plots.crop, n=1), scant.load("run").audit(n=1)):
        assert (worst.position, worst.label) == (17, plots.crop[17]) and abs(
            10 * worst.suggested / worst.label - 1
        ) < 0.3
    assert worst.id == "P17"
    with pytest.raises(ValueError, match=r"audit\(X, y\)"):
        copy.audit()


def test_the_report_displays_and_keeps_text_as_text(cli, plots):
    X = plots.drop(columns="crop").rename(columns={"rain": '"><script>'})
    model = Regressor(method="gp").fit(X, plots.crop)
    report = model.report()
    assert "<svg" in report.html and "<script>" not in report.html and report._repr_html_().count("<") == 2
    assert pickle.loads(pickle.dumps(model)).report(X, plots.crop).html == report.html
    assert model.report(test=(X[:9], plots.crop[:9] + 1)).html != report.html
    report.save("report.html")
    assert Path("report.html").read_text(encoding="utf-8") == report.html
    with pytest.raises(ValueError, match="not the training data"):
        model.report(X[:9], plots.crop[:9])


def test_unfamiliar_rows_draw_a_warning_that_points_at_the_caller(plots, model):
    with pytest.warns(UnfamiliarWarning, match="rain") as caught:
        model.predict(plots[10:12].assign(rain=[3, 900]))
    assert caught[0].filename == __file__
    assert [bool(it) for it in model.cautions(plots[10:12].assign(rain=[3, 900]))] == [False, True]


def test_saved_files_work_on_the_command_line(cli, plots, model):
    plots.to_parquet("plots.parquet")
    for path in ("run", "model.safetensors"):
        model.save(path)
        assert cli.json(f"eval {path} plots.parquet")["n_seen"] == 40
        assert scant.load(path).predict(plots).tolist() == model.predict(plots).tolist()
    assert (scant.load("run").held_out_, scant.load("run").method) == (model.held_out_, "gp")
    cli.run("report run")
    with pytest.raises(ValueError, match="overwrite=True"):
        model.save("run")
    with pytest.raises(ValueError, match="onnx"):
        model.save("m.onnx")
    assert not Path("m.onnx").exists()
    with pytest.raises(OSError, match="cannot write"):
        model.save("absent/model.safetensors")
    Path("model.safetensors").write_bytes(Path("model.safetensors").read_bytes()[:-9])
    with pytest.raises(ValueError, match="model.safetensors"):
        scant.load("model.safetensors")


@pytest.mark.parametrize("version", [1, 2])
def test_stored_runs_of_every_format_load(cli, version):
    table = STORED / f"{version}/table.csv"
    for run in (STORED / f"{version}/table-numbers", STORED / f"{version}/table-classes"):
        expected = cli.table(f"predict {run} {table}").prediction
        np.testing.assert_allclose(scant.load(run).predict(pd.read_csv(table)), expected.astype(float), rtol=1e-6)
