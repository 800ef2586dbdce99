"""Reading records."""

import copy
import operator
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Self, SupportsIndex

from ._files import as_list
from ._native import Message, MessageType, Schema, Source, Table
from ._storage import Inputs, StorageOptions, reading


class Selection(NamedTuple):
    predicate: str | None
    columns: list[str] | None
    byte_range: tuple[int, int] | None
    threads: int


class Dataset:
    """The records of files, globs, shards such as "train@4", URLs or file objects. Every checksum is checked.

    An Example comes as a dict with a one-dimensional NumPy array for each feature, and a list of those for each
    feature list. Any other record comes as a Message. It pickles, and works under fork and spawn. Its
    files must not change while it is in use.

    where is a predicate such as '@label == 1', and columns names the features to keep. byte_range keeps the records
    that start in that part of one uncompressed file. With threads=0, reading uses every core.
    """

    def __init__(
        self,
        paths: Inputs,
        type: MessageType | str | None = None,
        *,
        schema: Schema | None = None,
        where: str | None = None,
        columns: str | Iterable[str] | None = None,
        format: str | None = None,
        byte_range: tuple[int, int] | None = None,
        threads: int = 0,
        storage_options: StorageOptions = None,
    ) -> None:
        if threads < 0:
            raise ValueError("threads is a count, or 0 for every core")
        self._reading = reading(paths, storage_options, type=type, schema=schema, format=format)
        self._selection = Selection(where, None if columns is None else as_list(columns), byte_range, threads)
        self._shares: tuple[tuple[int, int], ...] = ()
        self._opened: Source | None = Source(self._reading, self._selection)

    @property
    def _source(self) -> Source:
        if self._opened is None:
            source = Source(self._reading, self._selection)
            for index, count in self._shares:
                source = source.shard(index, count)
            self._opened = source
        return self._opened

    @property
    def message_type(self) -> MessageType:
        """The type that was given, or that the first records show."""
        return self._source.message_type()

    def filter(self, predicate: str) -> Self:
        """Only the records that a predicate such as 'len(@tokens) > 3' matches. It comes before shard."""
        if self._shares:
            raise ValueError("shards are shares of what the filters leave: call filter first, and then shard")
        if not isinstance(predicate, str):
            raise TypeError("a predicate is text, such as '@label == 1'; for a function, use Python's own filter")
        filtered = copy.copy(self)
        # Alone first, so that an error points into the text as it was given.
        filtered._selection = self._selection._replace(predicate=predicate)
        filtered._opened = Source(self._reading, filtered._selection)
        if (earlier := self._selection.predicate) is not None:
            filtered._selection = self._selection._replace(predicate=f"({earlier}) && ({predicate})")
            filtered._opened = None
        return filtered

    def shard(self, index: int, count: int) -> Self:
        """The share of worker index among count: every count-th record, from the index-th on."""
        if not 0 <= index < count:
            raise ValueError(f"there is no worker {index} among {count}, counting from 0")
        share = copy.copy(self)
        share._opened = self._source.shard(index, count)
        share._shares = (*self._shares, (index, count))
        return share

    def batches(self, size: int, *, drop_remainder: bool = False) -> Iterator[dict[str, Any]]:
        """Examples as dicts of arrays with a row for each record.

        A feature that always has one value gives the shape (size,), and one that always has n gives (size, n). Any
        other gives an array of each record's own array, or None. To know which, the first call reads all the data.
        """
        return self._source.batches(size, drop_remainder)

    def messages(self) -> Iterator[Message]:
        """Each record as a Message, whatever its type."""
        return self._source.messages()

    def raw(self) -> Iterator[bytes]:
        """Each record's bytes. They need not be a message."""
        return self._source.raw()

    def stats(self) -> dict[str, Any]:
        """Each feature's presence, lengths, range, mean and commonest values, as `records stats --json` has them."""
        import json

        return dict(json.loads(self._source.stats()))

    def to_arrow(self, *, flatten: bool = False, schema: Any = None) -> Table:
        """A table that reads the records as it is consumed, with a column for each feature or field.

        With flatten, a feature that always has one value is a plain column, not one of lists. The columns of Examples
        take one pass over the data to find, unless schema gives them as a pyarrow.Schema.
        """
        return self._source.table(flatten, None if schema is None else bytes(schema.serialize()))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def __len__(self) -> int:
        """The first call reads each file's index, or else finds its records."""
        return self._source.length()

    def __getitem__(self, index: SupportsIndex | slice) -> Any:
        """A record, or a list of them. It raises UnsupportedError for compressed files, which are read in order."""
        positions = range(len(self))
        if isinstance(index, slice):
            return [self._source.get(position) for position in positions[index]]
        if not -len(positions) <= operator.index(index) < len(positions):
            raise IndexError(f"there is no record {index} among {len(positions)}")
        return self._source.get(positions[index])

    def __iter__(self) -> Iterator[Any]:
        return self._source.records()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_opened": None}

    def __repr__(self) -> str:
        paths = self._reading.paths
        shown = repr(paths[0]) if len(paths) == 1 else f"[{paths[0]!r}, ... {len(paths) - 1} more]"
        where = "" if self._selection.predicate is None else f", where={self._selection.predicate!r}"
        return f"Dataset({shown}{where})" + "".join(f".shard{share}" for share in self._shares)
