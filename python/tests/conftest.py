import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]
BINARY = os.environ.get("SCANT", str(ROOT / "target/debug/scant"))
os.environ |= {"SCANT_DEVICE": "cpu", "SCANT_CACHE": ""}
if "PYTHONPATH" in os.environ:
    os.environ["PYTHONPATH"] = os.path.abspath(os.environ["PYTHONPATH"])


class Cli:
    def call(self, line, **more):
        return subprocess.run([BINARY, *line.split()], capture_output=True, timeout=300, check=False, **more)

    def run(self, line, **more):
        done = self.call(line, **more)
        assert done.returncode == 0, done.stderr.decode()
        return done

    def json(self, line, **more):
        return json.loads(self.run(f"{line} --json", **more).stdout)

    def table(self, line, **more):
        return pd.DataFrame(self.json(line, **more))

    def refusal(self, line):
        done = self.call(f"{line} --quiet")
        assert (done.returncode, done.stdout) == (2, b""), done.stderr
        return done.stderr.decode()


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """The command line, in an empty current folder."""
    monkeypatch.chdir(tmp_path)
    return Cli()


@pytest.fixture
def plots():
    """Every kind of column, with blanks. The first 40 of the 80 rows have a `crop`."""
    rng, count = np.random.default_rng(0), 80
    days = rng.integers(0, 300, count)
    frame = pd.DataFrame(
        {
            "rain": rng.uniform(0, 9, count).round(3),
            "sun": rng.uniform(0, 1, count).astype("float32"),
            "soil": pd.Categorical(rng.choice(["clay", "sand", "loam"], count)),
            "seed": rng.choice(["old", "new"], count),
            "rows": pd.array(rng.integers(2, 9, count), dtype="Int64"),
            "watered": rng.random(count) > 0.5,
            "sown": pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"),
            "seen": pd.Timestamp("2024-03-01", tz="Europe/Berlin")
            + pd.to_timedelta(rng.integers(0, 10**6, count), "s"),
        }
    )
    frame["crop"] = (frame.rain + 3 * (frame.soil == "loam") + days / 100 + rng.normal(0, 0.3, count)).round(2)
    for row, column in enumerate(["rain", "sun", "soil", "seed", "rows", "sown", "seen"]):
        frame.loc[[row, 50 + row], column] = None
    frame.loc[40:, "crop"] = np.nan
    return frame


@pytest.fixture
def pictures():
    """Sixty noisy pictures of a bar, and which way each runs."""
    rng = np.random.default_rng(0)
    images, ways = rng.integers(0, 60, (60, 16, 16, 3), dtype=np.uint8), ["across", "down"] * 30
    for image, way, at in zip(images, ways, rng.integers(2, 12, 60), strict=True):
        (image if way == "across" else image.swapaxes(0, 1))[at : at + 3] += 180
    return images, ways


@pytest.fixture
def tickets():
    """Ninety short texts, and their topics."""
    rng = np.random.default_rng(0)
    words = {
        "billing": ["invoice", "refund", "charged", "card", "price"],
        "delivery": ["parcel", "late", "courier", "address", "tracking"],
        "login": ["password", "locked", "reset", "account", "code"],
    }
    topics = list(words) * 30
    return [f"Hello, {' '.join(rng.choice(words[it], 4))} on order {i}." for i, it in enumerate(topics)], topics
