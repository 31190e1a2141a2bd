"""`suggest`: which examples to label next, or to try next for a goal."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._campaign import Campaign
from ._estimator import Estimator, as_list, require_count
from ._examples import Examples
from ._frames import frame_like, named_columns
from ._labels import Target, targets_of
from ._messages import Listener
from ._native import Data, Model
from ._spaces import space_source

if TYPE_CHECKING:
    from ._native import Requirements

Bounds = str | Sequence[str] | None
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
        subjects = [] if y is None else [Subject(it.name or "label", it, None) for it in estimator._targets(y, None)]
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
    estimator: Estimator,
    listener: Listener,
    X: Any,
    subjects: list[Subject],
    requirements: "Requirements | None" = None,
    as_table: bool = False,
) -> tuple[Examples, list[Data]]:
    """A model reads the columns that it was fitted on, even a column that is another target's goal."""
    has_model = [subject for subject in subjects if subject.model]
    like_model = estimator._examples_like_model(without_label_columns(X, has_model)) if has_model else None
    afresh = None
    if len(has_model) < len(subjects):
        afresh = estimator._examples(without_label_columns(X, subjects), as_table=as_table)
    data = []
    for subject in subjects:
        examples = like_model if subject.model else afresh
        assert examples
        if subject.labels:
            subject.labels.require_length(examples.count)
        reading = estimator._reading(examples, subject.labels, "suggesting", subject.model)
        ignore = [name for name in reading.ignore if all(name != other.name for other in subjects)]
        reading = replace(reading, target=subject.name, ignore=ignore)
        data.append(estimator._device(listener).read(listener, reading, requirements))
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


def directions(subjects: list[Subject], maximize: Goals, minimize: Goals, bounded: list[str]) -> dict[str, bool]:
    """For each goal, whether higher is better. True stands for the targets that no other argument names."""
    high, low = goal_names(maximize), goal_names(minimize)
    unnamed = [subject.name for subject in subjects if subject.name not in high + low]
    others = [name for name in unnamed if name not in bounded] or unnamed
    for names, given in ((high, maximize), (low, minimize)):
        if not names and np.any(given):
            if not others:
                raise ValueError("maximize=True or minimize=True has no target of its own; name its column")
            names += others
    if both := set(high) & set(low):
        raise ValueError(f'"{min(both)}" cannot be made both high and low; name each goal, as in maximize="A"')
    return {subject.name: subject.name in high for subject in subjects if subject.name in high + low}


def goal_names(goals: Goals) -> list[str]:
    return [] if isinstance(goals, (bool, np.bool_)) else list(map(str, as_list(goals)))


def read_requirements(
    estimator: Estimator, listener: Listener, X: Any, subjects: list[Subject], require: Bounds, space: Space | None
) -> "Requirements | None":
    """The bounds are read against all columns of `X` and `y`, as they decide which of those are outcomes."""
    texts = as_list(require)
    if not all(isinstance(text, str) for text in texts):
        raise ValueError(f'require takes a text like "cost<=60", or a list of such texts; got {require!r}')
    if not texts and space is None:
        return None
    if (columns := named_columns(X)) is not None:
        labels = {subject.name: subject.labels for subject in subjects if subject.labels}
        for own in labels.values():
            own.require_length(len(next(iter(columns.values()), own.values)))
        X = {name: column for name, column in columns.items() if str(name) not in labels}
        X |= {name: own.values for name, own in labels.items()}
    examples = estimator._examples(X, as_table=space is not None)
    model = next((subject.model for subject in subjects if subject.model), None)
    reading = replace(estimator._reading(examples, None, "suggesting"), like=model)
    names = [subject.name for subject in subjects if subject.labels or subject.model]
    source = None if space is None else space_source(space)
    return estimator._device(listener).requirements(listener, reading, names, texts, source)


def to_try(
    estimator: Estimator, X: Any, y: Any, n: int, maximize: Goals, minimize: Goals, require: Bounds, space: Space | None
) -> tuple[Any, Campaign]:
    """The positions of the picks, or with a space new rows, and what is expected of them."""
    named, n = goal_names(maximize) + goal_names(minimize), require_count(n)
    subjects = subjects_of(estimator, X, y, named)
    if space is not None:
        # New rows are made from the labels alone, so a fitted model cannot stand in for them.
        goals = directions(subjects, maximize, minimize, [])
        if any(it.model and not it.labels for it in subjects if it.name in goals):
            raise ValueError("a space needs the results so far; give them as y, or as the target's column of X")
        subjects = [replace(subject, model=None) for subject in subjects]
    with Listener(estimator.verbose) as listener:
        requirements = read_requirements(estimator, listener, X, subjects, require, space)
        bounded = requirements.outcomes() if requirements else []
        goals = directions(subjects, maximize, minimize, bounded)
        if added := [name for name in bounded if all(name != subject.name for subject in subjects)]:
            columns = {str(name): column for name, column in (named_columns(X) or {}).items()}
            if missing := [name for name in added if name not in columns]:
                raise ValueError(f'the outcome "{missing[0]}" is neither a target nor a named column of X')
            subjects += [Subject(name, targets_of({name: columns[name]})[0], None) for name in added]
        examples, data = read(estimator, listener, X, subjects, requirements, as_table=space is not None)
        pairs = [
            (subject, own) for subject, own in zip(subjects, data, strict=True) if subject.name in [*goals, *bounded]
        ]
        pairs.sort(key=lambda pair: pair[0].name not in goals)
        targets = [(own, goals.get(subject.name), subject.model) for subject, own in pairs]
        lead = targets[0][0] if targets else data[0]
        found = json.loads(estimator._device(listener).optimise(listener, lead, targets, requirements, n))
        if found["summary"]:
            listener("note", found["summary"])
    campaign = campaign_of(found, [subject.name for subject, _ in pairs], positions_in_x(examples, lead, found["best"]))
    if space is None:
        return positions_in_x(examples, lead, found["picks"]), campaign
    given_names = {str(name): name for name in examples.names or []}
    return frame_like(X, {given_names.get(name, name): values for name, values in found["picks"].items()}), campaign


def campaign_of(found: dict[str, Any], names: list[str], best: NDArray[np.intp]) -> Campaign:
    """From the native part's answer, which has outlooks for the quantities with these `names`."""
    outlooks = np.array(found["outlooks"], dtype=float).reshape(len(found["chances"]), len(names), 3)
    return Campaign(
        predictions={name: outlooks[:, index, 0] for index, name in enumerate(names)},
        intervals={name: outlooks[:, index, 1:] for index, name in enumerate(names)},
        chance=np.array(found["chances"], dtype=float),
        best=best,
        chance_to_beat=np.nan if found["chance_to_beat"] is None else found["chance_to_beat"],
        summary=found["summary"] or "",
    )
