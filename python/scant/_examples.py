"""`X`, whatever it is, as a source that scant can read."""

import io
import math
import os
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._cells import as_array, columns_of, is_blank, spell
from ._files import is_text_file, name_files, read_texts
from ._frames import named_columns
from ._images import are_images, image_source
from ._messages import warn
from ._native import Source
from ._recordings import are_sounds, series_source, sound_source

MOST_CELLS = 500_000_000
RESHAPE = "Reshape your data with X.reshape(-1, 1) for one column, or X.reshape(1, -1) for one row"


@dataclass
class Expected:
    """What a model reads."""

    estimator: str
    # `table`, `text`, `images`, `series` or `sounds`.
    kind: str
    # The names of the columns that the model was fitted on, or `None` for any other kind than a table.
    names: list[str] | None
    has_own_names: bool
    reads_arrays: bool
    text: str | None


@dataclass
class Examples:
    source: Source
    count: int
    # The columns of a table or an array, as they were given.
    names: list[Any] | None = None
    text: str | None = None
    # Only for files, and for what stands in for them.
    ids: list[str] = field(default_factory=list)

    def positions(self, readable: list[str]) -> list[int]:
        """Where in `X` the examples with these ids are. Training skips the files that it cannot read."""
        if len(readable) == self.count:
            return list(range(self.count))
        given = enumerate(self.ids)
        return [next(position for position, own in given if own == wanted) for wanted in readable]


def examples_of(
    X: Any, text: str | None, expected: Expected | None = None, *, as_table: bool = False, as_series: bool = False
) -> Examples:
    """`as_table` keeps an array of numbers from being read as a `.npy` file, which is quicker but has no categories."""
    is_collection = hasattr(X, "__len__") or hasattr(X, "__array__") or hasattr(X, "collect")
    if isinstance(X, (str, bytes, os.PathLike)) or not is_collection:
        raise ValueError(f"X must be a frame, an array, or a list of examples, not {type(X).__name__}")
    kind = expected.kind if expected else "series" if as_series else "sounds" if are_sounds(X) else None
    if kind in ("series", "sounds"):
        return of_recordings(X, kind)
    if (columns := named_columns(X)) is not None:
        if kind == "images":
            raise ValueError("the model reads images; give X as a list or one column of paths or arrays")
        return of_frame(columns, expected.text if expected else text, expected)
    if hasattr(X, "toarray"):
        if math.prod(X.shape) > MOST_CELLS:
            raise ValueError(f"the sparse X has over {MOST_CELLS} cells, the limit; give texts as they are")
        X = X.toarray()
    array = as_array(X)
    if array.ndim and not len(array):
        raise ValueError(f"X has 0 examples (shape={array.shape}); give at least one")
    if array.ndim == 1 and kind in (None, "text") and is_text_file(array[0]) and name_files(list(array)):
        return of_texts(str((expected and expected.text) or "text"), array)
    if kind == "images" or (kind is None and array.ndim and are_images(list(array) if array.ndim == 1 else [array[0]])):
        source, ids = image_source(list(array))
        return Examples(source, len(ids), ids=ids)
    if array.ndim == 1 and array.dtype == object and np.ndim(array[0]) == 1:
        array = rows_as_array(array)
    if expected and expected.names and expected.text in expected.names and array.shape[1:] == (len(expected.names),):
        # Of the columns that the model was fitted on, only this one was learned from.
        array = array[:, expected.names.index(expected.text)]
    if kind == "text" and array.shape[1:] == (1,):
        array = array[:, 0]
    if array.ndim == 1 and kind != "table" and all(isinstance(item, str) or is_blank(item) for item in array):
        name = (expected.text if expected else getattr(X, "name", None)) or "text"
        return of_texts(str(name), array)
    if kind == "text":
        raise ValueError("the model reads texts; give X as a list of strings")
    if array.ndim == 1 and expected and expected.has_own_names:
        raise ValueError(f"the model reads a table. {RESHAPE}; one row of a frame is X.iloc[[i]]")
    if array.ndim != 2:
        raise ValueError(f"Expected 2D array, got {array.ndim}D array instead. {RESHAPE}")
    return of_array(array, expected, as_table)


