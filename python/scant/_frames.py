"""Telling a table of named columns from other data, and making one of the same library."""

import sys
from collections.abc import Mapping
from typing import Any

from ._cells import is_from


def named_columns(table: Any) -> dict[Any, Any] | None:
    """The columns of a frame, of a dict of columns or of a list of dicts; `None` for anything else."""
    if is_from("pandas", table, "DataFrame"):
        pairs = list(table.items())
    elif is_from("polars", table, "DataFrame"):
        pairs = [(column.name, column) for column in table]
    elif is_from("polars", table, "LazyFrame"):
        return named_columns(table.collect())
    elif is_from("pyarrow", table, "Table"):
        pairs = list(table.to_pydict().items())
    elif isinstance(table, Mapping) and not hasattr(table, "toarray"):
        if any(isinstance(column, str) or not hasattr(column, "__len__") for column in table.values()):
            raise ValueError("a dict must have a list for each column; for one row, put the dict in a list")
        pairs = list(table.items())
    elif isinstance(table, (list, tuple)) and table and all(isinstance(row, Mapping) for row in table):
        names = dict.fromkeys(name for row in table for name in row)
        pairs = [(name, [row.get(name) for row in table]) for name in names]
    elif getattr(getattr(table, "dtype", None), "names", None):
        pairs = [(name, table[name]) for name in table.dtype.names]
    else:
        return None
    seen = set()
    for name, _ in pairs:
        if str(name) in seen:
            raise ValueError(f'two columns are named "{name}"; rename one')
        seen.add(str(name))
    return dict(pairs)


def frame_like(table: Any, columns: dict[Any, list[Any]]) -> Any:
    """A frame of the library that `table` is from, or else the dict itself."""
    for library in ("pandas", "polars"):
        if is_from(library, table, "DataFrame"):
            return sys.modules[library].DataFrame(columns)
    return columns
