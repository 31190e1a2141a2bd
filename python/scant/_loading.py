"""Opening what `save` or the command line wrote."""

import errno
import json
import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from ._classifier import Classes, Classifier
from ._messages import Listener
from ._native import Model
from ._regressor import Regressor


def load(path: str | os.PathLike[str], *, target: str | None = None, device: str | int | None = None) -> Any:
    """The `Regressor` or `Classifier` in a run's folder or a model file.

    `target` picks one of several, which is needed if some are numbers and some classes. Classes that are all whole
    numbers, or all True and False, come back as those; any others as strings.
    """
    if not Path(path).exists():
        raise FileNotFoundError(errno.ENOENT, "there is no run or model", os.fspath(path))
    with Listener(False) as listener:
        runs = Model.open(listener, os.fspath(path), (Path(path) / "config.json").exists())
    names = [json.loads(model.schema())["target"] or "label" for model, _ in runs]
    runs = [run for run, name in zip(runs, names, strict=True) if target in (None, name)]
    schemas = [json.loads(model.schema()) for model, _ in runs]
    if len({schema["classes"] is None for schema in schemas}) != 1:
        problem = f'there is no target "{target}"' if target else "the targets are of both numbers and classes"
        raise ValueError(f"{problem}; pass target= with one of {', '.join(names)}")
    estimator = Regressor(device=device) if schemas[0]["classes"] is None else Classifier(device=device)
    estimator.set_params(**arguments(runs[0][1], estimator.get_params()), series="series" in schemas[0]["input"])
    estimator._adopt(runs, column_names(schemas))
    if isinstance(estimator, Classifier):
        estimator._set_classes([Classes.of(typed(it["classes"]), it["classes"], np.dtype(object)) for it in schemas])
    return estimator


def arguments(record: str, defaults: dict[str, Any]) -> dict[str, Any]:
    """The estimator's arguments, as far as a run's record states them."""
    options = (json.loads(record) or {}).get("config", {}).get("options", {})
    own = {name: options[name] for name in options.keys() & defaults.keys() - {"time"}}
    return own | {"random_state": options.get("seed", 0)}


def column_names(schemas: list[Any]) -> list[Any] | None:
    if "array_width" in schemas[0]:
        return list(range(schemas[0]["array_width"]))
    names = []
    for schema in schemas:
        mixed = schema["input"].get("mixed", {"columns": [], "texts": []})
        names += [column["name"] for column in schema["input"].get("table", mixed["columns"])] + mixed["texts"]
    return list(dict.fromkeys(names)) or None


def typed(names: list[str]) -> list[Any]:
    if all(re.fullmatch(r"(0|-?[1-9][0-9]{0,17})(\.0)?", name) for name in names):
        return [int(name.removesuffix(".0")) for name in names]
    if {name.lower() for name in names} == {"true", "false"}:
        return [name.lower() == "true" for name in names]
    return list(names)
