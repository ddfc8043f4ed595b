"""What the words of some documents were made into: `variants`, `changes`, and a summary."""

import math
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self, TypedDict

import numpy as np

from respell.arrays import Bools
from respell.documents.passages import Passage, words_of
from respell.documents.review_sheets import one_line
from respell.documents.views import DOUBTFUL_BELOW, in_one_piece
from respell.errors import RespellError
from respell.models.predictions import Predictions
from respell.text.casing import capitalized, lower, restore_case
from respell.text.table import Trait, text_keys
from respell.text.tokens import is_spelled, plain_form

Normalized = Iterable[tuple[Passage, Predictions]]

_CONTEXT_TOKENS = 7
# What is special in POSIX, PCRE, Python and JavaScript alike. Escaping more is an error in some.
_REGEX_SIGNS = re.compile(r"[\\.^$*+?()[\]{}|]")
_SOLR_SIGNS = re.compile(r"[\\,=#]")


class SearchOptions(TypedDict, total=False):
    """As for `Model.normalize_files` and `Model.review`."""

    min_confidence: float
    columns: str | Iterable[str]
    encoding: str | None
    on_error: Callable[[RespellError], None] | None
    progress: Callable[[int], None] | None


class Variant(NamedTuple):
    """An old spelling of a modern word. Both are in lower case."""

    modern: str
    old: str
    count: int  # type: ignore[assignment]
    written: tuple[str, ...]
    """The forms in which `old` stands in the documents, with their case."""


class Hit(NamedTuple):
    """A place of a modern word, with the old text around it."""

    modern: str
    old: str
    file: str
    line: int
    """The line of the file."""
    page: str
    page_line: str
    """The page and the line of the book or manuscript, if the document tells them."""
    before: str
    after: str


class Change(NamedTuple):
    """An old spelling, and a modern form that it was given."""

    old: str
    modern: str
    count: int  # type: ignore[assignment]
    confidence: float | None
    """The mean over its tokens, from a model that has confidences."""


@dataclass
class Summary:
    """How many words were read, and how many of them were changed or are doubtful."""

    words: int = 0
    changed: int = 0
    doubtful: int = 0

    def __add__(self, other: "Summary") -> "Summary":
        return Summary(
            self.words + other.words, self.changed + other.changed, self.doubtful + other.doubtful
        )

    def counting(self, normalized: Normalized) -> Iterator[tuple[Passage, Predictions]]:
        """Count the words of passages as they go by, as the HTML view does."""
        for passage, predictions in normalized:
            table, forms = passage.columns, predictions.keys[predictions.forms]
            is_first = forms != text_keys([""])
            is_changed = is_first & (forms != table.keys[table.types])
            counts = is_changed | (is_first & table.has(Trait.WORD))
            self.words += int(counts.sum())
            self.changed += int(is_changed.sum())
            self.doubtful += int((counts & (predictions.confidences < DOUBTFUL_BELOW)).sum())
            yield passage, predictions


class Tally:
    """How often each word, as it is written, got each form, and how surely."""

    def __init__(self) -> None:
        self.counts: Counter[tuple[str, str]] = Counter()
        self.doubts: dict[tuple[str, str], float] = defaultdict(float)
        """The sum of one minus the confidence. A pair without confidences is not in it."""

    @classmethod
    def of(cls, normalized: Normalized, file: Path) -> Self:
        """Count a document."""
        tally = cls()
        for passage, predictions in normalized:
            table, is_merged = passage.columns, _is_merged(predictions)
            goes_on = np.roll(is_merged, -1)
            single = ~is_merged & ~goes_on
            keys = predictions.forms[single] * len(table.strings) + table.types[single]
            pairs, numbers, counts = np.unique(keys, return_inverse=True, return_counts=True)
            doubts = np.bincount(numbers, 1 - predictions.confidences[single])
            for pair, count, doubt in zip(
                *(x.tolist() for x in (pairs, counts, doubts)), strict=True
            ):
                form, old = divmod(pair, len(table.strings))
                tally._add(table.strings[old], predictions.strings[form], count, doubt)
            forms = predictions.words()
            for first in np.flatnonzero(~is_merged & goes_on).tolist():
                word, doubt = (
                    next(words_of(passage, forms, first)),
                    1 - predictions.confidences[first],
                )
                tally._add(passage.text[word.start : word.end], word.form, 1, float(doubt))
        return tally

    def _add(self, old: str, form: str, count: int, doubt: float) -> None:
        self.counts[old, form] += count
        if not math.isnan(doubt):
            self.doubts[old, form] += doubt

    @classmethod
    def total(cls, tallies: Iterable[Self]) -> Self:
        """Add up those of several documents."""
        total = cls()
        for tally in tallies:
            total.counts.update(tally.counts)
            for pair, doubt in tally.doubts.items():
                total.doubts[pair] += doubt
        return total

    def variants(self, words: Iterable[str], language: str) -> list[Variant]:
        """Return the spellings of some modern words or of all, the most frequent of each first."""
        wanted = wanted_words(words, language)
        spellings: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for (old, form), count in self.counts.items():
            modern = lower(_plain(form), language)
            if _is_wanted(modern, wanted) and (is_spelled(old) or is_spelled(form)):
                spellings[modern, lower(_plain(old), language)][_whole(old)] += count
        variants = [Variant(*pair, x.total(), tuple(sorted(x))) for pair, x in spellings.items()]
        return sorted(variants, key=lambda x: (x.modern, -x.count, x.old))

    def changes(self, language: str) -> list[Change]:
        """Return each change. The riskiest is the one with the most expected errors."""
        groups = defaultdict(list)
        for pair in self.counts:
            old, modern = map(_plain, pair)
            if old != modern:
                groups[_without_shared_case(old, modern, language)].append(pair)
        changes = []
        for pairs in groups.values():
            count = sum(self.counts[pair] for pair in pairs)
            doubts = [self.doubts[pair] for pair in pairs if pair in self.doubts]
            confidence = 1 - sum(doubts) / count if doubts else None
            # Small letters if the text has them, for then an override leaves the case to the text.
            shown = max(pairs, key=lambda pair: (pair[0].islower(), self.counts[pair]))
            changes.append(Change(_plain(shown[0]), _plain(shown[1]), count, confidence))
        return sorted(
            changes, key=lambda x: (-x.count * (1 - (x.confidence or 0)), -x.count, x[:2])
        )


