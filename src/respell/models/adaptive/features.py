"""What the ranker sees of each candidate of each token.

No feature names a word or a letter, so weights learned on some languages serve any other. A ranker
picks its features by name, so a new source of evidence breaks no saved model.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from respell.arrays import Bytes, Doubles, Floats, Longs, starts_of
from respell.kernels import leaf_kernel
from respell.models.adaptive import candidates
from respell.models.adaptive.cache import Cache, taken
from respell.models.adaptive.candidates import Candidates
from respell.models.adaptive.em import (
    NoisyChannel,
    Posteriors,
    best_cells,
    edit_posterior,
    frequency_ratio,
    token_posteriors,
    with_labels,
)
from respell.models.adaptive.lexicon import (
    IN_LISTS,
    IN_TABLES,
    IN_TEXT,
    IN_WORDFREQ,
    suffix_classes,
)
from respell.models.adaptive.settings import AdaptiveSettings
from respell.models.adaptive.text import EDGE, Text
from respell.search.count_table import CountTable, count_of, expect, joined, pair_key

Named = dict[str, Doubles | Floats | float]
"""A feature has a value for each candidate or cell, or one for all."""
_MOST_NEIGHBOURS = 60_000
Notes = dict[str, Any]
"""Arrays with a value for each candidate, which the features in context are made from."""


class TypeBatch(NamedTuple):
    """Some words, as the noisy channel reads them out of context."""

    model: NoisyChannel
    settings: AdaptiveSettings
    table: Candidates
    column: Longs
    """For each candidate, its column."""
    counts: Doubles
    """For each column, its count in the training text."""
    frequency_ratio: Doubles
    edit_posterior: Doubles
    type_posterior: Doubles

    @classmethod
    def of(cls, model: NoisyChannel, table: Candidates, settings: AdaptiveSettings) -> "TypeBatch":
        """Read the columns of `table`."""
        # Features read one score of all candidates at a time.
        table = table._replace(scores=np.asfortranarray(table.scores))
        counts = model.guesses.historical.of(table.source_key)
        ratio = frequency_ratio(table, counts, model.guesses.tokens, settings)
        unlabelled = edit_posterior(table, ratio, settings)
        type_posterior = with_labels(table, unlabelled, model.labels, settings)
        return cls(model, settings, table, table.column, counts, ratio, unlabelled, type_posterior)


class PairCounts(NamedTuple):
    """How often forms, or classes of forms, stood side by side."""

    together: CountTable
    may_be_counted: Bytes
    """A Bloom filter. Most pairs have no count, and it is small enough to stay near at hand."""
    alone: CountTable
    total: float
    smoothing: float

    @classmethod
    def of(
        cls, together: CountTable, alone: CountTable, total: float, smoothing: float
    ) -> "PairCounts":
        """Add the filter."""
        bits = np.zeros(8 * len(together.keys), np.bool_)
        bits[together.keys[together.counts != 0] >> 32 & len(bits) - 1] = True
        bloom = np.packbits(bits, bitorder="little")
        return cls(together, bloom, alone, float(max(total, 1)), smoothing)


class PairBatch(NamedTuple):
    """Some words, each beside the likeliest form of its left neighbour, or of its right one."""

    model: NoisyChannel
    counts: dict[str, PairCounts]
    key: Longs
    """For each candidate, as the notes are."""
    notes: Notes
    firsts: Longs
    """For each word, its first candidate."""
    starts: Longs
    """Where each word's cells start."""
    neighbours: Longs
    """For each word, a candidate, or -1 at the edge of a sentence."""
    is_left: bool


class TextBatch(NamedTuple):
    """A text, as the noisy channel reads it under the bigram model."""

    key: Longs
    notes: Notes
    text: Text
    posteriors: Posteriors