def of_recordings(X: Any, kind: str) -> Examples:
    if not isinstance(X, (list, tuple)) and named_columns(X) is not None:
        remedy = '[part for _, part in X.groupby("recording")]' if kind == "series" else "the column of their paths"
        raise ValueError(f"X is one frame, but {kind} come as a list with an item for each, such as {remedy}")
    items = list(X)
    if not items:
        raise ValueError("X has 0 examples; give at least one")
    source, ids = series_source(items) if kind == "series" else sound_source(items)
    return Examples(source, len(items), ids=ids)


def rows_as_array(rows: NDArray[Any]) -> NDArray[Any]:
    if len({np.shape(row) for row in rows}) > 1:
        raise ValueError("the rows of X differ in length")
    array = np.array(list(rows))
    return array if array.dtype.kind in "biufc" else np.array(list(rows), dtype=object)


def of_texts(name: str, texts: NDArray[Any]) -> Examples:
    cells = read_texts(list(texts)) if name_files(list(texts)) else [spell(text, "X") for text in texts]
    return Examples(Source.table("X", [(name, ("text", cells))]), len(cells), text=name)


def of_text_columns(X: Any, wanted: list[Any]) -> Examples:
    """Only the `wanted` columns of a frame, all as texts."""
    columns, names = {str(name): column for name, column in (named_columns(X) or {}).items()}, list(map(str, wanted))
    if not names or not columns.keys() >= set(names):
        raise ValueError(f"text must name columns of X, which has {', '.join(list(columns)[:20]) or 'no named ones'}")
    cells = {name: [spell(text, f'X, column "{name}"') for text in as_array(columns[name])] for name in names}
    source = Source.table("X", [(name, ("text", own)) for name, own in cells.items()])
    return Examples(source, len(cells[names[0]]), names, ",".join(names))


def of_frame(columns: dict[Any, Any], text: str | None, expected: Expected | None) -> Examples:
    given, names = list(columns), [str(name) for name in columns]
    if not columns:
        raise ValueError("X has no columns to learn from")
    if text is not None:
        if text not in names and not (expected and len(names) == 1):
            raise ValueError(f'X has no column "{text}" of texts; it has {", ".join(names[:20])}')
        return of_texts(text, as_array(columns[given[names.index(text) if text in names else 0]]))
    if expected and expected.names and not expected.has_own_names and not set(names) >= set(expected.names):
        names = names_by_position(len(names), expected)
        warn(f"X has feature names, but {expected.estimator} was fitted without; its columns are taken in order")
    cells = [own for name, column in zip(names, columns.values(), strict=True) for own in columns_of(name, column)]
    return Examples(Source.table("X", cells), len(columns[given[0]]), given)


def of_array(array: NDArray[Any], expected: Expected | None, as_table: bool) -> Examples:
    count, width = array.shape
    if not width:
        raise ValueError(f"Found array with 0 feature(s) (shape={array.shape}) while a minimum of 1 is required.")
    names = names_by_position(width, expected) if expected else [str(column) for column in range(width)]
    if expected and expected.has_own_names:
        warn(f"X has no feature names, but {expected.estimator} was fitted with them; its columns are taken in order")
    if array.dtype.kind in "biuf" and (expected.reads_arrays if expected else not as_table):
        file = io.BytesIO()
        np.save(file, np.ascontiguousarray(array, dtype=np.float32 if array.dtype == np.float32 else np.float64))
        return Examples(Source.content("X", file.getvalue()), count, list(range(width)))
    cells = [own for name, column in zip(names, array.T, strict=True) for own in columns_of(name, column)]
    return Examples(Source.table("X", cells), count, list(range(width)))


def names_by_position(width: int, expected: Expected) -> list[str]:
    names = expected.names or []
    if width != len(names):
        raise ValueError(
            f"X has {width} features, but {expected.estimator} is expecting {len(names)} features as input"
        )
    return names
