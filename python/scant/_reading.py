"""What the native part needs to read one target's data."""

from dataclasses import dataclass, field

from ._native import Model, Source


@dataclass
class Reading:
    examples: Source
    labels: Source | None
    target: str | None
    # `training`, `suggesting` or `checking`.
    purpose: str
    task: str
    text: str | None
    ids: list[str]
    # As JSON.
    options: str
    groups: list[int] | None = None
    has_no_groups: bool = False
    labels_as_written: bool = False
    # A model whose columns or image size the data is read with, in place of the fields below.
    like: Model | None = None
    categories: list[str] = field(default_factory=list)
    ignore: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    order: str | None = None
    # A table of listed classes and their descriptions.
    classes: Source | None = None
    image_size: str | None = None
    pretrained: str | None = None
