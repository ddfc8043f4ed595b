"""The token table: the tokens of some sentences as columns of numbers over their distinct strings.

What depends only on a word is computed once a type, and indexed by `types` to reach the tokens.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Set
from copy import copy
from dataclasses import dataclass, replace
from enum import IntFlag
from functools import cached_property
from itertools import chain, compress, count, pairwise
from typing import Any, Self, TypeVar

import numpy as np

from respell.arrays import Bools, Bytes, Longs, starts_of
from respell.text.letters import unknown_letters
from respell.text.marks import LINE_BREAK, bare, is_opaque, may_have_marks
from respell.text.tokens import is_spelled, is_word, plain_form, unbroken

_T = TypeVar("_T")


class Flag(IntFlag):
    """What a document says of a token."""

    JOINABLE = 1
    """It may be merged with the token before."""
    SPACED = 2
    """It is known to have a space before it."""
    PROTECTED = 4
    """It is to stay as it is, or has a modern form in the document."""
    STUB = 8
    """It is what remains of an elided word, which only an override may change."""
    NAME = 16
    """It is marked as a name or an abbreviation, and so keeps its spelling."""
    RAISED = 32
    """Its last letters are marked as raised."""


class Trait(IntFlag):
    """What a token's string says of it, like spaCy's lexical attributes."""

    WORD = 1
    """It has a letter or a digit."""
    SPELLED = 2
    """It is a word, and no number."""
    MARKED = 4
    """It has more than letters in it."""
    BROKEN = 8
    """It runs over a line end."""
    TYPESET = 16
    """It is not its plain form, or has a curly apostrophe."""
    LETTER_FIRST = 32
    CAPITAL_FIRST = 64
    UNKNOWN_LETTER = 128
    OPAQUE = 256
    """It is an address or a code, or has an illegible letter."""
    ANNOTATED = 512
    """It has a transcriber's brackets, bars or raised letters in it."""


class Memo(dict[str, _T]):
    """A function's results for about `most` strings. It is far quicker to ask than `lru_cache`."""

    def __init__(self, function: Callable[[str], _T], most: int = 1 << 16) -> None:
        self._function, self._most = function, most

    def __missing__(self, text: str) -> _T:
        if len(self) >= self._most:
            self.clear()
        result = self[text] = self._function(text)
        return result


_BITS = [trait.value for trait in Trait]
_OF_SMALL = int(Trait.WORD | Trait.SPELLED | Trait.LETTER_FIRST)
_OF_CAPITALIZED = _OF_SMALL | int(Trait.CAPITAL_FIRST)


def _traits(token: str) -> int:
    if token.isascii() and token.isalpha():
        return _OF_CAPITALIZED if token[0].isupper() else _OF_SMALL
    is_marked, has_marks = not token.isalpha(), may_have_marks(token)
    traits = (  # In the order of `Trait`, whose members are slow to look up and to combine.
        is_word(token),
        is_spelled(token),
        is_marked,
        is_marked and LINE_BREAK.search(token, concurrent=False),
        "’" in token or token != plain_form(token),
        token[:1].isalpha(),
        token[:1].isupper(),
        is_marked and unknown_letters(token),
        has_marks and is_opaque(unbroken(token)),
        has_marks and bare(whole := unbroken(token)) != whole,
    )
    return sum(compress(_BITS, traits))


_known_traits = Memo(_traits).__getitem__


class Offsets(Set[int]):
    """A set of places in a text, without an object for each."""

    def __init__(self, offsets: Longs) -> None:
        self.array = offsets

    @classmethod
    def _from_iterable(cls, offsets: Iterable[Any]) -> frozenset[Any]:
        return frozenset(offsets)

    def __len__(self) -> int:
        return len(self.array)

    def __iter__(self) -> Iterator[int]:
        return map(int, self.array)

    def __contains__(self, offset: object) -> bool:
        return offset in self._objects

    @cached_property
    def _objects(self) -> frozenset[int]:
        return frozenset(self)


