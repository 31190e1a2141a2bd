"""What a fitted estimator can tell besides its predictions: estimates, explanations and an export."""

import json
import os
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._cells import as_array, name_of
from ._estimator import Estimator, TrainingData, require_count
from ._messages import Listener
from ._native import Answers
from ._results import Estimate, Explanation, Similar
from ._suggesting import positions_in_x, read, subjects_of

Suggestions = TypeVar("Suggestions")
# Of a remembered draw, for it to count.
LEAST_LABELED_SHARE = 0.8


@dataclass(kw_only=True, eq=False, repr=False)
class AnsweringEstimator(Estimator):
    def estimate(
        self,
        X: Any = None,
        y: Any = None,
        groups: Any = None,
        *,
        by: Any = None,
        level: float = 0.9,
        within: float | None = None,
        sample: Any = None,
    ) -> list[Estimate]:
        """The mean, or each class's share, over all examples of the training data, with an interval at this `level`.

        The labels must be a random sample, as `suggest(X, y, random=True)` draws. The estimator remembers which
        positions it has drawn or chosen itself. If others were chosen, give the random positions as `sample`.

        `by` has a value for each example, such as `X["soil"]`, and adds an estimate for each value.
        `within` is a wanted half-width, for which `more_labels` counts the labels that it would take.
        `X` and `y` are the training data, which is not kept in a pickle or a saved model.
        """
        self._require_fitted()
        if self._runs[0][1] == "null":
            raise ValueError("a model file holds no record of its training; for an estimate, load the run's folder")
        estimates = []
        with Listener(self.verbose) as listener:
            training = self._training_data(listener, X, y, groups)
            if training is None:
                raise ValueError("a model that was pickled or saved does not hold its data; call estimate(X, y)")
            for index, (run, own) in enumerate(zip(self._runs, training, strict=True)):
                values = None if by is None else values_of(by, own)
                names = None if values is None else [name_of(value, "by").strip() for value in values]
                asked = (level, names, within, *self._drawn_and_chosen(own, sample))
                answer = json.loads(Answers(self._device(listener)).estimate(listener, run, own.data, asked))
                value_of = dict(zip(names or [], values or [], strict=True))
                for row in answer["rows"]:
                    quantity = self._label(index, row["quantity"]) if answer["are_shares"] else row["quantity"]
                    estimate, lower, upper = row["estimate"] or [np.nan] * 3
                    _, alone_lower, alone_upper = row["labels_alone"] or [np.nan] * 3
                    figures = estimate, lower, upper, alone_lower, alone_upper
                    part = value_of.get(row["by"], row["by"])
                    estimates.append(Estimate(quantity, *figures, part, row["more_labels"], self.targets_[index]))
        return estimates

    def explain(self, X: Any) -> Any:
        """An `Explanation` of each example's prediction, or None for an unreadable file.

        With several targets, it gives such a list for each.
        """
        each = []
        with Listener(self.verbose) as listener:
            examples, answers = self._examples_like_model(X), Answers(self._device(listener))
            try:
                training = self._training_data(listener, None, None, None)
            except ValueError:
                # The files that the command line trained on are gone. Only the similar examples need them.
                training = None
            for index, (model, _) in enumerate(self._runs):
                own = training[index] if training else None
                found = answers.explain(listener, model, (examples.source, examples.text), own.data if own else None)
                labels = zip(own.positions, own.data.labels(), strict=True) if own else []
                known = {
                    example: Similar(position, self._whole_label(index, label))
                    for example, (position, label) in enumerate(labels)
                    if label is not None
                }
                each.append([it and self._explanation(index, it, known) for it in json.loads(found)])
        return each[0] if len(each) == 1 else each

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each column's mean absolute effect on typical rows. They add up to 1, and several targets count equally."""
        self._require_fitted()
        if not self._names or "table" not in self._schemas()[0]["input"]:
            raise AttributeError("only a model of a table without texts has feature_importances_")
        with Listener(self.verbose) as listener:
            each = [dict(Answers(self._device(listener)).importances(listener, model)) for model, _ in self._runs]
        # An array's columns are known by their positions, and a header by its text without the spaces around it.
        is_array = "array_width" in self._schemas()[0]
        names = [str(position) if is_array else name.strip() for position, name in enumerate(self._names)]
        return np.array([np.mean([own.get(name, 0.0) for own in each]) for name in names], dtype=np.float64)

    def export(self, path: str | os.PathLike[str], *, level: float = 0.9, overwrite: bool = False) -> None:
        """Writes a model of a table as an ONNX file, with an input for each column and intervals at this `level`.

        Without `overwrite`, it replaces only an earlier export.
        """
        self._require_fitted()
        with Listener(self.verbose) as listener:
            models = [model for model, _ in self._runs]
            Answers(self._device(listener)).export(listener, models, level, os.fspath(path), overwrite)

    def _draw(self, X: Any, y: Any, n: int, *, has_aim: bool) -> NDArray[np.intp]:
        if has_aim:
            raise ValueError("a random sample has no goal, space or class; leave out one of the two")
        with Listener(self.verbose) as listener:
            examples, data = read(self, listener, X, subjects_of(self, X, y, []))
            positions = positions_in_x(examples, data[0], Answers.draw(listener, data, require_count(n)))
        self._drawn: set[int] = getattr(self, "_drawn", set()) | set(positions.tolist())
        return positions

    def _note_chosen(self, suggestions: Suggestions) -> Suggestions:
        """Remembers the positions that `suggest` gives, since `y` will not show that their labels were chosen."""
        if isinstance(suggestions, np.ndarray):
            self._chosen: set[int] = getattr(self, "_chosen", set()) | set(suggestions.tolist())
        return suggestions

    def _drawn_and_chosen(self, training: TrainingData, sample: Any) -> tuple[list[int], list[int]]:
        if sample is not None:
            return examples_at(sample, training), list(range(len(training.positions)))
        drawn, chosen = (
            [example for example, position in enumerate(training.positions) if position in remembered]
            for remembered in (getattr(self, "_drawn", ()), getattr(self, "_chosen", ()))
        )
        # A draw that is mostly unlabeled was for other data, or has been given up.
        labels = training.data.labels()
        is_labeled = sum(labels[example] is not None for example in drawn) >= LEAST_LABELED_SHARE * len(drawn)
        return drawn if is_labeled else [], chosen

    def _explanation(self, target: int, found: Any, known: dict[int, Similar]) -> Explanation:
        effects: dict[str, float] = {}
        for reason in found["reasons"]:
            effects[reason["reason"]] = effects.get(reason["reason"], 0.0) + reason["effect"]
        similar = [known[it["example"]] for it in found["similar"]]
        prediction = found["value"] if found["class"] is None else self._label(target, found["class"])
        return Explanation(prediction, found["value"], found["base"], effects, similar)


def values_of(by: Any, training: TrainingData) -> list[Any]:
    """The value of `by` for each example that could be read."""
    if isinstance(by, str):
        raise ValueError(f'by takes a value for each example; give by=X["{by}"]')  # noqa: TRY004
    values = as_array(by)
    # Only files can be unreadable, and so missing from the end.
    has_room = len(values.shape) == 1 and len(values) > training.positions[-1]
    if not has_room or (len(values) > training.positions[-1] + 1 and not training.has_own_ids):
        raise ValueError(f"by has the shape {values.shape}; give one value for each example")
    return list(values[training.positions])


def examples_at(sample: Any, training: TrainingData) -> list[int]:
    """The examples at some positions of `X`."""
    positions = np.asarray(sample)
    if positions.ndim != 1 or positions.dtype.kind not in "iu" or not np.isin(positions, training.positions).all():
        raise ValueError("sample must hold positions in X, as suggest(X, y, random=True) gives them")
    return [int(example) for example in np.flatnonzero(np.isin(training.positions, positions))]
