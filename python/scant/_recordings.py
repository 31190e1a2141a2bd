"""Series and sounds, as paths, arrays or frames."""

import io
import os
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._cells import as_array, columns_of
from ._files import file_at, ids_of, is_path
from ._frames import named_columns
from ._native import Source

SOUND_SUFFIXES = (".wav", ".wave", ".aif", ".aiff", ".flac", ".ogg", ".oga", ".mp3", ".opus", ".m4a", ".aac")


def samples_and_rate(item: Any) -> tuple[Any, float] | None:
    """soundfile gives the samples first, SciPy the rate first, and Hugging Face's data sets a dict."""
    if isinstance(item, Mapping) and "array" in item and "sampling_rate" in item:
        item = (item["array"], item["sampling_rate"])
    if isinstance(item, (tuple, list)) and len(item) == 2:
        for samples, rate in (item, item[::-1]):
            if isinstance(rate, Real) and getattr(samples, "ndim", isinstance(samples, list)):
                return samples, float(rate)
    return None


def are_sounds(X: Any) -> bool:
    """Whether a list, an array or a column starts with a sound. Strings count only if all end like a sound's file."""
    if not isinstance(X, (list, tuple)) and len(getattr(X, "shape", ())) != 1:
        return False
    first = next(iter(X), None)
    if is_path(first):
        return all(is_path(item) and os.fsdecode(item).lower().endswith(SOUND_SUFFIXES) for item in X)
    return samples_and_rate(first) is not None


def sound_source(items: Sequence[Any]) -> tuple[Source, list[str]]:
    """The source, and each sound's id: its path, or else its number."""
    files = [
        file_at(item, "a recording") if is_path(item) else sound_file(item, position)
        for position, item in enumerate(items)
    ]
    return Source.recording_files("X", files), ids_of(items)


def series_source(items: Sequence[Any]) -> tuple[Source, list[str]]:
    """Paths and frames have a row for each step. Arrays have the shape (channels, steps), or (steps,)."""
    if all(is_path(item) or named_columns(item) is not None for item in items):
        files = [
            file_at(item, "a recording") if is_path(item) else table_file(item, position)
            for position, item in enumerate(items)
        ]
        return Source.recording_files("X", files), ids_of(items)
    file = io.BytesIO()
    np.save(file, padded([channels_by_steps(item, position) for position, item in enumerate(items)]))
    return Source.content("X", file.getvalue()), []


def sound_file(item: Any, position: int) -> Source:
    given = samples_and_rate(item)
    samples = np.asarray(given[0] if given else ())
    if not given or samples.ndim > 2 or samples.dtype.kind not in "iuf" or not 1 <= given[1] <= 1e8:
        raise ValueError(f"X[{position}] is no sound; give a path, or a pair of the samples and their rate in hertz")
    if samples.dtype.kind != "f":
        # Lists hold Python's whole numbers, which are taken for samples of 16 bits.
        half_range = 2.0 ** (15 if samples.dtype.itemsize == 8 else 8 * samples.dtype.itemsize - 1)
        samples = samples / half_range - (samples.dtype.kind == "u")
    if samples.ndim == 2:
        # Libraries differ in which axis holds the channels, but it is always the shorter one.
        samples = samples.mean(axis=int(np.argmin(samples.shape))) if samples.size else samples.ravel()
    return Source.sound(str(position + 1), round(given[1]), samples.astype(np.float32).tobytes())


def table_file(frame: Any, position: int) -> Source:
    columns = (named_columns(frame) or {}).items()
    return Source.table(str(position + 1), [own for name, it in columns for own in columns_of(str(name), it)])


def channels_by_steps(item: Any, position: int) -> NDArray[Any]:
    shapes = "numbers in the shape (steps,) or (channels, steps), a frame with a row for each step, or a path"
    try:
        series = np.asarray(item if isinstance(item, (list, tuple)) else as_array(item), dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"X[{position}] is no series; give {shapes}, alike for all") from error
    if series.ndim not in (1, 2) or not series.size:
        raise ValueError(f"X[{position}] has the shape {series.shape}, but a series is {shapes}")
    return np.atleast_2d(series)


def padded(each: list[NDArray[Any]]) -> NDArray[Any]:
    """Series of unequal lengths, as one array. NaN at the end of a series is read as padding."""
    channels = len(each[0])
    array = np.full((len(each), channels, max(series.shape[1] for series in each)), np.nan)
    for position, series in enumerate(each):
        if len(series) != channels:
            problem = f"X[0] has {channels} channels, and X[{position}] has {len(series)}"
            raise ValueError(f"{problem}; each series has the shape (channels, steps), so perhaps transpose them")
        array[position, :, : series.shape[1]] = series
    return array
