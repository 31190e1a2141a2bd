"""The manual's Python runs as written."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.filterwarnings("ignore::scant.ScantWarning")
def test_the_notebook_and_the_reference(cli, plots):
    plots.rename(columns={"crop": "yield"}).to_parquet("plots.parquet")
    names = {}
    for page in ("README.md", "docs/guide.md", "docs/guide.md", "docs/python.md"):  # a cell may be run twice
        blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
        assert blocks
        exec("\n".join(blocks), names)  # noqa: S102
    frame = names["frame"]
    assert frame["yield"].between(frame.lower, frame.upper).sum() >= 32 and names["to_measure"]["yield"].isna().all()
    assert len(names["suspects"]) == 5 and cli.json("eval harvest plots.parquet")["n"] == 40
