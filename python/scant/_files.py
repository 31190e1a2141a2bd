"""Strings that name files. They stand for those files, and are never learned as texts."""

import errno
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ._native import Source

SAMPLE = 20


def is_path(item: Any) -> bool:
    return isinstance(item, (str, os.PathLike))


def ids_of(items: Sequence[Any]) -> list[str]:
    """Each item's path, or else its number from 1."""
    numbered = enumerate(items, start=1)
    return [os.fsencode(item).decode(errors="replace") if is_path(item) else str(number) for number, item in numbered]


def file_at(path: str | os.PathLike[str], what: str) -> Source:
    if not os.path.isfile(path):
        raise FileNotFoundError(errno.ENOENT, f"X names {what} that is not there", os.fspath(path))
    return Source.path(os.fspath(path))


def name_files(items: Sequence[Any]) -> bool:
    """Whether most of a sample of the items are the paths of files that exist."""
    sample = items[:: max(len(items) // SAMPLE, 1)]
    return 2 * sum(is_path(item) and os.path.isfile(item) for item in sample) > len(sample)


def is_text_file(item: Any) -> bool:
    return is_path(item) and os.fsdecode(item).lower().endswith(".txt")


def read_texts(paths: Sequence[Any]) -> list[str]:
    """The contents of `.txt` files in UTF-8. Any other file is refused."""
    if (other := next((path for path in paths if not is_text_file(path)), None)) is not None:
        remedy = "give the paths of images, sounds or .txt files, or with series=True those of CSV files"
        raise ValueError(f'X holds the names of files, such as "{other}", which scant cannot read here; {remedy}')
    texts = []
    for path in paths:
        try:
            texts.append(Path(path).read_text(encoding="utf-8-sig"))
        except UnicodeDecodeError as error:
            raise ValueError(f'"{path}" is not in UTF-8; read the files yourself, and give their texts') from error
    return texts
