"""Bring text of about 1900 into today's spelling, by the rules of a language's spelling reforms.

A rule only proposes. Today's word forms and frequencies decide, so no rule needs exceptions.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from functools import cached_property

from respell.modern.counts import word_frequencies
from respell.modern.public import Document
from respell.settings import Settings, implied
from respell.text.folding import strip_marks

Reform = tuple[str, str]
"""A regular expression over a lower-case word, and what one match of it becomes."""

_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)?")


class ReformSettings(Settings):
    """When a reform's proposal is taken."""

    most_reforms: int = implied(3, gt=0)
    """Of one word."""
    commoner: float = implied(30.0, gt=0)
    """A listed word yields to one this much commoner, as lists have old spellings too (`daß`)."""
    unattested: float = implied(3e-8, gt=0)
    """All that can be said of a word's frequency if today's sources lack it."""
    least_count: int = implied(3, gt=0)
    """A word of today's text is known if it occurs this often."""


DEFAULTS = ReformSettings()


class Speller:
    """Knows today's words, and finds the one that an outdated spelling stands for."""

    def __init__(
        self,
        reforms: Sequence[Reform],
        known: Set[str],
        frequencies: Mapping[str, float],
        settings: ReformSettings = DEFAULTS,
    ) -> None:
        self._reforms = [(re.compile(old), new) for old, new in reforms]
        self._known, self._frequencies, self._settings = known, frequencies, settings

    @classmethod
    def of(
        cls,
        language: str,
        reforms: Sequence[Reform],
        forms: Iterable[str],
        today: Iterable[str],
        settings: ReformSettings = DEFAULTS,
    ) -> "Speller":
        """Learn today's words from a list of forms, wordfreq and lines in today's spelling."""
        counts = _count_words(today)
        words, shares = word_frequencies(language, counts.items())
        frequencies = dict(zip(words, shares.tolist(), strict=True))
        total = counts.total()
        attested = {word for word, count in counts.items() if count >= settings.least_count}
        for word in attested:
            frequencies[word] = max(frequencies.get(word, 0), counts[word] / total)
        return cls(reforms, attested.union(map(str.lower, forms)), frequencies, settings)

    def today(self, word: str) -> str:
        """Return today's spelling of a lower-case word, or the word if none is found."""
        spellings = self._reformed(word)
        if word in self._known:
            least = self._settings.commoner * self._frequency(word)
            found = [one for one in spellings if self._frequency(one) >= least]
            found = [one for one in found if one in self._known]
        else:
            found = [one for one in spellings if one in self._known]
            # Reforms also added and removed accents, by rules that depend on stress.
            keys = () if found else map(strip_marks, [word, *spellings])
            found += [self._by_bare_letters[key] for key in keys if key in self._by_bare_letters]
        return max(found, key=self._frequency, default=word)

    def mend(self, documents: Sequence[Document]) -> list[tuple[float, Document]]:
        """Respell documents, and give each with the share of its words that stay unknown."""
        mended, results = _MendedChunks(self), []
        for document in documents:
            chunks = Counter(" ".join(document).split())
            unknown = sum(count for chunk, count in chunks.items() if not mended[chunk][1])
            lines = [" ".join([mended[chunk][0] for chunk in line.split()]) for line in document]
            results.append((unknown / chunks.total(), lines))
        return results

    def knows(self, word: str) -> bool:
        """Tell whether a lower-case word, or each part of an elision, is one of today's."""
        return word in self._known or self._known >= set(re.split("['’]", word))

    def _frequency(self, word: str) -> float:
        return self._frequencies.get(word, self._settings.unattested)

    def _reformed(self, word: str) -> list[str]:
        """Return what a few applications of the reforms can make of a word, the nearest first."""
        seen, latest = {word: None}, [word]
        for _ in range(self._settings.most_reforms):
            rewritten = (
                one[: match.start()] + match.expand(new) + one[match.end() :]
                for one in latest
                for old, new in self._reforms
                if old.search(one)
                for match in old.finditer(one)
            )
            if not (latest := [one for one in dict.fromkeys(rewritten) if one not in seen]):
                break
            seen |= dict.fromkeys(latest)
        return list(seen)[1:]

    @cached_property
    def _by_bare_letters(self) -> dict[str, str]:
        """The commonest known word for each spelling without diacritics."""
        attested = sorted(self._known & self._frequencies.keys())
        return {strip_marks(word): word for word in sorted(attested, key=self._frequency)}


class _MendedChunks(dict[str, tuple[str, bool]]):
    """For what stands between two spaces: today's spelling, and whether its words are known."""

    def __init__(self, speller: Speller) -> None:
        self._speller = speller
        self._words: dict[str, str] = {}

    def __missing__(self, chunk: str) -> tuple[str, bool]:
        mended = _WORD.sub(self._respell, chunk)
        self[chunk] = mended, all(map(self._speller.knows, _WORD.findall(mended.lower())))
        return self[chunk]

    def _respell(self, match: re.Match[str]) -> str:
        written, word = match[0], match[0].lower()
        if word not in self._words:
            self._words[word] = self._speller.today(word)
        if (today := self._words[word]) == word:
            return written
        if written.isupper() and len(written) > 1:
            return today.upper()
        return today.capitalize() if written[0].isupper() else today


def _count_words(lines: Iterable[str]) -> Counter[str]:
    chunks: Counter[str] = Counter()
    for line in lines:
        chunks.update(line.split())
    counts: Counter[str] = Counter()
    for chunk, count in chunks.items():
        for word in _WORD.findall(chunk.lower()):
            counts[word] += count
    return counts
