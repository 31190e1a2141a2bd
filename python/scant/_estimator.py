"""What `Regressor` and `Classifier` share: their arguments, fitting, and all that they do with a fitted model."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from ._cells import name_of
from ._devices import open_device
from ._examples import Examples, Expected, examples_of, of_text_columns
from ._labels import Target, numbered_groups, targets_of, warn_if_misaligned
from ._messages import Listener, UnfamiliarWarning, warn
from ._native import Data, Device, Model, Source
from ._reading import Reading
from ._results import Report, Suspect
from ._sklearn import BaseEstimator, NotFittedError

Columns = str | int | Sequence[str | int] | None


@dataclass
class TrainingData:
    """One target's data, and where each of its examples is in `X`."""

    data: Data
    positions: list[int]
    has_own_ids: bool


def as_list(values: Any) -> list[Any]:
    return [] if values is None else list(values) if np.ndim(values) else [values]


def require_count(n: int) -> int:
    if not isinstance(n, Integral) or n < 1:
        raise ValueError(f"n must be a whole number, 1 or more; got {n!r}")
    return int(n)


@dataclass(kw_only=True, eq=False, repr=False)
class Estimator(BaseEstimator):
    method: str = "auto"
    pretrained: str | os.PathLike[str] | None = None
    text: str | Sequence[str] | None = None
    series: bool = False
    categories: Columns = None
    ignore: Columns = None
    order: str | int | None = None
    labels_as_written: bool = False
    missing: str | float | Sequence[str | float] | None = None
    image_size: int | tuple[int, int] | None = None
    folds: int | None = None
    steps: int | None = None
    time: float | None = None
    options: Mapping[str, Any] | None = None
    random_state: int | np.random.RandomState | None = 0
    device: str | int | None = None
    threads: int | None = None
    verbose: bool = False

    _TASK: ClassVar[str]

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learns from all examples of `X`. Those whose `y` is None or NaN are unlabeled.

        `X` is a frame, an array, or a list of texts, of images as paths or arrays, of sounds as paths or as pairs of
        samples and rate, or of `series`. A `y` with several columns gives several targets.
        Examples with the same value in `groups`, such as a patient's, are held out together.
        Without `groups`, they are looked for in `X`; `groups="none"` says that there are none.
        """
        if y is None and self._listed_classes() is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        with Listener(self.verbose) as listener:
            examples, device = self._examples(X), self._device(listener)
            targets = self._targets([None] * examples.count if y is None else y, examples.count)
            self._check_targets(examples, targets)
            warn_if_misaligned(X, y)
            readings = [self._reading(examples, target, "training") for target in targets]
            training = self._read(listener, examples, readings, groups)
            data = [own.data for own in training]
            left_out = dict(data[0].left_out_columns())
            runs = [(model, json.loads(record)) for model, record in device.train(listener, data)]
        for _, record in runs:
            record["config"]["warnings"] = listener.warnings
        self._adopt([(model, json.dumps(record)) for model, record in runs], examples.names)
        self._training = training
        self.left_out_columns_ = left_out
        self._learn_labels(targets, self._training)
        return self

    def cautions(self, X: Any) -> NDArray[np.object_]:
        """For each example, why its prediction is doubtful, or an empty string."""
        each = zip(*(cautions for _, cautions in self._predict(X, warns=False)), strict=True)
        return np.array([next(filter(None, own), "") for own in each], dtype=object)

    def audit(self, X: Any = None, y: Any = None, groups: Any = None, *, n: int = 20) -> list[Suspect]:
        """The `n` labels that are likeliest to be wrong, worst first. Without `X` and `y`, those of training."""
        n, suspects = require_count(n), []
        with Listener(self.verbose) as listener:
            training = self._training_data(listener, X, y, groups)
            if training is None:
                raise ValueError("a model that was pickled or saved does not hold its data; call audit(X, y)")
            for index, (run, own) in enumerate(zip(self._runs, training, strict=True)):
                labels, ids = own.data.labels(), own.data.ids()
                for example, suggested, score in self._device(listener).audit(listener, run, own.data)[:n]:
                    label, other = (self._whole_label(index, name or "") for name in (labels[example], suggested))
                    own_id = ids[example] if own.has_own_ids else None
                    suspects.append(Suspect(own.positions[example], label, other, score, self.targets_[index], own_id))
        return sorted(suspects, key=lambda suspect: -suspect.score)[:n]

    def report(
        self, X: Any = None, y: Any = None, groups: Any = None, *, test: tuple[Any, Any] | None = None
    ) -> Report:
        """How good the model is, what drives it, and what to do next.

        It scores on `test=(X, y)`, or else on held-out labels.
        `X` and `y` are the training data, which is not kept in a pickle or a saved model.
        """
        self._require_fitted()
        if self._runs[0][1] == "null":
            raise ValueError("a model file holds no record of its training; for a report, load the run's folder")
        with Listener(self.verbose) as listener:
            training = self._training_data(listener, X, y, groups)
            data: Sequence[Data | None] = [own.data for own in training] if training else [None] * len(self._runs)
            if training is None:
                warn("the report goes without the training data, which this model does not hold; call report(X, y)")
            elif X is not None and not all(map(Model.has_learned, self._runs, (own.data for own in training))):
                raise ValueError("X and y are not the training data; to score on other data, pass test=(X, y)")
            tests = [None] * len(self._runs) if test is None else self._readings_like_model(*test)[1]
            return Report(self._device(listener).report(listener, list(zip(self._runs, data, tests, strict=True))))

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Writes a model file if `path` ends in `.safetensors`, and otherwise a run's folder, which `report` needs.

        `scant.load` and the command line read both. A run's folder is replaced only with `overwrite`. A name that
        promises another format, such as `model.onnx`, is refused; `export` writes that.
        """
        self._require_fitted()
        with Listener(self.verbose) as listener:
            Model.save(listener, self._runs, os.fspath(path), Path(path).suffix.lower() != ".safetensors", overwrite)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_training"}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_runs")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.target_tags.multi_output = True
        return tags

    # From the arguments to what the native part takes.

    def _device(self, listener: Listener) -> Device:
        return open_device(listener, self.device, self.threads)

    def _options(self) -> dict[str, Any]:
        seed = self.random_state
        if seed is None or isinstance(seed, np.random.RandomState):
            seed = int((seed or np.random).randint(2**31))
        elif not isinstance(seed, Integral) or seed < 0:
            raise ValueError(f"random_state must be a whole number from 0, a RandomState or None; got {seed!r}")
        if self.time is not None and (self.steps is not None or not self.time > 0):
            raise ValueError("time is a number of seconds above 0, and takes the place of steps; give one of them")
        time = self.time and {"secs": int(self.time), "nanos": int(self.time % 1 * 1e9)}
        own = {"method": self.method, "seed": seed, "folds": self.folds, "steps": self.steps, "time": time}
        return own | dict(self.options or {})

    def _examples(self, X: Any, *, as_table: bool = False) -> Examples:
        if self.series not in (True, False):
            raise ValueError(f'series is True or False; give X as [part for _, part in X.groupby("{self.series}")]')
        if self.text is not None and not isinstance(self.text, str):
            return of_text_columns(X, as_list(self.text))
        return examples_of(X, self.text, as_table=as_table or self.categories is not None, as_series=self.series)

    def _targets(self, y: Any, count: int | None) -> list[Target]:
        return targets_of(y, count)

    def _task(self, target: Target | None, like: Model | None) -> str:
        return self._TASK

    def _listed_classes(self) -> Source | None:
        return None

    def _reading(self, examples: Examples, target: Target | None, purpose: str, like: Model | None = None) -> Reading:
        options = json.dumps(self._options(), default=lambda it: it.item() if isinstance(it, np.generic) else str(it))
        task = self._task(target, like)
        labels, name = (target.source(task), target.name) if target else (None, None)
        reading = Reading(examples.source, labels, name, purpose, task, examples.text, examples.ids, options)
        reading.labels_as_written = self.labels_as_written
        if like:
            return replace(reading, like=like)
        size = self.image_size
        return replace(
            reading,
            classes=self._listed_classes(),
            categories=self._column_names(self.categories, examples),
            ignore=self._column_names(self.ignore, examples),
            order=next(iter(self._column_names(self.order, examples)), "none" if self.order == "none" else None),
            missing=[name_of(mark, "missing") for mark in as_list(self.missing)],
            image_size=None if size is None else "x".join(map(str, as_list(size)[::-1])),
            pretrained=None if self.pretrained is None else os.fspath(self.pretrained),
        )

    @staticmethod
    def _column_names(columns: Columns, examples: Examples) -> list[str]:
        """A number that names no column is a position."""
        if examples.text is not None:
            return []
        names = examples.names or []

        def is_position(column: Any) -> bool:
            return isinstance(column, Integral) and column not in names and -len(names) <= int(column) < len(names)

        return [str(names[column] if is_position(column) else column) for column in as_list(columns)]

    def _check_targets(self, examples: Examples, targets: list[Target]) -> None:
        if examples.count == 1:
            raise ValueError("X has 1 sample, and it takes at least two different labels to learn")
        inputs = set(map(str, examples.names or [])) - set(self._column_names(self.ignore, examples))
        for target in targets:
            if target.name in inputs:
                raise ValueError(f'X has a column "{target.name}", which is the target; drop it from X, or rename y')

    # What a fitted model knows.

    def _adopt(self, runs: list[tuple[Model, str]], names: list[Any] | None) -> None:
        """Takes each target's model, with the record of its training. `names` are those of the columns of `X`."""
        for name in [name for name in vars(self) if name.endswith("_") or name == "_training"]:
            delattr(self, name)
        self._runs, self._names = runs, names and [str(name) for name in names]
        if names:
            self.n_features_in_ = len(names)
        if names and all(isinstance(name, str) for name in names):
            self.feature_names_in_ = np.array(names, dtype=object)
        self.targets_: list[str] = [schema["target"] or "label" for schema in self._schemas()]
        scores = [result.get("held_out") for result in self._results()]
        self.held_out_: Any = scores[0] if len(runs) == 1 else dict(zip(self.targets_, scores, strict=True))

    def _learn_labels(self, targets: list[Target], training: list[TrainingData]) -> None:
        raise NotImplementedError

    def _label(self, target: int, name: str) -> Any:
        """A label's value in Python."""
        raise NotImplementedError

    def _whole_label(self, target: int, written: str) -> Any:
        """Like `_label`, but for tags it takes and gives all of an example's."""
        return self._label(target, written)

    def _schemas(self) -> list[Any]:
        return [json.loads(model.schema()) for model, _ in self._runs]

    def _results(self) -> list[Any]:
        return [(json.loads(record) or {"config": {"result": {}}})["config"]["result"] for _, record in self._runs]

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first")

    def _examples_like_model(self, X: Any) -> Examples:
        self._require_fitted()
        schema = json.loads(self._runs[0][0].schema())
        ((kind, details),) = schema["input"].items()
        text = (details["column"] or "text") if kind == "text" else None
        has_own_names, reads_arrays = hasattr(self, "feature_names_in_"), "array_width" in schema
        expected = Expected(
            type(self).__name__, "table" if kind == "mixed" else kind, self._names, has_own_names, reads_arrays, text
        )
        examples = examples_of(X, None, expected)
        if not examples.count:
            raise ValueError("X has 0 examples; give at least one")
        return examples

    def _targets_like_model(self, y: Any, count: int | None) -> list[Target]:
        targets = self._targets(y, count)
        by_name = {target.name: target for target in targets}
        if by_name.keys() >= set(self.targets_):
            return [by_name[name] for name in self.targets_]
        if len(targets) != len(self.targets_):
            raise ValueError(f"y has {len(targets)} columns, but the model's targets are {', '.join(self.targets_)}")
        return [replace(it, name=schema["target"]) for it, schema in zip(targets, self._schemas(), strict=True)]

    def _readings_like_model(self, X: Any, y: Any) -> tuple[Examples, list[Reading]]:
        examples = self._examples_like_model(X)
        targets = zip(self._targets_like_model(y, examples.count), self._runs, strict=True)
        return examples, [self._reading(examples, target, "checking", model) for target, (model, _) in targets]

    def _read(self, listener: Listener, examples: Examples, readings: list[Reading], groups: Any) -> list[TrainingData]:
        """Reads each target's data, and finds where in `X` its examples are."""
        has_none = isinstance(groups, str) and groups == "none"
        numbers = None if groups is None or has_none else numbered_groups(groups, examples.count)
        readings = [replace(it, groups=numbers, has_no_groups=has_none) for it in readings]
        has_paths = any(not own.isdigit() for own in examples.ids)
        each = [self._device(listener).read(listener, it, None) for it in readings]
        return [TrainingData(data, examples.positions(data.ids()), has_paths) for data in each]

    def _training_data(self, listener: Listener, X: Any, y: Any, groups: Any) -> list[TrainingData] | None:
        """The given `X` and `y`, or else what `fit` kept, or else the files that the command line trained on."""
        self._require_fitted()
        if X is not None or y is not None:
            examples, readings = self._readings_like_model(X, y)
            return self._read(listener, examples, readings, groups)
        if hasattr(self, "_training"):
            return self._training
        if not (json.loads(self._runs[0][1]) or {}).get("config", {}).get("invocation"):
            return None
        each = [Model.training_data(listener, run) for run in self._runs]
        return [TrainingData(data, list(range(len(data.ids()))), True) for data in each]

    def _predict(
        self, X: Any, level: float = 0.9, *, warns: bool = True
    ) -> list[tuple[NDArray[np.float64], list[str]]]:
        """For each target, a row of outputs and a caution for each example."""
        with Listener(self.verbose) as listener:
            examples, device = self._examples_like_model(X), self._device(listener)
            each = [device.predict(listener, model, (examples.source, examples.text), level) for model, _ in self._runs]
        for warning in next((warnings for _, _, warnings in each if warnings and warns), []):
            warn(warning, UnfamiliarWarning)
        return [(np.frombuffer(values).reshape(len(cautions), -1).copy(), cautions) for values, cautions, _ in each]

    @staticmethod
    def _per_target(arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
        """Several targets go along the second axis."""
        return arrays[0] if len(arrays) == 1 else np.stack(arrays, axis=1)

    @staticmethod
    def _scored(has_label: NDArray[np.bool_], sample_weight: Any) -> tuple[NDArray[np.bool_], NDArray[Any] | None]:
        if not has_label.any():
            raise ValueError("y has no label to score on")
        return has_label, None if sample_weight is None else np.asarray(sample_weight)[has_label]
