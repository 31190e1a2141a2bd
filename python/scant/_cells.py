"""One column of NumPy, pandas, Polars or plain Python, as the cells that a file of it would have.

No library but NumPy is imported. A value can only come from a library that the user has imported already.
"""

import datetime
import math
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, TypeAlias
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

# `float64` or `float32` with the bytes of an array; `text` or `categories` with strings.
Cells: TypeAlias = tuple[str, bytes | list[str]]
MOST_COLUMNS = 100_000


def is_from(library: str, value: object, kind: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(library), kind, ()))


def is_blank(value: Any) -> bool:
    if value is None or isinstance(value, str):
        return not value
    if isinstance(value, (float, np.floating, Decimal)):
        return math.isnan(value)
    if isinstance(value, (np.datetime64, np.timedelta64)):
        return bool(np.isnat(value))
    return type(value).__name__ in ("NAType", "NaTType", "MaskedConstant")


def is_number(value: object) -> bool:
    return isinstance(value, (Real, Decimal)) and not isinstance(value, (bool, np.timedelta64))


def objects(values: Sequence[Any]) -> NDArray[Any]:
    """Unlike `np.array`, it changes no value and leaves lists whole."""
    return np.fromiter(values, dtype=object, count=len(values))


def as_array(column: Any) -> NDArray[Any]:
    """Blanks become NaN, NaT or None, and times are in UTC."""
    if is_from("pandas", column, "Series"):
        dtype = column.dtype
        if getattr(dtype, "tz", None):
            column = column.dt.tz_convert(None)
        elif not isinstance(dtype, np.dtype) and dtype.kind == "f":
            return np.asarray(column.to_numpy(dtype=f"f{dtype.itemsize}", na_value=np.nan))
        elif not isinstance(dtype, np.dtype):
            column = column.astype(object)
    elif is_from("polars", column, "Series"):
        is_plain = column.dtype.is_float() or column.dtype.is_temporal()
        if not is_plain and (column.null_count() or not column.dtype.is_integer()):
            is_of_floats = hasattr(column.dtype, "inner") and column.dtype.inner.is_float()
            # As arrays, lists of 32-bit numbers keep their type.
            return objects([it if it is None else it.to_numpy() for it in column] if is_of_floats else column.to_list())
    elif isinstance(column, (list, tuple, range)):
        return objects(column)
    elif isinstance(column, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(column), None, column.data.astype(object))  # type: ignore[call-overload,no-any-return]
    return np.asarray(column)


def is_categorical(column: Any) -> bool:
    return str(getattr(column, "dtype", "")).lower().startswith(("category", "categorical", "enum"))


def spell(value: Any, place: str) -> str:
    if is_blank(value):
        return ""
    if isinstance(value, (bool, np.bool_)):
        return str(bool(value))
    if isinstance(value, (datetime.timedelta, np.timedelta64)):
        return repr(float(np.timedelta64(value) / np.timedelta64(1, "s")))
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, (str, Real, Decimal, np.datetime64, UUID, os.PathLike)):
        return str(value)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    raise TypeError(
        f"{place}: each cell of this argument must be a string, a number or a date, not {type(value).__name__}"
    )


def name_of(value: Any, place: str) -> str:
    """The name of a class or a category. A whole number has the same name as an int and as a float."""
    is_whole = is_number(value) and not is_blank(value) and (isinstance(value, Integral) or float(value).is_integer())
    return str(int(value)) if is_whole else spell(value, place)


def numbers(values: NDArray[Any]) -> Cells:
    kind = "float32" if values.dtype.kind == "f" and values.dtype.itemsize <= 4 else "float64"
    return kind, values.astype(kind).tobytes()


def as_float(value: Any) -> float:
    """A NumPy float goes through its shortest decimal spelling, as it would in a file."""
    return np.nan if is_blank(value) else float(str(value) if isinstance(value, np.floating) else value)


def cells(values: NDArray[Any], place: str) -> Cells:
    kind = values.dtype.kind
    if kind == "c":
        raise ValueError(f"Complex data not supported, and {place} holds it")
    if kind in "fiu":
        return numbers(values)
    if kind == "m":
        return numbers(values / np.timedelta64(1, "s"))
    if kind == "M":
        return "text", np.where(np.isnat(values), "", np.datetime_as_string(values)).tolist()
    if all(is_number(value) or is_blank(value) for value in values):
        return numbers(np.array([as_float(value) for value in values]))
    return "text", [spell(value, place) for value in values]


def columns_of(name: str, column: Any) -> Iterator[tuple[str, Cells]]:
    """As in JSON Lines and Parquet, lists and dicts become several columns, such as `scores.0` and `size.width`."""
    values, place = as_array(column), f'X, column "{name}"'
    if values.ndim != 1:
        values = objects(list(values))
    filled = [value for value in values if not is_blank(value)] if values.dtype == object else []
    if filled and all(isinstance(value, Mapping) for value in filled):
        for key in dict.fromkeys(key for value in filled for key in value):
            yield from columns_of(f"{name}.{key}", [None if is_blank(value) else value.get(key) for value in values])
    elif filled and all(isinstance(value, (list, tuple, np.ndarray)) for value in filled):
        for index, items in enumerate(list_items(values, filled, place)):
            yield from columns_of(f"{name}.{index}", items)
    elif is_categorical(column) and all(map(looks_like_number, set(filled))):
        # Other categories are recognised as those of a file are, so that a frame and its CSV give one model.
        yield name, ("categories", [name_of(value, place) for value in values])
    else:
        yield name, cells(values, place)


def list_items(values: NDArray[Any], filled: list[Any], place: str) -> Iterator[Any]:
    """The first item of each list, then the second, and so on."""
    width = max(map(len, filled))
    if width > MOST_COLUMNS:
        raise ValueError(f"{place}: a list of {width} items is over the limit of {MOST_COLUMNS} columns")
    if all(isinstance(it, np.ndarray) and it.shape == (width,) and it.dtype.kind == "f" for it in filled):
        blank = np.full(width, np.nan, filled[0].dtype)
        return iter(np.stack([blank if is_blank(value) else value for value in values]).T)
    return ([None if is_blank(it) or index >= len(it) else it[index] for it in values] for index in range(width))


def looks_like_number(value: Any) -> bool:
    try:
        float(str(value))
    except ValueError:
        return False
    return True
