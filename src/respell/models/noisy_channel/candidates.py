"""The candidate set heuristic (Makarov & Clematide 2020, section 4.5), laid out over sentences."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Self

import numpy as np

from respell.arrays import Bools, Doubles, Ints, Longs, gather_rows, row_of_each, starts_of
from respell.documents.pairs import Pair
from respell.errors import RespellError
from respell.files import StrPath
from respell.models.base import Prediction
from respell.models.noisy_channel.edits import WordPairs, select, spell
from respell.models.noisy_channel.settings import CandidateSettings
from respell.modern.archive import load_archive, save_archive
from respell.modern.bands import Bands, nearest_words
from respell.search.paths import Layout
from respell.search.strings import Strings, concatenate

if TYPE_CHECKING:  # The search for candidates needs no torch.
    from respell.models.noisy_channel.generative import Context

_KIND = "candidates 1"


@dataclass(frozen=True)
class Candidates:
    """C(x) for any word x: stored for the words of a corpus, and searched for the others."""

    bands: Bands
    settings: CandidateSettings
    words: list[str]
    table: Ints
    """A row of lexicon ids for each of `words`, the best first, with -1 for none."""

    @classmethod
    def search(cls, bands: Bands, counts: Mapping[str, int], settings: CandidateSettings) -> Self:
        """Find the candidates of a corpus's words, given how often each occurs."""
        words = sorted(counts)
        table = _search(bands, words, [counts[word] for word in words], settings)
        return cls(bands, settings, words, table)

    def first(self, count: int) -> Self:
        """Keep at most `count` candidates a word."""
        settings = self.settings.model_copy(update={"count": min(count, self.settings.count)})
        return replace(self, settings=settings, table=self.table[:, :count])

    def of(self, words: Sequence[str]) -> Ints:
        """Return a row like those of `table` for each word. A new word counts as seen once."""
        rows = np.array([self._rows.get(word, -1) for word in words], np.int64)
        found = np.empty((len(words), self.settings.count), np.int32)
        found[rows >= 0] = self.table[rows[rows >= 0]]
        if new := [word for word in words if word not in self._rows]:
            found[rows < 0] = _search(self.bands, new, [1] * len(new), self.settings)
        return found

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    def save(self, path: StrPath) -> None:
        """Write the table, without the lexicon that its ids refer to."""
        header = {
            "lexicon": _checksum(self.bands),
            "settings": self.settings.model_dump(),
            "words": self.words,
        }
        save_archive(path, _KIND, header, {"table": self.table})

    @classmethod
    def load(cls, path: StrPath, bands: Bands) -> Self:
        """Read what `save` wrote."""
        header, arrays = load_archive(path, _KIND)
        if header["lexicon"] != _checksum(bands):
            raise RespellError(
                "these candidates come from another lexicon", path=path, fix="Search them again."
            )
        return cls(bands, CandidateSettings(**header["settings"]), header["words"], arrays["table"])


def coverage(candidates: Candidates, pairs: Iterable[Pair], at: int) -> float:
    """Return the percentage of tokens whose modern form is among their first `at` candidates.

    This is C@z in Table 3. A word without candidates is copied, so it is its own candidate.
    """
    tokens = list(pairs)
    if not tokens:
        raise RespellError("there are no labelled tokens to measure coverage on")
    words = sorted({pair.historical for pair in tokens})
    lexicon = candidates.bands.words
    offered = {
        word: [lexicon[i] for i in row[:at].tolist() if i >= 0] or [word]
        for word, row in zip(words, candidates.of(words), strict=True)
    }
    return 100 * sum(pair.modern in offered[pair.historical] for pair in tokens) / len(tokens)


def is_number(word: str) -> bool:
    """Tell a number or a code, which has no other spelling, by its having a digit."""
    return any(map(str.isdigit, word))


def _search(
    bands: Bands, words: Sequence[str], counts: Sequence[int], settings: CandidateSettings
) -> Ints:
    queries = ["" if is_number(word) else word for word in words]
    return nearest_words(bands, queries, counts, settings.count, settings.frequency_log_base)


def _checksum(bands: Bands) -> int:
    return zlib.crc32("\n".join(bands.words).encode(), zlib.crc32(bands.counts.tobytes()))


