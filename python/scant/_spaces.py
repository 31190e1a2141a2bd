"""A space of new rows, from a TOML file or from a dict."""

import json
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._native import Source


def space_source(space: Mapping[Any, Any] | str | os.PathLike[str]) -> Source:
    if not isinstance(space, Mapping):
        return Source.path(space)
    if not isinstance(space.get("columns"), Mapping):
        space = {"columns": space}
    # Other keys go first, as in TOML all that follows `[columns]` belongs to it.
    lines = [f"{toml(str(key))} = {toml(value)}" for key, value in space.items() if key != "columns"]
    lines += ["[columns]", *(f"{toml(str(name))} = {toml(rule(value))}" for name, value in space["columns"].items())]
    return Source.content("space", "\n".join(lines).encode())


def rule(value: Any) -> Any:
    """A tuple gives bounds and perhaps a step, a list gives levels, and a single value is fixed."""
    if isinstance(value, tuple):
        if len(value) not in (2, 3) or any(isinstance(item, str) for item in value):
            raise ValueError(
                f"in a space, a tuple is (min, max) or (min, max, step); give levels as a list, not {value}"
            )
        return dict(zip(("min", "max", "step"), value, strict=False))
    if isinstance(value, Mapping):
        return value
    return {"levels": value} if np.ndim(value) else {"value": value}


def toml(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{toml(str(key))} = {toml(item)}" for key, item in value.items()) + "}"
    if np.ndim(value):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value.item() if isinstance(value, np.generic) else value, ensure_ascii=False, default=str)