def hits_in(normalized: Normalized, file: Path, wanted: frozenset[str], language: str) -> list[Hit]:
    """Return the places of some modern words, or of all, in one document."""
    hits, name = [], os.fsencode(file).decode(errors="replace")

    def is_hit(form: str) -> bool:
        return is_spelled(form) and _is_wanted(lower(_plain(form), language), wanted)

    for passage, predictions in normalized:
        if not (found := np.flatnonzero(predictions.where(is_hit)).tolist()):
            continue
        table, text = passage.columns, passage.text
        forms, places = predictions.words(), list(passage.places())
        for at in found:
            word, place = next(words_of(passage, forms, at)), places[at]
            first = table.starts[max(at - _CONTEXT_TOKENS, 0)]
            last = table.ends[min(at + len(word.tokens) + _CONTEXT_TOKENS, len(table)) - 1]
            modern, old = _plain(word.form), _plain(text[word.start : word.end])
            before, after = _whole(text[first : word.start]), _whole(text[word.end : last])
            where = name, place.line, place.page, place.page_line or ""
            hits.append(Hit(modern, old, *where, before, after))
    return hits


def _is_merged(predictions: Predictions) -> Bools:
    return predictions.where(lambda form: not form)


def as_regex(variants: Iterable[Variant]) -> str:
    """Return a regular expression for the spellings as whole words."""

    def pattern(form: str) -> str:
        # A boundary is found only beside a letter: not after a combining mark or an apostrophe.
        start, end = (r"\b" * letter.isalnum() for letter in (form[0], form[-1]))
        return start + r"\s+".join(map(_escaped, form.split(" "))) + end

    # The longest first, since most engines take the first that fits.
    patterns = list(map(pattern, sorted(_forms(variants), key=len, reverse=True)))
    if all(x.startswith(r"\b") and x.endswith(r"\b") for x in patterns):
        return rf"\b({'|'.join(x[2:-2] for x in patterns)})\b"
    return f"({'|'.join(patterns)})"


def as_cql(variants: Iterable[Variant]) -> str:
    """Return a query in the language of Corpus Workbench and Sketch Engine."""

    def token(forms: Iterable[str]) -> str:
        return '[word="{}"]'.format("|".join(map(_escaped, forms)).replace('"', r"\""))

    forms = _forms(variants)
    words = [form for form in forms if " " not in form]
    phrases = [" ".join(token([x]) for x in form.split(" ")) for form in forms if " " in form]
    queries = [token(words)] * bool(words) + phrases
    return queries[0] if len(queries) == 1 else " | ".join(f"({query})" for query in queries)


def as_synonyms(variants: Iterable[Variant]) -> Iterator[str]:
    """Yield a line of Solr's synonym format for each modern word that has another spelling."""
    groups = defaultdict(list)
    for variant in variants:
        if variant.old != variant.modern:
            groups[variant.modern].append(variant.old)
    for modern, olds in groups.items():
        yield ", ".join(_SOLR_SIGNS.sub(r"\\\g<0>", form) for form in (modern, *olds))


def _forms(variants: Iterable[Variant]) -> list[str]:
    return list(dict.fromkeys(form for variant in variants for form in variant.written))


def _escaped(form: str) -> str:
    return _REGEX_SIGNS.sub(r"\\\g<0>", form)


def wanted_words(words: str | Iterable[str], language: str) -> frozenset[str]:
    """Return one modern word, or several, as they are compared."""
    words = [words] if isinstance(words, str) else words
    return frozenset(lower(_plain(word), language) for word in words)


def _is_wanted(modern: str, wanted: frozenset[str]) -> bool:
    """`tis` is a spelling of `it is`, and whoever looks for `is` wants it too."""
    return not wanted or modern in wanted or not wanted.isdisjoint(modern.split(" "))


def _without_shared_case(old: str, modern: str, language: str) -> tuple[str, str]:
    """Make `Haue, Have` the same change as `haue, have`, but not `vatter, Vater`."""
    small = lower(old, language), lower(modern, language)
    is_shared = modern in (restore_case(small[1], old, language), capitalized(small[1], language))
    return small if is_shared and old != small[0] else (old, modern)


def _whole(text: str) -> str:
    return text if text.isalpha() else one_line(in_one_piece(text)).strip()


def _plain(text: str) -> str:
    return plain_form(_whole(text))