class Evidence:
    """A source of evidence. To add one, derive a class and list it in `SOURCES`."""

    def of_candidates(self, batch: TypeBatch) -> Named:
        """Score each row of the table. This is done once for all tokens of a type."""
        return {}

    def notes(self, batch: TypeBatch) -> Notes:
        """Work out, also once a type, what the next two need to know of each row."""
        return {}

    def of_pairs(self, batch: PairBatch) -> dict[str, Floats]:
        """Score each candidate beside a neighbour. Each name gets `_left` or `_right` added."""
        return {}

    def of_cells(self, batch: TextBatch) -> Named:
        """Score each cell, that is, each candidate of each token in its context."""
        return {}


def of_candidates(batch: TypeBatch) -> Named:
    """Gather all the evidence that depends on the word alone."""
    return {name: x for source in SOURCES for name, x in source.of_candidates(batch).items()}


def notes(batch: TypeBatch) -> Notes:
    """Gather all the notes."""
    return {name: x for source in SOURCES for name, x in source.notes(batch).items()}


class _Cells(NamedTuple):
    starts: Longs
    values: Floats
    """A row for each cell."""


class Contexts:
    """Gathers all the evidence that depends on the context, and remembers that of pairs."""

    def __init__(self, model: NoisyChannel, settings: AdaptiveSettings) -> None:
        usages, smoothing = (
            {"labels": model.labels, "guesses": model.guesses},
            settings.collocation_smoothing,
        )
        self._model, self._pairs = model, [Cache[_Cells](_MOST_NEIGHBOURS) for _ in range(2)]
        self._counts = {
            "endings": PairCounts.of(*model.suffix_lm, settings.lexicon.suffix_smoothing)
        }
        self._names: list[str] = []
        for name, usage in usages.items():
            self._counts[name] = PairCounts.of(usage.bigrams, usage.modern, usage.tokens, smoothing)

    def of_cells(self, batch: TextBatch) -> Named:
        """Return the features of each candidate of each token."""
        features = {name: x for source in SOURCES for name, x in source.of_cells(batch).items()}
        starts, candidate, log_posterior, _ = batch.posteriors
        before, after = batch.text.neighbours(candidate[best_cells(log_posterior, starts)] + 1)
        left, right = self._beside(batch, before - 1, True), self._beside(batch, after - 1, False)
        for name in left:
            features[f"{name}_left"], features[f"{name}_right"] = left[name], right[name]
        return features

    def _beside(self, batch: TextBatch, neighbours: Longs, is_left: bool) -> dict[str, Floats]:
        firsts = batch.posteriors.candidate[batch.posteriors.starts[:-1]]

        def work_out(new: Longs) -> _Cells:
            starts = starts_of(np.diff(batch.posteriors.starts)[new])
            words = firsts[new], starts, neighbours[new], is_left
            pairs = PairBatch(self._model, self._counts, batch.key, batch.notes, *words)
            features = {name: x for each in SOURCES for name, x in each.of_pairs(pairs).items()}
            self._names = list(features)
            return _Cells(starts, stacked(dict(features), self._names, starts[-1]).T)

        keys = joined(np.where(neighbours < 0, EDGE, batch.key[neighbours]), batch.key[firsts])
        values = taken(*self._pairs[is_left].find(keys, work_out)).values
        return dict(zip(self._names, values.T.copy(), strict=True))


def stacked(features: Named, names: Sequence[str], size: int) -> Floats:
    """Return a row of `size` values for each name."""
    values = np.empty((len(names), size), np.float32)
    for row, name in zip(values, names, strict=True):
        row[:] = features[name]
    return values


class Features(NamedTuple):
    """A row of values for each cell."""

    names: tuple[str, ...]
    values: Floats
    candidate: Longs
    """For each cell, its row in the table of candidates."""
    starts: Longs
    """Where each token's cells start."""


