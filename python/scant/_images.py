"""Images, as paths, arrays or Pillow's objects."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._cells import is_from
from ._files import file_at, ids_of, is_path
from ._native import Source

SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff", ".gif", ".heic", ".avif")


def are_images(items: Sequence[Any]) -> bool:
    """Strings count as paths only if all of them end in an image's extension."""
    if isinstance(items[0], str):
        return all(isinstance(item, str) and item.lower().endswith(SUFFIXES) for item in items)
    return isinstance(items[0], os.PathLike) or is_from("PIL.Image", items[0], "Image") or np.ndim(items[0]) >= 2


def image_source(items: Sequence[Any]) -> tuple[Source, list[str]]:
    """The source, and each image's id: its path, or else its number."""
    files, ids = [], ids_of(items)
    for position, item in enumerate(items):
        if is_path(item):
            files.append(file_at(item, "an image"))
        else:
            image = pixels(item, f"X[{position}]")
            files.append(Source.image(ids[position], (image.shape[0], image.shape[1], image.shape[2]), image.tobytes()))
    return Source.image_files("X", files), ids


def pixels(item: Any, place: str) -> NDArray[Any]:
    """Height x width x channels, of 8 or 16 bits."""
    if is_from("PIL.Image", item, "Image"):
        from PIL.ImageOps import exif_transpose

        item = exif_transpose(item)
        if item.mode not in ("1", "L", "LA", "RGB", "RGBA", "I", "I;16", "F"):
            item = item.convert("RGBA" if "transparency" in item.info else "RGB")
    image = np.asarray(item)
    image = image[..., None] if image.ndim == 2 else image
    if image.ndim != 3 or image.shape[2] > 4 or not image.size or image.dtype.kind not in "biuf":
        shapes = "numbers in the shape (height, width) or (height, width, channels), with up to 4 channels last"
        raise ValueError(f"{place} has the shape {np.shape(item)}, but an image is a path, or {shapes}")
    if image.dtype.kind == "u" and image.dtype.itemsize <= 2:
        return image.astype(f"u{image.dtype.itemsize}")
    low, high = image.min(), image.max()
    if not 0 <= low <= high <= 255:
        ranges = "give them from 0 to 255, as floats from 0 to 1, or as uint16; scant normalises them itself"
        raise ValueError(f"{place} has pixels from {low} to {high}; {ranges}")
    return np.asarray(np.rint(image * 255.0 if image.dtype.kind in "bf" and high <= 1 else image), dtype=np.uint8)
