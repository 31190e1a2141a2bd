"""What `audit`, `estimate`, `explain` and `report` return."""

import html
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple


class Suspect(NamedTuple):
    """A label that may be wrong. A list of them makes a frame: `pandas.DataFrame(model.audit())`."""

    position: int
    """The example's position in `X`."""
    label: Any
    suggested: Any
    """What the other labels suggest."""
    score: float
    """For a number, the distance in standard deviations; for a class, the log odds of the likeliest other."""
    target: str
    id: str | None
    """The path of an image file, or the example's id in a run of the command line."""


class Estimate(NamedTuple):
    """A mean or a share. A list of them makes a frame. The figures are NaN for a part with too few labels."""

    quantity: Any
    """The word "mean", or a class."""
    estimate: float
    lower: float
    upper: float
    labels_alone_lower: float
    labels_alone_upper: float
    by: Any
    """The value of `by` whose examples it is of, or None for all examples."""
    more_labels: int | None
    """How many more random labels `within` would take."""
    target: str


class Similar(NamedTuple):
    """A labeled example of the training data."""

    position: int
    label: Any


class Explanation(NamedTuple):
    """Why an example got its prediction."""

    prediction: Any
    value: float
    """The predicted number, or the probability of the predicted class. It is `base` plus all `effects`."""
    base: float | None
    effects: dict[str, float]
    """Of each column or word, the largest first. Images and recordings have none, and no `base`."""
    similar: list[Similar]
    """The labeled examples that are most like it, if the training data is at hand."""


@dataclass(frozen=True, repr=False)
class Report:
    """One self-contained HTML page, which a notebook displays."""

    html: str

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the page to a file."""
        Path(path).write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles out of the notebook.
        style = "width: 100%; height: 720px; border: 0"
        return f'<iframe sandbox title="scant report" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'

    def __repr__(self) -> str:
        return "<scant.Report: display it in a notebook, or save() it as HTML>"
