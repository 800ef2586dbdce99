"""Loading, saving, comparing and checking whole messages."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from . import _native
from ._native import Message, MessageType, Schema
from ._output import Output, Target
from ._storage import Input, StorageOptions, is_text, reading


def load(
    source: Input,
    type: MessageType | str | None = None,
    *,
    schema: Schema | None = None,
    format: str | None = None,
    lenient: bool = False,
    storage_options: StorageOptions = None,
) -> Message:
    """Reads the one message in a file, a SavedModel's folder, a URL, bytes or a file object.

    Its format and its type are told from its content, unless they are given. With lenient, names in text or JSON that
    the schema lacks are skipped with a warning. It raises DecodeError for damage, and MismatchError if there are more
    messages, which a Dataset reads.
    """
    return _native.load(reading(source, storage_options, type=type, schema=schema, format=format, lenient=lenient))


def save(
    message: Message,
    target: Target,
    *,
    format: str | None = None,
    compression: str | None = None,
    files_from: str | os.PathLike[str] | None = None,
    storage_options: StorageOptions = None,
) -> None:
    """Writes a message, whole or not at all: as binary, unless format or a suffix such as .pbtxt says otherwise.

    With files_from, target is a new local folder for a SavedModel, which gets the variables and assets of that one.
    """
    if files_from is not None:
        if format or compression or not isinstance(target, str | os.PathLike):
            raise ValueError("a SavedModel's folder needs a path, and has no other format or compression")
        return _native.save_model(message, os.fspath(target), os.fspath(files_from))
    if format is None and is_text(target):
        format = "json" if str(getattr(target, "name", "")).endswith(".json") else "text"
    with Output(target, storage_options) as output:
        _native.save(message, output.path, format, compression)


@dataclass(frozen=True, slots=True, kw_only=True)
class Difference:
    """One place where two messages differ. It prints as a line of `tfreflect diff`."""

    path: str
    old: Any
    """None if it was added."""
    new: Any
    """None if it was removed."""
    detail: str | None
    """In words, where the two values would not show it."""
    _text: str

    def __repr__(self) -> str:
        return self._text


def diff(
    old: Message,
    new: Message,
    *,
    ignore: str | Iterable[str] = (),
    as_set: str | Iterable[str] = (),
    keys: Mapping[str, str] | None = None,
    atol: float = 0.0,
    rtol: float = 0.0,
    subset: bool = False,
) -> list[Difference]:
    """Where two messages of one type differ. Nodes and functions are matched by name, and tensors by value.

    ignore has paths to leave out, and as_set the paths of lists whose order does not count. keys maps the path of a
    list to the path, in each element, that matches them up. With subset, what only new has does not count.
    """
    options = {"ignore": as_list(ignore), "as_set": as_list(as_set), "keys": list((keys or {}).items())}
    found = _native.diff(old, new, {**options, "atol": atol, "rtol": rtol, "subset": subset})
    return [
        Difference(path=path, old=old, new=new, detail=detail, _text=text) for path, old, new, detail, text in found
    ]


def as_list(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


@dataclass(frozen=True, slots=True, kw_only=True)
class Problem:
    """One reason why TensorFlow would refuse a model."""

    kind: str
    path: str
    """Of the first place that has it."""
    reason: str
    hint: str | None
    count: int
    """How many places have it."""

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}" + (f" ({self.hint})" if self.hint else "")


def check(
    model: Message | Input,
    *,
    runtime: str | None = None,
    ops: Message | None = None,
    storage_options: StorageOptions = None,
) -> list[Problem]:
    """Why a graph, a function library or a SavedModel would not load, or an empty list.

    It is held to the ops of the newest built-in TensorFlow, of the release runtime, or of the OpList ops. Given a
    SavedModel's folder, it checks the variables too.
    """
    if runtime is not None and ops is not None:
        raise ValueError("give runtime= or ops=, not both")
    source = model if isinstance(model, Message) else reading(model, storage_options)
    return [
        Problem(kind=kind, path=path, reason=reason, hint=hint, count=count)
        for kind, path, reason, hint, count in _native.check(source, runtime, ops)
    ]
