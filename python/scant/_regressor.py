"""The estimator of numbers."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, overload

import numpy as np
from numpy.typing import NDArray

from ._answers import AnsweringEstimator
from ._campaign import Campaign
from ._cells import is_blank
from ._estimator import TrainingData
from ._labels import Target, marks_of
from ._sklearn import RegressorMixin
from ._suggesting import Bounds, Goals, Space, to_label, to_try


@dataclass(kw_only=True, eq=False, repr=False)
class Regressor(RegressorMixin, AnsweringEstimator):
    """Learns numbers from a few labels and much unlabeled data, and gives each prediction an interval.

    Parameters
    ----------
    method : How to train. "auto" blends several methods by their held-out errors.
    pretrained : An encoder of images, texts or sounds. "auto", or a name on the Hugging Face hub, is downloaded.
    text : The column of texts to learn from, or a list of them, in place of all other columns.
    series : Each item of X is a series: an array of (steps,) or (channels, steps), or a frame or a CSV file's path
        with a row for each step. Their lengths may differ.
    categories, ignore : Columns that hold categories even if they look like numbers; columns to leave out.
    order : The column that orders the rows in time. By default it is looked for; "none" says that there is none.
    labels_as_written : Takes "NA", "?" and -1 for labels, where they would otherwise mean "no label".
    missing : More marks for a missing cell or label, such as -9999.
    image_size : The side, or (height, width), that images are stretched to.
    folds, steps, time : Folds of the labels; updates in each stage; or seconds for a network to train, in their place.
    options : The other options under Tuning and Images in `scant help train`, such as {"no_flip": True}.
    random_state : Decides every random draw.
    device, threads : "cpu", or a GPU's index or name; the threads of the CPU. By default a GPU for large jobs, and
        all cores.
    verbose : Shows notes and progress on standard error.
    scale : "linear" or "log", the scale on which the number is learned. By default held-out labels decide.
    range : The least and the greatest value that the target can take, such as (0, 100) or (0, None).
    trust_labels : Learns from every number, even one that looks like a slipped decimal point.

    Attributes
    ----------
    held_out_ : The cross-validated score, as a dict; with several targets, one for each by name.
    left_out_labels_ : The positions of the labels that looked mistyped.
    feature_importances_ : For a table, each column's share of the effects that `explain` gives.
    left_out_columns_ : The columns that are not learned from, each with the reason.
    targets_, n_features_in_, feature_names_in_ : The names of the targets; the columns of `X`.
    """

    scale: str | None = None
    range: tuple[float | None, float | None] | None = None
    trust_labels: bool = False

    _TASK: ClassVar[str] = "regression"

    @overload
    def predict(self, X: Any, return_std: Literal[False] = False) -> NDArray[np.float64]: ...
    @overload
    def predict(self, X: Any, return_std: Literal[True]) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...
    def predict(self, X: Any, return_std: bool = False) -> Any:
        """A number for each example, and on request its standard deviation. Several targets each have a column."""
        outputs = self._per_target([values for values, _ in self._predict(X)])
        return (outputs[..., 0].copy(), outputs[..., 1].copy()) if return_std else outputs[..., 0].copy()

    def predict_interval(self, X: Any, level: float = 0.9) -> NDArray[np.float64]:
        """Intervals that should hold a share `level` of the true values. The last axis has the lower and upper end."""
        if not 0 < level < 1:
            raise ValueError(f"level must be between 0 and 1, like 0.9; got {level}")
        return self._per_target([values[:, 2:].copy() for values, _ in self._predict(X, level)])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² on the examples that have a label, as a mean over the targets."""
        scores, outputs = [], self._predict(X, warns=False)
        targets = self._targets_like_model(y, len(outputs[0][1]))
        for target, (values, _), schema in zip(targets, outputs, self._schemas(), strict=True):
            marks = marks_of(schema)
            cells = zip(target.values, target.names(), strict=True)
            truths = np.array([np.nan if is_blank(value) or name in marks else float(value) for value, name in cells])
            known, weights = self._scored(~np.isnan(truths + values[:, 0]), sample_weight)
            error = np.average((truths[known] - values[known, 0]) ** 2, weights=weights)
            spread = np.average((truths[known] - np.average(truths[known], weights=weights)) ** 2, weights=weights)
            scores.append(1 - error / spread if spread else np.nan)
        return float(np.mean(scores))

    @overload
    def suggest(
        self,
        X: Any,
        y: Any = None,
        *,
        n: int = 10,
        maximize: Goals = None,
        minimize: Goals = None,
        require: Bounds = None,
        space: Space | None = None,
        return_campaign: Literal[True],
    ) -> tuple[Any, Campaign]: ...
    @overload
    def suggest(
        self,
        X: Any,
        y: Any = None,
        *,
        n: int = 10,
        maximize: Goals = None,
        minimize: Goals = None,
        require: Bounds = None,
        space: None = None,
        return_campaign: Literal[False] = False,
        random: bool = False,
    ) -> NDArray[np.intp]: ...
    @overload
    def suggest(
        self,
        X: Any,
        y: Any = None,
        *,
        n: int = 10,
        maximize: Goals = None,
        minimize: Goals = None,
        require: Bounds = None,
        space: Space,
        return_campaign: Literal[False] = False,
    ) -> Any: ...
    def suggest(
        self,
        X: Any,
        y: Any = None,
        *,
        n: int = 10,
        maximize: Goals = None,
        minimize: Goals = None,
        require: Bounds = None,
        space: Space | None = None,
        return_campaign: bool = False,
        random: bool = False,
    ) -> Any:
        """The positions in `X` of the `n` examples to measure next, best first. It works before `fit` too.

        It skips the examples that have a label in `y` or in the target's column of `X`, and those that it has learned.
        With `random`, it draws a sample for `estimate`, which also holds the labeled examples that the draw meets.

        With `maximize` or `minimize` it seeks the best value, and not a better model. Each is True, or names targets or
        columns of `X`; several goals are traded off. With a `space`, such as
        {"flour": (40, 70), "yeast": ["dry", "fresh"]} or a TOML file, it returns new rows, as a frame like `X` or else
        as a dict of columns.

        `require` takes bounds like "cost<=60", on other outcomes or on weighted sums of inputs. A result may be
        "failed". With `return_campaign`, a `Campaign` follows the picks: their predictions, and the best run so far.
        """
        has_aim = any(aim is not None and aim is not False for aim in (maximize, minimize, space))
        if (require or return_campaign) and not has_aim:
            raise ValueError("require and return_campaign need a goal or a space; add maximize, minimize or space")
        if random:
            return self._draw(X, y, n, has_aim=has_aim)
        if not has_aim:
            return self._note_chosen(to_label(self, X, y, n))
        picks, campaign = to_try(self, X, y, n, maximize, minimize, require, space)
        picks = self._note_chosen(picks)
        return (picks, campaign) if return_campaign else picks

    def _options(self) -> dict[str, Any]:
        return {"scale": self.scale, "range": self.range, "trust_labels": self.trust_labels} | super()._options()

    def _learn_labels(self, targets: list[Target], training: list[TrainingData]) -> None:
        positions = set()
        for own, result in zip(training, self._results(), strict=True):
            left_out = set(result["left_out"])
            positions |= {at for at, id in zip(own.positions, own.data.ids(), strict=True) if id in left_out}
        self.left_out_labels_ = np.array(sorted(positions), dtype=np.intp)

    def _label(self, target: int, name: str) -> float:
        return float(name)