@dataclass(frozen=True, eq=False)
class TokenTable:
    """A row for each token. No column is changed once the table is made."""

    strings: Sequence[str]
    """The types. They are distinct, and each is that of some token."""
    types: Longs
    """For each token, the index of its string."""
    sentence_starts: Longs
    """Sentence `i` has the tokens `sentence_starts[i]:sentence_starts[i + 1]`."""
    flags: Bytes
    starts: Longs
    """Where each token starts in its text; 0 if there is no text."""

    @classmethod
    def of(
        cls, sentences: Sequence[Sequence[str]], joinable: Iterable[Iterable[bool]] = ()
    ) -> Self:
        """Make a table of tokens that stand in no text. By default none is joinable."""
        strings, types = intern(list(chain.from_iterable(sentences)))
        flags = np.zeros(len(types), np.uint8)
        flags[np.flatnonzero(list(chain.from_iterable(joinable)))] = Flag.JOINABLE
        bounds = starts_of(list(map(len, sentences)))
        return cls(strings, types, bounds, flags, np.zeros_like(types))

    def __len__(self) -> int:
        return len(self.types)

    @cached_property
    def lengths(self) -> Longs:
        """How many characters each token has."""
        return np.fromiter(map(len, self.strings), np.int64, len(self.strings))[self.types]

    @cached_property
    def ends(self) -> Longs:
        """Where each token ends in its text."""
        return self.starts + self.lengths

    @cached_property
    def _traits(self) -> Longs:
        return np.fromiter(map(_known_traits, self.strings), np.int64, len(self.strings))[
            self.types
        ]

    @cached_property
    def keys(self) -> Longs:
        """The `text_keys` of the types."""
        return text_keys(self.strings)

    def text(self, token: int) -> str:
        """Return the string of one token."""
        return self.strings[int(self.types[token])]

    def texts(self, start: int = 0, end: int | None = None) -> list[str]:
        """Return the strings of a run of tokens, by default of all."""
        return gather(self.strings, self.types[start:end])

    def by_sentence(self, column: Sequence[_T]) -> list[list[_T]]:
        """Cut a value for each token into sentences."""
        return [list(column[start:end]) for start, end in pairwise(self.sentence_starts.tolist())]

    def has(self, flag: Flag | Trait) -> Bools:
        """Tell for each token whether it has `flag`, or one of several that are joined by `|`."""
        return np.asarray((self.flags if isinstance(flag, Flag) else self._traits) & int(flag) != 0)

    def where(self, test: Callable[[str], object], among: Bools | None = None) -> Bools:
        """Tell for each token whether it is `among` some and passes `test`, called once a type."""
        if among is None:
            return np.fromiter(map(test, self.strings), np.bool_, len(self.strings))[self.types]
        passes = np.bincount(self.types[among], minlength=len(self.strings)) > 0
        passes[passes] = np.fromiter(map(test, self.strings_of(among)), np.bool_)
        return among & passes[self.types]

    def strings_of(self, tokens: Bools) -> list[str]:
        """Return the distinct strings of some tokens."""
        return gather(self.strings, np.flatnonzero(np.bincount(self.types[tokens])))

    def starts_in(self, offsets: Collection[int]) -> Bools:
        """Tell for each token whether it starts at one of `offsets`."""
        if not offsets:
            return np.zeros(len(self), np.bool_)
        listed = offsets.array if isinstance(offsets, Offsets) else np.fromiter(offsets, np.int64)
        return np.isin(self.starts, listed, kind="table")

    def opens_sentence(self) -> Bools:
        """Tell for each token whether it is the first of its sentence."""
        return np.bincount(self.sentence_starts, minlength=len(self) + 1)[:-1] > 0

    def sentences_with(self, tokens: Bools) -> Iterator[tuple[int, list[str]]]:
        """Yield the first token and the strings of each sentence that has one of `tokens`."""
        bounds = self.sentence_starts
        rows = np.flatnonzero(np.diff(np.searchsorted(np.flatnonzero(tokens), bounds)))
        for start, end in zip(bounds[rows].tolist(), bounds[rows + 1].tolist(), strict=True):
            yield start, self.texts(start, end)

    def with_flag(self, flag: Flag, tokens: Bools) -> Self:
        """Return a table in which just these tokens have `flag`."""
        table = copy(self)  # Unlike `replace`, this keeps the columns that have been worked out.
        vars(table)["flags"] = np.where(tokens, self.flags | int(flag), self.flags & int(~flag))
        return table

    def respelled(self, change: Callable[[str], str], among: Bools | None = None) -> Self:
        """Return a table of the changed strings. `change` is called once a type, of some tokens."""
        if among is None:
            return self.with_strings(list(map(change, self.strings)))
        strings = list(self.strings)
        for number in np.unique(self.types[among]).tolist():
            strings[number] = change(strings[number])
        return self.with_strings(strings)

    def with_strings(self, changed: Sequence[str]) -> Self:
        """Return a table with another string for each type."""
        if changed == self.strings:
            return self
        strings, types = intern(changed)
        return replace(self, strings=strings, types=types[self.types])

    def with_texts(self, texts: Mapping[int, str]) -> Self:
        """Return a table in which some tokens have other strings."""
        strings, numbers = intern([*self.strings, *texts.values()])
        types = self.types.copy()
        types[list(texts)] = numbers[len(self.strings) :]
        return replace(self, strings=strings, types=types).without_unused_types()

    def select(self, tokens: Bools) -> Self:
        """Return a table of just these tokens. A sentence that has none of them is empty."""
        if tokens.all():
            return self
        bounds = np.searchsorted(np.flatnonzero(tokens), self.sentence_starts)
        columns = self.types[tokens], bounds, self.flags[tokens], self.starts[tokens]
        return type(self)(self.strings, *columns).without_unused_types()

    def without_unused_types(self) -> Self:
        """Return the same tokens over just the strings that they use."""
        is_used = np.bincount(self.types, minlength=len(self.strings)) > 0
        strings = gather(self.strings, np.flatnonzero(is_used))
        return replace(self, strings=strings, types=(np.cumsum(is_used) - 1)[self.types])


def intern(words: Sequence[str]) -> tuple[list[str], Longs]:
    """Return the distinct words in the order of their first use, and the index of each word."""
    numbers = defaultdict[str, int](count().__next__)
    indices = np.fromiter(map(numbers.__getitem__, words), np.int64, len(words))
    return list(numbers), indices


def text_keys(texts: Sequence[str]) -> Longs:
    """Return 64-bit hashes that hold for this process."""
    # Python hashes a string's bytes, and those of `ab` are those of one wide character too.
    hashes, lengths = (np.fromiter(map(x, texts), np.int64, len(texts)) for x in (hash, len))
    return hashes + lengths


def gather(values: Sequence[_T], indices: Longs) -> list[_T]:
    """Return `values[i]` for each index."""
    if len(indices) > 2 * len(values):  # Then it pays to copy the values.
        return list(np.fromiter(values, object, len(values))[indices].tolist())
    return list(map(values.__getitem__, indices.tolist()))
