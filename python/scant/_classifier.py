"""The estimator of classes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ._answers import AnsweringEstimator
from ._cells import is_number, name_of, objects
from ._estimator import TrainingData
from ._examples import Examples
from ._labels import Target, marks_of, targets_of
from ._messages import Listener, warn
from ._native import Model, Source
from ._sklearn import ClassifierMixin
from ._suggesting import to_label
from ._tags import LISTS, micro_f1, tags_in, with_unknown


@dataclass(kw_only=True, eq=False, repr=False)
class Classifier(ClassifierMixin, AnsweringEstimator):
    """Learns classes or tags from a few labels and much unlabeled data, and gives calibrated probabilities.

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
    class_shares : The classes' true shares, as a dict, or "labels" for those of the labels. By default they are
        estimated from the unlabeled examples.
    tags : Each label is any number of tags. Lists in `y` say so by themselves; strings like "a|b" need this.
    classes : The classes' names, or a dict of their descriptions. With a pretrained encoder, texts then need no label.

    Attributes
    ----------
    classes_ : The classes, in the order of the columns of `predict_proba`; with several targets, a list of those.
    held_out_ : The cross-validated score, as a dict; with several targets, one for each by name.
    feature_importances_ : For a table, each column's share of the effects that `explain` gives.
    left_out_columns_ : The columns that are not learned from, each with the reason.
    targets_, n_features_in_, feature_names_in_ : The names of the targets; the columns of `X`.
    """

    class_shares: Mapping[Any, float] | str | None = None
    tags: bool = False
    classes: Sequence[Any] | Mapping[Any, str] | None = None

    _TASK: ClassVar[str] = "classification"

    def predict_proba(self, X: Any) -> Any:
        """An array with a row for each example and a column for each class; with several targets, a list of those."""
        each = self._probabilities(X)
        return each[0] if len(each) == 1 else each

    def predict(self, X: Any) -> NDArray[Any]:
        """Each example's likeliest class or list of tags, or None for an unreadable file.

        Several targets each have a column.
        """
        each, outputs = [], self._probabilities(X)
        for classes, probabilities, threshold in zip(self._classes, outputs, self._thresholds(), strict=True):
            likeliest, is_unread = classes.values[probabilities.argmax(axis=1)], np.isnan(probabilities[:, 0])
            if threshold is not None:
                likeliest = objects([classes.values[row >= threshold].tolist() for row in probabilities])
            each.append(np.where(is_unread, np.array(None), likeliest) if is_unread.any() else likeliest)
        are_alike = len({own.dtype.kind for own in each}) == 1
        return self._per_target(each if are_alike else [own.astype(object) for own in each])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy, or for tags the micro F1, on the examples that have a label, as a mean over the targets."""
        scores, each = [], self._probabilities(X, warns=False)
        targets = self._targets_like_model(y, len(each[0]))
        for index, (target, probabilities, schema) in enumerate(zip(targets, each, self._schemas(), strict=True)):
            classes, threshold = self._classes[index], self._thresholds()[index]
            names, blanks = target.names(), {"", *marks_of(schema)}
            has_label = np.array([name.strip() not in blanks for name in names])
            known, weights = self._scored(has_label & ~np.isnan(probabilities[:, 0]), sample_weight)
            if threshold is not None:
                truths = self._tags_of_labels(index, X, y)
                guesses = [set(np.array(classes.names)[row >= threshold]) for row in probabilities[known]]
                scores.append(micro_f1([truths[at] for at in np.flatnonzero(known).tolist()], guesses, weights))
                continue
            are_right = np.array([classes.index(name) for name in names]) == probabilities.argmax(axis=1)
            scores.append(np.average(are_right[known], weights=weights))
        return float(np.mean(scores))

    def suggest(
        self, X: Any, y: Any = None, *, n: int = 10, of_class: Any = None, random: bool = False
    ) -> NDArray[np.intp]:
        """The positions in `X` of the `n` examples to label next, best first. It works before `fit` too.

        It skips the examples that have a label in `y` or in the target's column of `X`, and those that it has learned.
        With `of_class`, it hunts for more examples of that class.
        With `random`, it draws a sample for `estimate`, which also holds the labeled examples that the draw meets.
        """
        if random:
            return self._draw(X, y, n, has_aim=of_class is not None)
        return self._note_chosen(to_label(self, X, y, n, None if of_class is None else name_of(of_class, "of_class")))

    def _thresholds(self) -> list[float | None]:
        """For each target of tags, the probability from which a tag is predicted."""
        return [model.tag_threshold() for model, _ in self._runs]

    def _tags_of_labels(self, target: int, X: Any, y: Any) -> dict[int, set[Any]]:
        """The tags at each labeled position, split and spelled as the model reads them."""
        with Listener(self.verbose) as listener:
            examples, readings = self._readings_like_model(X, y)
            (own,) = self._read(listener, examples, [readings[target]], None)
        labels = zip(own.positions, own.data.labels(), own.data.count_tags(), strict=True)
        # Tags that the model lacks have no name here, but still count as missed.
        return {at: with_unknown(tags_in(label), count) for at, label, count in labels if label}

    def _targets(self, y: Any, count: int | None) -> list[Target]:
        return targets_of(y, count, as_tags=self.tags)

    def _task(self, target: Target | None, like: Model | None) -> str:
        has_tags = like.tag_threshold() is not None if like else self.tags or bool(target and target.has_lists)
        return "tags" if has_tags else self._TASK

    def _listed_classes(self) -> Source | None:
        if self.classes is None:
            return None
        if isinstance(self.classes, str):
            raise ValueError("classes is a list of names, or a dict of their descriptions")  # noqa: TRY004
        described = self.classes if isinstance(self.classes, Mapping) else dict.fromkeys(self.classes, "")
        names = [name_of(name, "classes") for name in described]
        return Source.table(
            "classes", [("class", ("text", names)), ("description", ("text", list(described.values())))]
        )

    def _options(self) -> dict[str, Any]:
        shares = self.class_shares
        if isinstance(shares, Mapping):
            shares = {name_of(name, "class_shares"): share for name, share in shares.items()}
        return {"class_shares": shares} | super()._options()

    def _check_targets(self, examples: Examples, targets: list[Target]) -> None:
        super()._check_targets(examples, targets)
        for target in targets:
            if len(names := set(target.names()) - {""}) == 1 and self.classes is None:
                raise ValueError(f'{target.place} has only one class, "{min(names)}"; label examples of another too')

    def _probabilities(self, X: Any, *, warns: bool = True) -> list[NDArray[np.float64]]:
        outputs = self._predict(X, warns=warns)
        return [values[:, classes.columns] for (values, _), classes in zip(outputs, self._classes, strict=True)]

    def _learn_labels(self, targets: list[Target], training: list[TrainingData]) -> None:
        each = []
        listed = {name_of(value, "classes"): value for value in ([] if self.classes is None else self.classes)}
        for target, own, schema, threshold in zip(targets, training, self._schemas(), self._thresholds(), strict=True):
            names = schema["classes"]
            if threshold is not None:
                tags = (tag for label in target.values if isinstance(label, LISTS) for tag in label)
                given = listed | {name_of(tag, target.place): tag for tag in tags}
                each.append(Classes.of([given.get(name, name) for name in names], names, np.dtype(object)))
                continue
            values, written = {}, target.names()
            for position, name in zip(own.positions, own.data.labels(), strict=True):
                if name is not None and (name not in values or written[position] == name):
                    values[name] = target.values[position]
            if merged := sorted({written[at].strip() for at in own.positions} - {"", *values, *marks_of(schema)}):
                warn(f"{target.place}: {', '.join(map(repr, merged[:5]))} counted as other spellings of a class")
            dtype = target.values.dtype if len(values) == len(names) else np.dtype(object)
            each.append(Classes.of([(listed | values).get(name, name) for name in names], names, dtype))
        self._set_classes(each)

    def _set_classes(self, each: list["Classes"]) -> None:
        self._classes = each
        self.classes_: Any = each[0].values if len(each) == 1 else [classes.values for classes in each]

    def _whole_label(self, target: int, written: str) -> Any:
        is_class = self._thresholds()[target] is None
        return self._label(target, written) if is_class else [self._label(target, tag) for tag in tags_in(written)]

    def _label(self, target: int, name: str) -> Any:
        index = self._classes[target].index(name)
        return name if index is None else self._classes[target].values.tolist()[index]


@dataclass
class Classes:
    """One target's classes, in Python's order."""

    values: NDArray[Any]
    # For each class, its name in the model and its column among the model's probabilities.
    names: list[str]
    columns: list[int]

    @staticmethod
    def of(values: list[Any], names: list[str], dtype: np.dtype[Any]) -> "Classes":
        are_numbers = all(map(is_number, values))
        are_alike = are_numbers or len({type(value) for value in values}) == 1
        columns = sorted(range(len(values)), key=(values if are_alike else names).__getitem__)
        ordered = [values[column] for column in columns]
        if dtype.kind != "O" or are_numbers or all(isinstance(value, (bool, np.bool_)) for value in values):
            array = np.array(ordered, dtype=None if dtype.kind == "O" else dtype)
        else:
            array = objects(ordered)
        return Classes(array, [names[column] for column in columns], columns)

    def index(self, name: str) -> int | None:
        if name in self.names:
            return self.names.index(name)
        alike = [index for index, own in enumerate(self.names) if own.casefold() == " ".join(name.casefold().split())]
        return alike[0] if len(alike) == 1 else None
