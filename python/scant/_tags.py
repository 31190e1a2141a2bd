"""Labels that are sets of tags."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._cells import is_blank, name_of

LISTS = (list, tuple, set, frozenset, np.ndarray)


def are_tags(values: NDArray[Any], *, is_nested_list: bool) -> bool:
    """Whether a column holds a list of tags for each example.

    Lists of equal length are a row of several targets each if they hold numbers, or if `y` is a plain nested list.
    """
    filled = [value for value in values if not is_blank(value)] if values.dtype == object and values.ndim == 1 else []
    if not filled or not all(isinstance(value, LISTS) for value in filled):
        return False
    if len(filled) < len(values) or len(set(map(len, filled))) > 1 or isinstance(filled[0], (set, frozenset)):
        return True
    return not is_nested_list and all(isinstance(tag, str) for value in filled for tag in value)


def as_cell(label: Any, place: str) -> str:
    """A label as a file would hold it. A list becomes JSON."""
    if not isinstance(label, LISTS):
        return name_of(label, place)
    return json.dumps(sorted(name_of(tag, place) for tag in label), ensure_ascii=False)


def tags_in(cell: str) -> list[str]:
    """The names in a label that scant has written."""
    try:
        names = json.loads(cell)
    except ValueError:
        names = None
    return [str(name) for name in names] if isinstance(names, list) else cell.split("|")


def with_unknown(names: list[str], count: int) -> set[Any]:
    """The `names`, and numbers in place of the further tags that make up the `count`."""
    return {*names, *range(count - len(names))}


def micro_f1(truths: Sequence[set[Any]], predictions: Sequence[set[Any]], weights: NDArray[Any] | None) -> float:
    pairs = list(zip(truths, predictions, strict=True))
    hits = np.average([len(truth & own) for truth, own in pairs], weights=weights)
    sizes = np.average([len(truth) + len(own) for truth, own in pairs], weights=weights)
    return float(2 * hits / sizes) if sizes else 1.0