@dataclass(frozen=True)
class Proposals:
    """Column `c` belongs to the `c`-th type, and has the candidates `starts[c]:starts[c + 1]`."""

    token_columns: Longs
    sentence_starts: Longs
    words: list[str]
    """The lexicon, the candidates outside it, and the historical types."""
    starts: Longs
    pairs: WordPairs
    """For each candidate, the modern word as the source and the historical one as the target."""
    lm_words: Ints
    invented: Bools
    """Whether a candidate is no label, and in no source of modern words."""
    attested: Bools
    """Whether a candidate is a label of its historical word."""

    def contested(self) -> Bools:
        """Return, for each candidate, whether its column has another."""
        sizes = np.diff(self.starts)
        return np.repeat(sizes > 1, sizes)

    def keep(self, kept: Bools) -> Self:
        """Return the same sentences with only some of the candidates."""
        return replace(
            self,
            starts=starts_of(kept.astype(np.int64))[self.starts],
            pairs=select(self.pairs, kept),
            lm_words=self.lm_words[kept],
            invented=self.invented[kept],
            attested=self.attested[kept],
        )

    def best(self, scores: Doubles, count: int, margin: float) -> Bools:
        """Mark each column's `count` best candidates, if they are within `margin` of the best."""
        sizes = np.diff(self.starts)
        padded = np.full((len(sizes), max(sizes.max(initial=0), count)), -np.inf)
        padded[np.arange(padded.shape[1]) < sizes[:, None]] = scores
        padded.sort()
        return scores >= np.repeat(np.maximum(padded[:, -count], padded[:, -1] - margin), sizes)

    @property
    def layout(self) -> Layout:
        """The sentences as searches take them."""
        return Layout(self.starts, self.lm_words, self.token_columns, self.sentence_starts)

    def spelled_pairs(self) -> tuple[list[str], list[str]]:
        """Return each candidate's historical word, and its modern one."""
        historical = [self.words[i] for i in self.pairs.targets.tolist()]
        modern = [self.words[i] for i in self.pairs.sources.tolist()]
        return historical, modern

    def by_type(self, posteriors: Doubles) -> Doubles:
        """Average the tokens' posteriors into p(y | x): lines 10 to 12 of Algorithm 1."""
        candidates, _ = gather_rows(self.starts, self.token_columns)
        return np.bincount(candidates, posteriors) / self.occurrences()

    def occurrences(self) -> Longs:
        """Return, for each candidate, how many tokens its historical word has."""
        return np.bincount(self.token_columns)[row_of_each(self.starts)]

    def chosen_words(self, choices: Ints) -> list[str]:
        """Return the modern word at each token's choice."""
        chosen = self.pairs.sources[self.starts[self.token_columns] + choices]
        return [self.words[word] for word in chosen.tolist()]

    def predictions(self, choices: Ints) -> list[list[Prediction]]:
        """Return the same, by sentence."""
        words = list(map(Prediction, self.chosen_words(choices)))
        return [words[start:stop] for start, stop in pairwise(self.sentence_starts.tolist())]


@dataclass(frozen=True)
class Proposer:
    """Lays out sentences with candidates from the lexicon, or from elsewhere."""

    candidates: Candidates
    context: "Context"
    alphabet: str
    labels: Mapping[str, Sequence[str]]
    propose_unchanged: bool

    def propose(self, sentences: Sequence[Sequence[str]]) -> Proposals:
        """Offer a word its labels, perhaps itself, and its nearest words. At least itself."""
        types = types_of(sentences)
        table = self.candidates.of(types)
        forced = []
        for word, nearest in zip(types, table[:, 0].tolist(), strict=True):
            forms = list(self.labels.get(word, ()))
            if word not in forms and (self.propose_unchanged or (nearest < 0 and not forms)):
                forms.append(word)
            forced.append(forms)
        return self._lay_out(sentences, table, forced)

    def offer(
        self, sentences: Sequence[Sequence[str]], forms: Mapping[str, Sequence[str]]
    ) -> Proposals:
        """Offer a word its `forms`, and nothing else."""
        forced = [forms[word] for word in types_of(sentences)]
        table = np.full((len(forced), max(map(len, forced), default=1)), -1, np.int32)
        return self._lay_out(sentences, table, forced)

    def _lay_out(
        self, sentences: Sequence[Sequence[str]], table: Ints, forced: Sequence[Sequence[str]]
    ) -> Proposals:
        """Make a column for each type: its `forced` words, then its row of lexicon ids."""
        columns = {word: column for column, word in enumerate(types_of(sentences))}
        outside = self._put_first(table, forced)
        present = table >= 0
        starts, ids = starts_of(present.sum(axis=1)), table[present].astype(np.int64)
        lexicon, others = self.candidates.bands.words, [*outside, *columns]
        lexicon_letters, lexicon_lm_words = self._lexicon
        spelled = concatenate([lexicon_letters, spell(self.alphabet, others)])
        lm_words = np.append(lexicon_lm_words, self.context.ids_of(outside))[ids]
        attested = np.zeros(len(ids), np.bool_)
        for word, forms, start in zip(columns, forced, starts.tolist(), strict=False):
            if labels := self.labels.get(word):
                known = [form in labels for form in forms[: table.shape[1]]]
                attested[start : start + len(known)] = known
        return Proposals(
            token_columns=np.array([columns[token] for token in chain(*sentences)], np.int64),
            sentence_starts=starts_of([len(sentence) for sentence in sentences]),
            words=lexicon + others,
            starts=starts,
            pairs=WordPairs(*spelled, ids, len(lexicon) + len(outside) + row_of_each(starts)),
            lm_words=lm_words,
            invented=(ids >= len(lexicon)) & (lm_words == self.context.unknown) & ~attested,
            attested=attested,
        )

    @cached_property
    def _lexicon(self) -> tuple[Strings, Ints]:
        """Every word's letters and language model id: a text's candidates are half the lexicon."""
        words = self.candidates.bands.words
        return spell(self.alphabet, words), self.context.ids_of(words)

    def _put_first(self, table: Ints, forced: Sequence[Sequence[str]]) -> list[str]:
        """Begin each row with its forced words. Return the words whose ids follow the lexicon's."""
        lexicon = self.candidates.bands.ids
        outside: dict[str, int] = {}
        for row, forms in zip(table, forced, strict=True):
            ids = [
                lexicon[form]
                if form in lexicon
                else outside.setdefault(form, len(lexicon) + len(outside))
                for form in forms
            ]
            others = row
            for i in ids:
                others = others[others != i]
            row[:] = np.append(ids, others)[: len(row)]
        return list(outside)


def types_of(sentences: Sequence[Sequence[str]]) -> list[str]:
    """Return the distinct words, in the order of their first tokens."""
    return list(dict.fromkeys(chain.from_iterable(sentences)))
