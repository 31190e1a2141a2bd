"""What `audit` and `report` return."""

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
