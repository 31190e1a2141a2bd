"""The library's messages, as Python's warnings, exceptions and log records, and in the names of Python's arguments."""

import logging
import re
import sys
import warnings
from pathlib import Path
from types import FrameType, TracebackType
from typing import Self


class ScantWarning(UserWarning):
    """Something in the data or the result needs a look."""


class UnfamiliarWarning(ScantWarning):
    """Some examples are unlike those of training, so their predictions are doubtful."""


# Remedies that take another form in Python.
PHRASES = {
    "; --task overrides this": "",
    "pass --task classification": "use a Classifier",
    "another --task": "the other estimator",
    "fill in some, or give a label file with --labels": "y holds only blanks",
    "with --unlabeled": "to X, with None or NaN in y",
    "name the samples' column with --group": "give the samples as groups=",
    "--labels names files": "y has labels of files",
    "--labels-as-written": "labels_as_written=True",
    "--class-shares": "class_shares=",
    "--labels": "y",
    "--group": "groups=",
    "--class": "of_class=",
    "--seed": "random_state=",
    "-n must": "n must",
    "add --overwrite": "pass overwrite=True",
    "another -o": "another path",
    "`scant audit`": "audit()",
    "`scant check` lists all": "there are",
    "`scant predict --cautions`": "cautions()",
    "`scant train`": "`scant train` or save()",
    "--text COLUMN": "text=COLUMN",
}
ARGUMENTS = {"method", "pretrained", "text", "categories", "ignore", "missing", "image_size", "folds", "steps", "time"}
ARGUMENTS |= {"device", "space", "scale", "trust_labels", "order", "range", "class_shares", "labels_as_written"}
SWITCHES = {"trust_labels", "fine_tune", "no_flip", "as_published", "flip", "no_calendar", "labels_as_written"}
QUOTED = r'"(?:[^"\\]|\\.)*"'
NAMED_VALUE = r"auto|gp|nn-gp|nn|dkl|ssdkl|supervised|forest|linear|log|small|dictionary|cpu|none|timm/[\w.]+\w"
# Users' own text is quoted, and stays as it is.
PARTS = re.compile(
    rf"{QUOTED}|(?P<phrase>{'|'.join(map(re.escape, PHRASES))})"
    rf"|(?<![\w/.-])--(?P<flag>[a-z][a-z-]*)(?:[ =](?:(?P<literal>{QUOTED}|-?\d+(?:\.\d+)?)|(?P<name>{NAMED_VALUE}))(?![\w+]))?"
)


def in_python_words(message: str) -> str:
    def replace(match: re.Match[str]) -> str:
        if not match["flag"]:
            return PHRASES[match["phrase"]] if match["phrase"] else match[0]
        name = match["flag"].replace("-", "_")
        value = f'"{match["name"]}"' if match["name"] else match["literal"] or ("True" if name in SWITCHES else "")
        if name in ARGUMENTS:
            return f"{name}={value}"
        return f'options={{"{name}": {value}}}' if value else f'options["{name}"]'

    return PARTS.sub(replace, message)


def warn(message: str, category: type[Warning] = ScantWarning) -> None:
    """The warning points at the line that called into this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and Path(frame.f_code.co_filename).parent == Path(__file__).parent:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


class Listener:
    """Hears the messages of one method's native calls. As a context, it also rewords their exceptions."""

    def __init__(self, verbose: bool) -> None:
        self.verbose = verbose
        self.warnings: list[str] = []
        self.progress_width = 0

    def __call__(self, kind: str, text: str) -> None:
        text = in_python_words(text)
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

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.show_progress("")
        if error and kind in (ValueError, OSError, MemoryError, RuntimeError) and len(error.args) == 1:
            error.args = (in_python_words(str(error)),)
