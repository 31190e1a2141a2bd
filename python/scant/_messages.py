"""The library's messages, as Python's warnings and log records."""

import logging
import sys
import warnings
from pathlib import Path
from types import FrameType
from typing import Self


class ScantWarning(UserWarning):
    """Something in the data or the result needs a look."""


class UnfamiliarWarning(ScantWarning):
    """Some examples are unlike those of training, so their predictions are doubtful."""


def warn(message: str, category: type[Warning] = ScantWarning) -> None:
    """The warning points at the line that called into this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and Path(frame.f_code.co_filename).parent == Path(__file__).parent:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


class Listener:
    """Hears the messages of one method's native calls. As a context, it clears the line of progress at the end."""

    def __init__(self, verbose: bool) -> None:
        self.verbose = verbose
        self.warnings: list[str] = []
        self.progress_width = 0

    def __call__(self, kind: str, text: str) -> None:
        self.show_progress(text if kind == "progress" else "")
        if kind == "note":
            logging.getLogger("scant").info(text)
            if self.verbose:
                print(text, file=sys.stderr)
        elif kind == "warning" and text not in self.warnings:
            self.warnings.append(text)
            warn(text)

    def show_progress(self, text: str) -> None:
        if self.verbose and (text or self.progress_width):
            print(f"\r{text:{self.progress_width}}", end="" if text else "\r", file=sys.stderr, flush=True)
            self.progress_width = len(text)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.show_progress("")
