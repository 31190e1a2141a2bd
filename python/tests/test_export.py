"""ONNX Runtime gives what `predict` does, for each head and each way to read a column."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

import scant

pytestmark = pytest.mark.filterwarnings("ignore::scant.ScantWarning")


def run_onnx(path: str, frame: pd.DataFrame) -> pd.DataFrame:
    onnx.checker.check_model(path, full_check=True)
    session, inputs = onnxruntime.InferenceSession(path), {}
    for port in session.get_inputs():
        column = frame[port.name]
        if port.type == "tensor(string)":
            inputs[port.name] = column.astype(object).fillna("").to_numpy(dtype=object)
        elif column.dtype.kind == "M":
            since = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
            inputs[port.name] = since.dt.total_seconds().to_numpy()
        else:
            inputs[port.name] = column.to_numpy(dtype=float, na_value=np.nan)
    return pd.DataFrame(
        dict(zip([port.name for port in session.get_outputs()], session.run(None, inputs), strict=True))
    )


def assert_agrees(cli: Any, train: pd.DataFrame, new: pd.DataFrame, flags: str, unit: float) -> str:
    """Returns the model's description, for the test to see that it has the parts that were meant."""
    train.to_parquet("train.parquet")
    new.to_parquet("new.parquet")
    cli.run(f"train train.parquet {flags} -o run")
    cli.run("export run -o model.onnx --interval 0.8")
    got = run_onnx("model.onnx", new)
    more = "--probabilities" * any(name.endswith("confidence") for name in got)
    wanted = cli.table(f"predict run new.parquet --interval 0.8 {more}").drop(columns="id")
    assert sorted(got) == sorted(wanted)
    for name, column in wanted.items():
        if column.dtype.kind == "f":
            np.testing.assert_allclose(got[name], column, rtol=0, atol=1e-3 * unit, equal_nan=False, err_msg=name)
        else:
            assert got[name].tolist() == column.tolist(), name
    file = Path("run/model.safetensors").read_bytes()
    return json.dumps(json.loads(file[8 : 8 + int.from_bytes(file[:8], "little")])).replace("\\", "")


@pytest.fixture
def new(plots: pd.DataFrame) -> pd.DataFrame:
    """The plots, and some with other spellings, an unseen category, and far values."""
    odd = plots[10:16].assign(soil=["cLay", " clay ", "LOAM.", "peat", "sa_nd", "?"], rain=[1, 2, 3, 4, 40, -30])
    return pd.concat([plots, odd, plots[20:22].assign(sown=pd.Timestamp("2031-05-05"))], ignore_index=True)


@pytest.mark.parametrize(
    ("flags", "parts"),
    [
        ("", ['"gp"', '"trees"']),
        ("--method linear --range 0,15", ['"head":"linear"']),
        ("--method forest --scale log", ['"forest"', '"relative"']),
        ("--method nn --steps 30", ['"head":"linear"', "encoder.1.weight"]),
        ("--method dkl --steps 30", ['"rbf"']),
        ("--method gp --order sown --split later", ['"tested_gap"']),
    ],
)
def test_numbers(cli: Any, plots: pd.DataFrame, new: pd.DataFrame, flags: str, parts: list[str]) -> None:
    description = assert_agrees(cli, plots, new, f"--target crop {flags}", plots.crop.std())
    assert all(part in description for part in parts)


@pytest.mark.parametrize("flags", ["", "--method forest", "--method gp --class-shares low=0.9"])
def test_classes(cli: Any, plots: pd.DataFrame, new: pd.DataFrame, flags: str) -> None:
    plots["crop"] = pd.cut(plots.crop, [-9, 5, 8, 99], labels=["low", "mid", "high"])
    assert "classification" in assert_agrees(cli, plots, new, f"--target crop {flags}", 1)


def test_several_targets_share_their_inputs(cli: Any, plots: pd.DataFrame, new: pd.DataFrame) -> None:
    assert "models.1" in assert_agrees(cli, plots, new, "--target crop,seed --method linear", 1)