def extract(
    model: NoisyChannel, table: Candidates, text: Text, settings: AdaptiveSettings
) -> Features:
    """Describe a text whose types are the columns of `table`, for a ranker to learn from."""
    types = TypeBatch.of(model, table, settings)
    posteriors = token_posteriors(table, types.type_posterior, model.bigram, text)
    batch, cells = TextBatch(table.key, notes(types), text, posteriors), posteriors.candidate
    own, contextual = of_candidates(types), Contexts(model, settings).of_cells(batch)
    values = np.empty((len(cells), len(own) + len(contextual)), np.float32)
    values[:, : len(own)] = stacked(own, list(own), len(table.key)).T.copy().take(cells, axis=0)
    values[:, len(own) :] = stacked(contextual, list(contextual), len(cells)).T
    return Features((*own, *contextual), values, cells, batch.posteriors.starts)


def _squashed(log_probability: Doubles | Floats) -> Doubles:
    """Keep small differences, and shrink the large ones that say no more than "very unlikely"."""
    return np.asarray(np.arcsinh(log_probability / 4), np.float64)


class ChannelPosteriors(Evidence):
    """What the noisy channel would choose by itself."""

    def of_candidates(self, batch: TypeBatch) -> Named:
        """Out of context."""
        return {
            "edit_belief": _squashed(batch.edit_posterior),
            "edit_probability": np.exp(batch.edit_posterior),
            "belief": _squashed(batch.type_posterior),
            "frequency_ratio": np.clip(batch.frequency_ratio, -8, 8),
        }

    def of_cells(self, batch: TextBatch) -> Named:
        """Under the bigram model."""
        return {
            "posterior": _squashed(batch.posteriors.log_posterior),
            "probability": np.exp(batch.posteriors.log_posterior),
            "context": _squashed(batch.posteriors.context),
        }


class Edits(Evidence):
    """The four edit models, and the plain differences between the two words."""

    def of_candidates(self, batch: TypeBatch) -> Named:
        """Each model by itself, and against its best candidate."""
        table = batch.table
        scores, column = table.scores.T, batch.column
        lengths = np.diff(table.forms.starts).astype(np.float64)
        own = table.starts[column]

        def below_best(values: Floats) -> Doubles:
            return _squashed(values - np.maximum.reduceat(values, table.starts[:-1])[column])

        return {
            "channel": _squashed(scores[candidates.CHANNEL]),
            "direct": _squashed(scores[candidates.DIRECT]),
            "channel_below_best": below_best(scores[candidates.CHANNEL]),
            "direct_below_best": below_best(scores[candidates.DIRECT]),
            "second_channel": _squashed(scores[candidates.RIGHT_TO_LEFT_CHANNEL]),
            "second_direct": _squashed(scores[candidates.RIGHT_TO_LEFT_DIRECT]),
            "second_channel_below_best": below_best(scores[candidates.RIGHT_TO_LEFT_CHANNEL]),
            "second_direct_below_best": below_best(scores[candidates.RIGHT_TO_LEFT_DIRECT]),
            "unigram_below_best": below_best(scores[candidates.UNIGRAM]),
            "above_spelling": _squashed(scores[candidates.TOTAL] - scores[candidates.CHAR_LM][own]),
            "itself": np.float64(1) * (own == np.arange(len(own))),
            "distance": np.log1p(scores[candidates.DISTANCE]),
            "relative_distance": scores[candidates.DISTANCE] / np.maximum(lengths, lengths[own]),
            "length": np.log(lengths[own]),
            "growth": np.arcsinh(lengths - lengths[own]),
            "expands": scores[candidates.EXPANDS],
            "same_start": scores[candidates.SAME_START],
            "same_end": scores[candidates.SAME_END],
        }


