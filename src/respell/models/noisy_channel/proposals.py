"""Sentences with a column of modern candidates for each of their word types."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from respell.arrays import Bools, Doubles, Ints, Longs, gather_rows, row_of_each, starts_of
from respell.models.noisy_channel.candidates import Candidates
from respell.models.noisy_channel.word_pairs import WordPairs, encode_pairs, select
from respell.modern.arpa import WordBigrams
from respell.search.lattice import Lattice, build_lattice, forward_backward, viterbi


@dataclass(frozen=True)
class Proposals:
    """Column `c` belongs to `words[c]`, and has the candidates `starts[c]:starts[c + 1]`."""

    token_columns: Longs
    sentence_starts: Longs
    words: list[str]
    """The historical types, and then the modern words that are candidates."""
    starts: Longs
    pairs: WordPairs
    """For each candidate, the modern word as the source and the historical one as the target."""
    lm_words: Ints
    invented: Bools
    """Whether a candidate is the historical word itself, with no sign that it is a modern one."""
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

    def type_posteriors(
        self, bigrams: WordBigrams, lm_weight: float, log_emissions: Doubles
    ) -> Doubles:
        """Return p(y | x) for each candidate: lines 8 to 12 of Algorithm 1."""
        cells = forward_backward(self._lattice(bigrams, lm_weight), log_emissions).cells
        candidates, _ = gather_rows(self.starts, self.token_columns)
        occurrences = np.bincount(self.token_columns)[row_of_each(self.starts)]
        return np.bincount(candidates, cells) / occurrences

    def decode(self, bigrams: WordBigrams, lm_weight: float, log_emissions: Doubles) -> list[str]:
        """Return the modern word for each token on its sentence's best path."""
        choices = viterbi(self._lattice(bigrams, lm_weight), log_emissions)
        chosen = self.pairs.sources[self.starts[self.token_columns] + choices]
        return [self.words[word] for word in chosen]

    def _lattice(self, bigrams: WordBigrams, lm_weight: float) -> Lattice:
        layout = self.starts, self.lm_words, self.token_columns, self.sentence_starts
        return build_lattice(bigrams.model, *layout, lm_weight)


@dataclass(frozen=True)
class Proposer:
    """Fills a word's column with its labels, perhaps the word itself, and its nearest words."""

    candidates: Candidates
    bigrams: WordBigrams
    alphabet: str
    labels: Mapping[str, Sequence[str]]
    propose_unchanged: bool

    def propose(self, sentences: Sequence[Sequence[str]]) -> Proposals:
        """Lay out the sentences. A word with no other candidate gets itself."""
        tokens = [token for sentence in sentences for token in sentence]
        columns = {word: column for column, word in enumerate(dict.fromkeys(tokens))}
        table, outside = self._table(list(columns))
        present = table >= 0
        starts = starts_of(present.sum(axis=1))
        ids, choices = _renumbered(table[present])
        lexicon = self.candidates.bands.words
        modern = [lexicon[i] if i < len(lexicon) else outside[i - len(lexicon)] for i in ids]
        words = [*columns, *modern]
        lm_words = self.bigrams.ids_of(modern)[choices]
        label_counts = np.array([len(self.labels.get(word, ())) for word in columns], np.int64)
        attested = (np.arange(table.shape[1]) < label_counts[:, None])[present]
        unknown = (table[present] >= len(lexicon)) & (lm_words == self.bigrams.model.unknown)
        return Proposals(
            token_columns=np.array([columns[token] for token in tokens], np.int64),
            sentence_starts=starts_of([len(sentence) for sentence in sentences]),
            words=words,
            starts=starts,
            pairs=encode_pairs(self.alphabet, words, len(columns) + choices, row_of_each(starts)),
            lm_words=lm_words,
            invented=unknown & ~attested,
            attested=attested,
        )

    def _table(self, words: Sequence[str]) -> tuple[Ints, list[str]]:
        """Return a row of ids for each word, and the words whose ids follow the lexicon's."""
        table, lexicon = self.candidates.of(words), self.candidates.bands.ids
        outside: dict[str, int] = {}
        for word, row in zip(words, table, strict=True):
            forced = list(self.labels.get(word, ()))
            if word not in forced and (self.propose_unchanged or (row[0] < 0 and not forced)):
                forced.append(word)
            ids = [
                lexicon[form]
                if form in lexicon
                else outside.setdefault(form, len(lexicon) + len(outside))
                for form in forced
            ]
            row[:] = [*ids, *(i for i in row.tolist() if i not in ids)][: len(row)]
        return table, list(outside)


def _renumbered(ids: Ints) -> tuple[list[int], Longs]:
    """Return the distinct ids, and each id's position among them."""
    used = np.bincount(ids) > 0
    return np.flatnonzero(used).tolist(), (np.cumsum(used) - 1)[ids]
