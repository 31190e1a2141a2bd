"""`suggest`: which examples to label next, or to try next for a goal."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._estimator import Estimator, as_list, require_count
from ._examples import Examples
from ._frames import frame_like, named_columns
from ._labels import Target, targets_of
from ._messages import Listener
from ._native import Data, Model, Source
from ._spaces import space_source

Goals = bool | str | Sequence[str] | None
Space = Mapping[Any, Any] | str | os.PathLike[str]


@dataclass
class Subject:
    """A target, with what is known of it."""

    name: str
    labels: Target | None
    model: Model | None


def subjects_of(estimator: Estimator, X: Any, y: Any, goal_names: list[str]) -> list[Subject]:
    """Labels come from `y`, or else from the columns of `X` that are named as a target or a goal is."""
    if estimator.__sklearn_is_fitted__():
        pairs = zip(estimator.targets_, estimator._runs, strict=True)
        subjects = [Subject(name, None, model) for name, (model, _) in pairs]
        for subject, labels in zip(subjects, [] if y is None else estimator._targets_like_model(y, None), strict=False):
            subject.labels = labels
    else:
        subjects = [] if y is None else [Subject(it.name or "label", it, None) for it in targets_of(y)]
    known = {subject.name for subject in subjects}
    subjects += [Subject(name, None, None) for name in dict.fromkeys(goal_names) if name not in known]
    columns = {str(name): column for name, column in (named_columns(X) or {}).items()}
    for subject in subjects:
        if subject.labels is None and subject.name in columns and subject.name not in inputs_of(estimator, subject):
            subject.labels = targets_of({subject.name: columns[subject.name]})[0]
        elif subject.labels is None and subject.model is None:
            raise ValueError(f'the goal "{subject.name}" is neither a target nor a column of X')
    return subjects or [Subject("label", None, None)]


def inputs_of(estimator: Estimator, subject: Subject) -> list[str]:
    return (estimator._names or []) if subject.model else []


def without_label_columns(X: Any, subjects: list[Subject]) -> Any:
    columns, names = named_columns(X), {subject.name for subject in subjects if subject.labels}
    return X if columns is None else {name: column for name, column in columns.items() if str(name) not in names}


def read(
    estimator: Estimator, listener: Listener, X: Any, subjects: list[Subject], space: Source | None = None
) -> tuple[Examples, list[Data]]:
    """A model reads the columns that it was fitted on, even a column that is another target's goal."""
    has_model = [subject for subject in subjects if subject.model]
    like_model = estimator._examples_like_model(without_label_columns(X, has_model)) if has_model else None
    afresh = None
    if len(has_model) < len(subjects):
        afresh = estimator._examples(without_label_columns(X, subjects), as_table=bool(space))
    data = []
    for subject in subjects:
        examples = like_model if subject.model else afresh
        assert examples
        if subject.labels:
            subject.labels.require_length(examples.count)
        reading = estimator._reading(examples, subject.labels, "suggesting", subject.model)
        data.append(estimator._device(listener).read(listener, replace(reading, target=subject.name), space))
    assert examples
    return examples, data


def positions_in_x(examples: Examples, data: Data, picks: list[int]) -> NDArray[np.intp]:
    return np.array(examples.positions(data.ids()), dtype=np.intp)[picks]


def to_label(estimator: Estimator, X: Any, y: Any, n: int, of_class: str | None = None) -> NDArray[np.intp]:
    subjects = subjects_of(estimator, X, y, [])
    if len(subjects) > 1:
        raise ValueError("without a goal, suggest takes one target; fit an estimator for the one that you will label")
    with Listener(estimator.verbose) as listener:
        examples, (data,) = read(estimator, listener, X, subjects)
        picks = estimator._device(listener).suggest(listener, data, subjects[0].model, require_count(n), of_class)
    return positions_in_x(examples, data, picks)


def to_try(estimator: Estimator, X: Any, y: Any, n: int, maximize: Goals, minimize: Goals, space: Space | None) -> Any:
    high, low = ([] if isinstance(it, (bool, np.bool_)) else list(map(str, as_list(it))) for it in (maximize, minimize))
    subjects, n = subjects_of(estimator, X, y, high + low), require_count(n)
    others = [subject.name for subject in subjects if subject.name not in high + low]
    for names, given in ((high, maximize), (low, minimize)):
        if not names and np.any(given):
            if not others:
                raise ValueError("maximize=True or minimize=True has no target of its own; name its column")
            names += others
    if both := set(high) & set(low):
        raise ValueError(f'"{min(both)}" cannot be made both high and low; name each goal, as in maximize="A"')
    # New rows are made from the labels alone, so a fitted model cannot stand in for them.
    if space is not None and any(it.model and not it.labels for it in subjects if it.name in high + low):
        raise ValueError("a space needs the results so far; give them as y, or as the target's column of X")
    source = None if space is None else space_source(space)
    if source:
        subjects = [replace(subject, model=None) for subject in subjects]
    with Listener(estimator.verbose) as listener:
        examples, data = read(estimator, listener, X, subjects, source)
        pairs = zip(subjects, data, strict=True)
        goals = [(own, subject.name in high, subject.model) for subject, own in pairs if subject.name in high + low]
        device, lead = estimator._device(listener), goals[0][0] if goals else data[0]
        if not source:
            return positions_in_x(examples, lead, device.optimise(listener, lead, goals, n))
        columns = json.loads(device.design(listener, lead, goals, n, source))
    given_names = {str(name): name for name in examples.names or []}
    return frame_like(X, {given_names.get(name, name): values for name, values in columns.items()})
