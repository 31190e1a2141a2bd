"""What `suggest` expects of its picks, and where the campaign stands."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Campaign:
    """What `suggest` returns beside its picks, with `return_campaign=True`. NaN stands for what cannot be told yet."""

    predictions: dict[str, NDArray[np.float64]]
    """For each goal and bounded outcome, a prediction for each pick."""
    intervals: dict[str, NDArray[np.float64]]
    """Likewise, the lower and the upper end of a 90% interval."""
    chance: NDArray[np.float64]
    """Each pick's chance of succeeding and meeting all bounds."""
    best: NDArray[np.intp]
    """The position in `X` of the best run so far that meets the bounds, or of all on the goals' trade-off."""
    chance_to_beat: float
    """Roughly the chance that some pick beats the best, or while there is none, that some pick meets the bounds."""
    summary: str
    """The last two in a sentence."""
