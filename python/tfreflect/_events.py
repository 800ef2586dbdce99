"""Reading TensorBoard's event logs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from . import _native
from ._files import as_list
from ._native import Table
from ._storage import Inputs, StorageOptions, reading
from ._tensors import array_of


def scalars(
    logs: Inputs, *, tag: str | None = None, purge: bool = False, storage_options: StorageOptions = None
) -> Table:
    """Every scalar in event logs or folders of them, as a table of run, tag, step, wall_time and value.

    tag is a regular expression to search tags by. With purge, the steps that a restart superseded are left out. A
    damaged stretch is skipped with a warning.
    """
    return _native.scalars(reading(logs, storage_options), tag, purge)


@dataclass(frozen=True, slots=True, kw_only=True)
class Blob:
    """The bytes of a file, such as a PNG."""

    data: bytes
    suffix: str
    label: str

    def __repr__(self) -> str:
        return f"<Blob: {self.suffix}, {len(self.data)} bytes>"


@dataclass(frozen=True, slots=True, kw_only=True)
class Point:
    """One summary at one step. The kind says what its value is.

    - scalar: a float.
    - histogram: an array with a row of left, right and count for each bucket.
    - image, audio: a list of Blobs.
    - text: an array of bytes objects.
    - pr-curve: an array with a row of threshold, tp, fp, tn, fn, precision and recall for each threshold.
    - hparams: a dict.
    - graph, other: a Blob.
    """

    run: str
    tag: str
    step: int
    wall_time: float
    kind: str
    value: Any


def events(
    logs: Inputs, *, tag: str | None = None, kinds: str | Iterable[str] = (), storage_options: StorageOptions = None
) -> Iterator[Point]:
    """Every point of event logs or folders of them, or only those of some kinds, read as they are asked for.

    tag and damage are as with scalars.
    """
    points = _native.Points(reading(logs, storage_options), tag, as_list(kinds))
    return (
        Point(run=run, tag=tag, step=step, wall_time=time, kind=kind, value=_value(value))
        for run, tag, step, time, kind, value in points
    )


def _blob(data: bytes, suffix: str, label: str) -> Blob:
    return Blob(data=data, suffix=suffix, label=label)


def _value(value: Any) -> Any:
    if isinstance(value, list):
        return [_blob(*blob) for blob in value]
    if isinstance(value, tuple):
        return array_of(value) if isinstance(value[0], str) else _blob(*value)
    return value