class ModernWords(Evidence):
    """The lexicon and the character LM."""

    def of_candidates(self, batch: TypeBatch) -> Named:
        """How common a form is in each source, and how much it looks like a word."""
        model, table = batch.model, batch.table
        scores, sizes, known = table.scores.T, model.generator.lexicon.source_sizes, table.word >= 0
        sources = (model.generator.lexicon.sources.take(table.word, axis=0) * known[:, None]).T
        letters = np.diff(table.forms.starts) + 1
        own = table.starts[batch.column]
        unigram = np.maximum(scores[candidates.UNIGRAM], -30)
        return {
            "unigram": unigram,
            "own_unigram": unigram[own],
            "known": np.float64(1) * known,
            "in_text": np.log1p(np.minimum(sources[IN_TEXT] + sources[IN_TABLES], 100)),
            "in_lists": np.minimum(sources[IN_LISTS], 2),
            "in_wordfreq": np.log1p(sources[IN_WORDFREQ] * 1e7),
            "has_text": sizes[IN_TEXT] / (sizes[IN_TEXT] + 1e6),
            "has_lists": sizes[IN_LISTS] / (sizes[IN_LISTS] + 5e4),
            "unknown_share": np.log(model.generator.lexicon.unknown_share),
            "spelling": np.maximum(scores[candidates.CHAR_LM] / letters, -8),
            "spelling_gain": _squashed(
                scores[candidates.CHAR_LM] - scores[candidates.CHAR_LM][own]
            ),
            "worst_letter": np.maximum(scores[candidates.WORST_LETTER], -16),
            "compound": scores[candidates.COMPOUND],
            "unknown_ending": np.log1p(scores[candidates.UNKNOWN_ENDING]),
            "separators": np.minimum(scores[candidates.SEPARATORS], 1),
        }


class TrainingUsage(Evidence):
    """The labels, and the guesses for the training text."""

    def of_candidates(self, batch: TypeBatch) -> Named:
        """How often the two words were seen, together and with others."""
        model, table, counts = batch.model, batch.table, batch.counts
        labels, guesses = model.labels, model.guesses
        source = table.source_key[batch.column]
        pair = joined(source, table.key)
        labelled, with_this_label = labels.historical.of(source), labels.pairs.of(pair)
        for_others = guesses.modern.of(table.key) - guesses.pairs.of(pair)
        expected = np.exp(table.scores[:, candidates.UNIGRAM].astype(np.float64)) * guesses.tokens
        return {
            "count": np.log(np.maximum(counts, 1))[batch.column],
            "evidence": table.scores[:, candidates.EVIDENCE],
            "weight_of_evidence": table.scores[:, candidates.EVIDENCE]
            * np.log1p(counts)[batch.column],
            "context_share": table.scores[:, candidates.CONTEXT_SHARE],
            "written_so": np.log1p(guesses.historical.of(table.key) * (table.key != source)),
            "used_for_others": np.log1p(for_others),
            "overused": np.clip(np.log((for_others + 1) / (expected + 1)), -6, 6),
            "labelled": np.log1p(labelled),
            "labelled_so": np.log1p(with_this_label),
            "label_share": with_this_label / np.maximum(labelled, 1),
            "label_of_others": np.log1p(labels.modern.of(table.key) - with_this_label),
            "labels": np.log1p(labels.tokens / 100),
            # Flat over the usual range, where it would only tell the ranker which corpus it is in.
            "mostly_modern": np.clip((model.unchanged - 0.78) / 0.2, 0, 1),
        }


class SuffixClasses(Evidence):
    """How well the ending of a form goes with those of its neighbours in modern text."""

    def notes(self, batch: TypeBatch) -> Notes:
        """Each form's class, and how common that is."""
        table, probability = batch.table, batch.model.generator.lexicon.probability
        classes = suffix_classes(table.forms, table.word, probability, batch.settings.lexicon)
        return {"class": classes, "endings": batch.model.suffix_lm.singles.of(classes)}

    def of_pairs(self, batch: PairBatch) -> dict[str, Floats]:
        """Return the pointwise mutual information with the neighbour."""
        return {"endings": _association(batch, "endings", batch.notes["class"])}


