"""`y` and `groups`, as each target's labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._cells import as_array, cells, is_blank, is_categorical, is_from, is_number, name_of
from ._frames import named_columns
from ._messages import warn
from ._native import Source
from ._tags import are_tags, as_cell


@dataclass
class Target:
    name: str | None
    values: NDArray[Any]
    is_categorical: bool = False

    @property
    def place(self) -> str:
        return "y" if self.name is None else f'y ("{self.name}")'

    @property
    def has_lists(self) -> bool:
        return are_tags(self.values, is_nested_list=False)

    def require_length(self, count: int) -> None:
        """There must be a label or a blank for each of `count` examples."""
        if len(self.values) != count:
            remedy = "give None or NaN for each example without a label"
            raise ValueError(f"X has {count} examples, but y has {len(self.values)}; {remedy}")

    def names(self) -> list[str]:
        """Each label as the name of a class, or as a list of tags in JSON."""
        return [as_cell(value, self.place) for value in self.values]

    def source(self, task: str) -> Source:
        if task == "regression":
            values = self.values
            if any(isinstance(value, (bool, np.bool_)) for value in values[: None if values.dtype == object else 1]):
                values = np.array([np.nan if is_blank(value) else float(value) for value in values])
            return Source.labels(self.place, cells(values, self.place))
        if self.values.dtype.kind == "c":
            raise ValueError("Complex data not supported, and y holds it")
        numbers = [] if self.is_categorical else [it for it in self.values if is_number(it) and not is_blank(it)]
        if (odd := next((it for it in numbers if not float(it).is_integer()), None)) is not None:
            remedy = "use a Regressor, or give the classes as strings"
            raise ValueError(f"Unknown label type: continuous. {self.place} holds {odd}, which is no class; {remedy}")
        return Source.labels(self.place, ("categories", self.names()))


def targets_of(y: Any, count: int | None = None, *, as_tags: bool = False) -> list[Target]:
    """With `count`, the number of examples, it checks that there are as many labels."""
    if isinstance(y, str) or not (hasattr(y, "__len__") or hasattr(y, "__array__")):
        raise ValueError(f"y should be a 1d array or a frame with a label for each example, not {y!r}")
    if hasattr(y, "toarray"):
        raise ValueError("a sparse y is not supported; give it as an array")
    if (columns := named_columns(y)) is not None:
        targets = [Target(str(name), as_array(column), is_categorical(column)) for name, column in columns.items()]
    else:
        array = as_array(y)
        has_tags = as_tags or are_tags(array, is_nested_list=isinstance(y, (list, tuple)))
        if as_tags and array.ndim == 2 and array.shape[1] > 1:
            raise ValueError("for tags, give y as a list of tags for each example, and not as a matrix")
        if not has_tags and array.ndim == 1 and array.dtype == object and len(array) and np.ndim(array[0]) == 1:
            array = np.array(list(array), dtype=object)
        if array.ndim == 2 and array.shape[1] > 1:
            targets = [Target(f"target_{index}", column) for index, column in enumerate(array.T)]
        else:
            name = getattr(y, "name", None)
            array = array[:, 0] if array.shape[1:] == (1,) else array
            targets = [Target(name if isinstance(name, str) and name else None, array, is_categorical(y))]
    if not targets or any(target.values.ndim != 1 for target in targets):
        raise ValueError("y should be a 1d array, or have a column for each target")
    if count is not None:
        for target in targets:
            target.require_length(count)
    return targets


def warn_if_misaligned(X: Any, y: Any) -> None:
    """Labels go by position, as in scikit-learn. Someone used to pandas may expect them to go by the index."""
    have_indices = all(is_from("pandas", it, "DataFrame") or is_from("pandas", it, "Series") for it in (X, y))
    if have_indices and not X.index.equals(y.index) and X.index.is_unique and X.index.isin(y.index).all():
        warn("X and y order their index differently, but are matched by position; use y.loc[X.index]")


def numbered_groups(groups: Any, count: int) -> list[int]:
    """Blanks are one group, as they are in a file."""
    values = as_array(groups)
    if values.shape != (count,):
        raise ValueError(f"X has {count} examples, but groups has the shape {values.shape}; give one for each")
    numbers: dict[str, int] = {}
    return [numbers.setdefault(name_of(value, "groups"), len(numbers)) for value in values]


def marks_of(schema: Any) -> list[str]:
    """The marks for "no label" that a model met in training, such as "-1"."""
    return list(schema.get("style", {}).get("label_marks", []))
