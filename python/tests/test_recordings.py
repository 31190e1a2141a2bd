import pickle
import wave

import numpy as np
import pandas as pd
import pytest

import scant

RATE = 8000
PACES = ["slow", "fast"] * 20
KNOWN = PACES[:10] + [None] * 20


@pytest.fixture
def series():
    """Forty recordings of two channels, of unequal lengths."""
    rng = np.random.default_rng(0)
    angles = [np.linspace(0, 12 + 20 * (i % 2), rng.integers(40, 60)) + rng.uniform(0, 6) for i in range(40)]
    return [(np.stack([np.sin(it), 9 + np.cos(it)]) + rng.normal(0, 0.1, (2, len(it)))).round(3) for it in angles]


@pytest.fixture
def sounds():
    """Forty tones of 16 bits that throb slowly or fast."""
    rng, time = np.random.default_rng(0), np.arange(4000) / RATE
    tones = [np.sin(time * rng.uniform(5000, 6000)) * (1.2 + np.sin(time * (20 + 80 * (i % 2)))) for i in range(40)]
    return [(10_000 * tone + rng.normal(0, 300, len(tone))).astype(np.int16) for tone in tones]


def test_series_as_arrays_or_frames_give_one_model(series, tmp_path):
    model = scant.Classifier(series=True).fit(series[:30], KNOWN)
    assert list(model.predict(series[30:])) == PACES[30:]
    expected = model.predict_proba(series[30:])

    frames = [pd.DataFrame({"time": np.arange(it.shape[1]) / 10, "x": it[0], "y": it[1]}) for it in series]
    of_frames = scant.Classifier(series=True).fit(frames[:30], KNOWN)
    np.testing.assert_allclose(of_frames.predict_proba([it[["y", "x"]] for it in frames[30:]]), expected, atol=1e-6)
    assert list(of_frames.predict(frames[31:32])) == ["fast"]

    model.save(tmp_path / "run")
    for other in (scant.load(tmp_path / "run"), pickle.loads(pickle.dumps(model))):
        assert other.series
        np.testing.assert_allclose(other.predict_proba([it.tolist() for it in series[30:]]), expected, atol=1e-6)
    assert all(position >= 10 for position in model.suggest(series[:30], KNOWN, n=3))
    assert len(model.audit(n=2)) == 2


def test_an_array_with_two_axes_holds_series_of_one_channel(series):
    X, heights = np.stack([it[0, :40] for it in series]), np.linspace(1, 3, 40)[np.argsort(np.arange(40) * 7 % 40)]
    model = scant.Regressor(series=True).fit((X * heights[:, None])[:30], heights[:30])
    assert model.score((X * heights[:, None])[30:], heights[30:]) > 0.7


def test_what_is_no_list_of_series_gets_its_cause(series):
    model = scant.Classifier(series=True)
    with pytest.raises(ValueError, match="transpose"):
        model.fit([it.T for it in series[:30]], KNOWN)
    with pytest.raises(ValueError, match="groupby"):
        model.fit(pd.DataFrame({"x": range(30)}), KNOWN)
    with pytest.raises(ValueError, match=r"X\[1\] is no series"):
        model.fit([series[0], ["a", "b"]], PACES[:2])


def test_sounds_as_paths_or_samples_give_one_model(sounds, tmp_path):
    paths = [tmp_path / f"{i}.wav" for i in range(40)]
    for path, samples in zip(paths, sounds, strict=True):
        with wave.open(str(path), "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes(samples.tobytes())
    model = scant.Classifier().fit(pd.Series(paths[:30]).astype(str), KNOWN)
    assert list(model.predict(paths[30:])) == PACES[30:]
    for pair in (
        lambda it: (it / 32768, RATE),
        lambda it: (RATE, np.stack([it, it], axis=1)),
        lambda it: {"array": np.stack([it, it]), "sampling_rate": RATE},
    ):
        given = list(map(pair, sounds[30:]))
        np.testing.assert_allclose(model.predict_proba(given), model.predict_proba(paths[30:]), atol=1e-6)

    with pytest.warns(scant.ScantWarning, match="silence"):
        skipping = scant.Classifier().fit([(np.zeros(900), RATE)] + [(it, RATE) for it in sounds[:30]], [None, *KNOWN])
    assert all(1 <= suspect.position <= 10 for suspect in skipping.audit(n=10))
    with pytest.raises(ValueError, match="rate"):
        model.predict(sounds[30:])