def test_known_and_new_groups_get_their_own_blends(cli: Any) -> None:
    rng, farms = np.random.default_rng(0), np.repeat(np.arange(16), 6)
    frame = pd.DataFrame({"farm": [f"F{farm}" for farm in farms], "rain": rng.random(96)})
    frame["crop"] = frame.rain + 3 * rng.normal(size=16)[farms] + rng.normal(0, 0.1, 96)
    description = assert_agrees(
        cli, frame[:72].sample(frac=1, random_state=0), frame, "--target crop", frame.crop.std()
    )
    assert '"centres"' in description and '"blends":[{' in description


def test_inducing_points(cli: Any) -> None:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((1100, 2)), columns=["a", "b"])
    frame["y"] = np.sin(6 * frame.a) * frame.b + rng.normal(0, 0.1, len(frame))
    flags = "--target y --steps 5 --batch 64 --folds 2 --trust-labels --memory 16M"
    assert "gp.inducing_points" in assert_agrees(cli, frame, frame[:50], flags, frame.y.std())


def test_spectra_with_gaps(cli: Any) -> None:
    rng, axis = np.random.default_rng(0), np.linspace(0, 1, 43)
    fat = rng.random(50)
    spectra = (
        np.outer(fat, np.exp(-((axis - 0.4) ** 2) / 0.01)) + np.outer(rng.normal(size=50), axis) + np.sin(5 * axis)
    )
    spectra = spectra * rng.uniform(0.5, 2, (50, 1)) + rng.normal(0, 0.003, (50, 43))
    frame = pd.DataFrame(spectra, columns=[f"{1100 + 2 * i}nm" for i in range(43)]).assign(fat=fat)
    new = frame.copy()
    new.iloc[0, :3] = new.iloc[1, 10:14] = new.iloc[2, 40:43] = new.iloc[3, :43] = np.nan
    assert '"spectrum"' in assert_agrees(cli, frame[:40], new, "--target fat", fat.std())


def test_embeddings_go_through_the_trunk(cli: Any) -> None:
    rng, kinds = np.random.default_rng(0), np.arange(90) % 3
    frame = pd.DataFrame(rng.normal(size=(3, 100))[kinds] + 2 * rng.normal(size=(90, 100))).add_prefix("e")
    frame["kind"] = [f"k{kind}" if row < 30 else None for row, kind in enumerate(kinds)]
    assert '"projected"' in assert_agrees(cli, frame, frame, "--target kind", 1)


def test_python_exports_and_only_an_earlier_export_is_replaced(cli: Any, plots: pd.DataFrame) -> None:
    X, y = plots[["rain", "soil"]].rename(columns={"soil": "status"}), plots.crop
    model = scant.Regressor(method="gp").fit(X, y)
    with pytest.warns(scant.ScantWarning) as heard:
        model.export("model.onnx", level=0.5)
    assert all(any(words in str(it.message) for it in heard) for words in ("holds labeled training rows", '"status_"'))
    got = run_onnx("model.onnx", X)
    np.testing.assert_allclose(got[["lower", "upper"]], model.predict_interval(X, 0.5), atol=1e-3, equal_nan=False)
    model.export("model.onnx")
    model.save("run")
    assert b"holds labeled training rows" in cli.run("export run -o model.onnx").stderr
    Path("notes.onnx").write_text("mine")
    for name in "notes.onnx", "model.csv", "run/model.safetensors":
        with pytest.raises(ValueError, match=name):
            model.export(name)
        assert name in cli.refusal(f"export run -o {name}")

    plots.to_parquet("plots.parquet")
    for method, says in ("gp", True), ("linear", False):
        notes = cli.run(f"train plots.parquet --target crop --method {method} -o {method}").stderr
        assert (b"holds labeled training rows" in notes) == says
        assert (b"holds labeled training rows" in cli.run(f"export {method} -o model.onnx").stderr) == says
