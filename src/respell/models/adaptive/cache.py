"""Remembering the work on words and pairs of words, in a way that any number of threads can share.

A table is an array with a row for each entry, or a named tuple or dict of tables. In a named tuple
with a field `starts`, entry `i` has the rows `starts[i]:starts[i + 1]` of the other fields.
"""

from collections.abc import Callable
from functools import partial
from threading import Lock
from typing import Any, Generic, TypeVar, cast

import numpy as np

from respell.arrays import Longs, gather_rows
from respell.models.predictions import Predictions
from respell.search.count_table import table_of
from respell.text.table import TokenTable, gather

Table = TypeVar("Table")
Texts = TokenTable | Predictions


class Cache(Generic[Table]):
    """A table of about `most` entries, which are found by their keys.

    An entry must depend on its key alone. Then no result shows what was remembered.
    """

    def __init__(self, most: int) -> None:
        self._most, self._lock, self._entries = most, Lock(), _Entries(most)

    def find(self, keys: Longs, work_out: Callable[[Longs], Table]) -> tuple[Table, Longs]:
        """Return a table that stays as it is, and the number of each key's entry in it.

        `work_out` gets the ascending places in `keys` of the new ones, and makes their entries.
        """
        with self._lock:
            if len(self._entries.keys) > self._most:
                self._entries = self._entries.most_used()
            entries = self._entries
            table, numbers = entries.table, entries.find(keys)
        missing = np.flatnonzero(numbers < 0)
        if len(missing) or table is None:
            new = np.sort(missing[np.unique(keys[missing], return_index=True)[1]])
            more = work_out(new)
            with self._lock:
                entries.add(keys[new], more)
                table, numbers[missing] = entries.table, entries.find(keys[missing])
        return table, numbers

    def of_texts(self, texts: Texts, work_out: Callable[[list[str]], Table]) -> Table:
        """Return a table with an entry for each string of a token table, or of predictions."""
        return taken(*self.find(texts.keys, lambda new: work_out(gather(texts.strings, new))))


def taken(table: Table, entries: Longs) -> Table:
    """Return the chosen entries of a table."""
    if isinstance(table, np.ndarray):
        return cast(Table, table.take(entries, axis=0))
    fields, made = _fields(table), {}
    if "starts" in fields:
        entries, made["starts"] = gather_rows(fields.pop("starts"), entries)
    return type(table)(**made, **{name: taken(field, entries) for name, field in fields.items()})


class _Entries:
    """A table that only ever grows, so that what a thread has been given of it stays true."""

    def __init__(self, most: int) -> None:
        self.table: Any = None
        self._most = most
        self.keys, self._uses = np.zeros(0, np.int64), np.zeros(0, np.int64)
        self._numbers = table_of(self.keys, np.zeros(0))

    def find(self, keys: Longs) -> Longs:
        numbers = self._numbers.of(keys).astype(np.int64) - 1
        self._uses[numbers[numbers >= 0]] += 1
        return numbers

    def add(self, keys: Longs, table: Any) -> None:
        first = len(self.keys)
        # Room that is never written to takes no memory, and few copies leave few holes.
        growth = min(1.25 * max(self._most / (first + len(keys) + 1), 1), 8)
        extended = partial(_extended, growth=growth)
        # All or none, or an interrupt in a notebook would leave each later key a wrong entry.
        self.table, self.keys, self._uses = (
            extended(self.table, table),
            extended(self.keys, keys),
            extended(self._uses, 0 * keys),
        )
        # In a count table, 0 stands for no entry.
        if 2 * len(self.keys) > len(self._numbers.keys):
            self._numbers = table_of(self.keys, np.arange(1, len(self.keys) + 1, dtype=float))
        else:
            self._numbers.put(keys, np.arange(first + 1, len(self.keys) + 1, dtype=float))

    def most_used(self) -> "_Entries":
        """Keep the entries that the most calls have asked for. Earlier calls count for less."""
        kept, entries = (
            np.sort(np.argsort(self._uses, kind="stable")[::-1][: 2 * self._most // 3]),
            _Entries(self._most),
        )
        entries.add(self.keys[kept], taken(self.table, kept))
        entries._uses[:] = self._uses[kept] // 2
        return entries


def _fields(table: Any) -> dict[str, Any]:
    return dict(table) if isinstance(table, dict) else table._asdict()


def _extended(table: Any, more: Any, growth: float) -> Any:
    """Append entries, in the spare room behind the table's arrays if there is enough."""
    if not isinstance(more, np.ndarray):
        old, new = {} if table is None else _fields(table), _fields(more)
        if "starts" in old:
            new["starts"] = new["starts"][1:] + old["starts"][-1]
        return type(more)(**{name: _extended(old.get(name), new[name], growth) for name in new})
    table = more[:0].copy() if table is None else table
    room, size = table.base, len(table) + len(more)
    if room is None or len(room) < size:
        room = np.empty((int(growth * size), *more.shape[1:]), more.dtype)
        room[: len(table)] = table
    room[len(table) : size] = more
    return room[:size]