class Collocations(Evidence):
    """How often a form stood beside its neighbours in the labels, and among the guesses."""

    def notes(self, batch: TypeBatch) -> Notes:
        """How common each form is. A word's own guesses would only confirm themselves."""
        table, labels, guesses = batch.table, batch.model.labels, batch.model.guesses
        pairs = joined(table.source_key[batch.column], table.key)
        guessed = guesses.modern.of(table.key) - guesses.pairs.of(pairs)
        return {"pair": pairs, "labels": labels.modern.of(table.key), "guesses": guessed}

    def of_pairs(self, batch: PairBatch) -> dict[str, Floats]:
        """Return the pointwise mutual information with the neighbour."""
        guesses = batch.model.guesses
        own = guesses.with_before if batch.is_left else guesses.with_after, batch.notes["pair"]
        return {
            "labels": _association(batch, "labels", batch.key),
            "guesses": _association(batch, "guesses", batch.key, own),
        }


SOURCES: list[Evidence] = [
    *(ChannelPosteriors(), Edits(), ModernWords(), TrainingUsage()),
    *(SuffixClasses(), Collocations()),
]

_NOTHING = CountTable(np.zeros(1, np.int64), np.zeros(1))


class _Forms(NamedTuple):
    """A row for each candidate."""

    key: Longs
    alone: Doubles
    own_key: Longs
    """Under this key are the counts that are to be left out."""


def _association(
    batch: PairBatch, name: str, keys: Longs, own: tuple[CountTable, Longs] | None = None
) -> Floats:
    """Compare how often each cell was seen beside its neighbour with chance."""
    counts, (left_out, own_keys) = batch.counts[name], own or (_NOTHING, keys)
    forms = _Forms(keys, batch.notes[name], own_keys)
    neighbours = np.where(batch.neighbours < 0, EDGE, keys[batch.neighbours])
    beside = neighbours, counts.alone.of(neighbours), batch.is_left
    ratios, room = np.empty(batch.starts[-1]), np.empty((batch.starts[-1], 3), np.int64)
    _fill_ratios(counts, left_out, forms, *beside, batch.firsts, batch.starts, room, ratios)
    return np.log(ratios, out=ratios).astype(np.float32)


@leaf_kernel
def _fill_ratios(
    counts: PairCounts,
    left_out: CountTable,
    forms: _Forms,
    neighbours: Longs,
    of_neighbours: Doubles,
    is_left: bool,
    firsts: Longs,
    starts: Longs,
    room: Longs,
    ratios: Doubles,
) -> None:
    """First take every pair as unseen and list those that may not be, then look these up."""
    size, smoothing, mask = 0, counts.smoothing, 8 * len(counts.may_be_counted) - 1
    for token in range(len(neighbours)):
        own, neighbour = ratios[starts[token] : starts[token + 1]], neighbours[token]
        keys, alone = forms.key[firsts[token] :], forms.alone[firsts[token] :]
        of_neighbour = of_neighbours[token]
        for nth in range(len(own)):
            own[nth] = smoothing / (alone[nth] * of_neighbour / counts.total + smoothing)
            key = pair_key(neighbour, keys[nth]) if is_left else pair_key(keys[nth], neighbour)
            bit, at = key >> 32 & mask, np.uint64(size)
            room[at, 0], room[at, 1], room[at, 2] = key, token, nth
            size += counts.may_be_counted[np.uint64(bit >> 3)] >> (bit & 7) & 1
    for listed in range(size):
        expect(counts.together, room[min(listed + 12, size - 1), 0])
        together = count_of(counts.together, room[listed, 0])
        if together:
            token, nth = room[listed, 1], room[listed, 2]
            row = firsts[token] + nth
            if len(left_out.keys) > 1:
                together -= count_of(left_out, pair_key(neighbours[token], forms.own_key[row]))
            expected = forms.alone[row] * of_neighbours[token] / counts.total
            ratios[starts[token] + nth] = (together + smoothing) / (expected + smoothing)
