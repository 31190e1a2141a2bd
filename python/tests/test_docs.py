"""The manual's Python runs as written."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.filterwarnings("ignore::scant.ScantWarning")
def test_the_notebook_and_the_reference(cli, plots):
    plots.to_parquet("plots.parquet")
    names = {"new": plots}
    for page in ("docs/guide.md", "docs/python.md", "README.md"):
        blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
        assert blocks
        exec("\n".join(blocks), names)  # noqa: S102
    frame = names["frame"]
    assert frame.crop.between(frame.lower, frame.upper).sum() >= 32 and names["to_measure"].crop.isna().all()
    assert len(names["suspects"]) == 5 and cli.json("eval harvest plots.parquet")["n"] == 40
