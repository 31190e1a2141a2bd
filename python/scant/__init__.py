"""scant learns from a few labels and much unlabeled data: tables, images and texts.

    model = scant.Regressor().fit(X, y)     # NaN or None in y: unlabeled
    model.predict(new), model.predict_interval(new), model.held_out_
    model.suggest(X, n=10)                  # the rows to label next

`Regressor` and `Classifier` follow scikit-learn's conventions, and their files are those of the command line.
"""

from ._campaign import Campaign
from ._classifier import Classifier
from ._loading import load
from ._messages import ScantWarning, UnfamiliarWarning
from ._native import VERSION
from ._regressor import Regressor
from ._results import Estimate, Explanation, Report, Similar, Suspect
from ._sklearn import NotFittedError

__version__ = VERSION
__all__ = [
    "Campaign",
    "Classifier",
    "Estimate",
    "Explanation",
    "NotFittedError",
    "Regressor",
    "Report",
    "ScantWarning",
    "Similar",
    "Suspect",
    "UnfamiliarWarning",
    "load",
]

# Pickles and tracebacks then hold these public names, which outlast the files that define them.
for _public in (
    Campaign,
    Classifier,
    Estimate,
    Explanation,
    Regressor,
    Report,
    ScantWarning,
    Similar,
    Suspect,
    UnfamiliarWarning,
):
    _public.__module__ = __name__
