"""Tokens that may be two words, and runs of two or three tokens that may be one.

Every cut of every token is looked up, which is cheap. The pieces of its best cuts are searched.

Searching every pair would take far longer than all the rest. So a run is searched only if its
tokens' forms spell a word between them, the training text has it in one piece, or labels favour it.
"""

import unicodedata
from collections.abc import Mapping
from copy import copy
from typing import NamedTuple

import numpy as np

from respell.arrays import Bools, Doubles, Floats, Longs, gather_rows, row_of_each, starts_of
from respell.kernels import inline_kernel, leaf_kernel, prefetch
from respell.models.adaptive.cache import Cache, taken
from respell.models.adaptive.em import (
    NoisyChannel,
    edit_posterior,
    frequency_ratio,
    top_cells,
    with_labels,
)
from respell.models.adaptive.lexicon import IN_TEXT, frequencies
from respell.models.adaptive.ranking import (
    FORMS,
    CandidateFinder,
    CandidateForms,
    Shortlist,
    log_evidence,
)
from respell.models.adaptive.settings import DEFAULTS, AdaptiveSettings, SegmentationSettings
from respell.models.adaptive.text import Alphabet
from respell.models.adaptive.truecasing import Capitals
from respell.search.count_table import CountTable, count_keys, joined
from respell.search.spans import associations
from respell.search.strings import (
    HYPHEN,
    LONGEST_WORD,
    SPACE,
    Strings,
    concatenate,
    cut_out,
    has_any,
    key_after,
    keys_of,
    pack,
    run_together,
    select,
    span,
)
from respell.search.trie import NO_NODE, ROOT, WordIndex, child_of, word_ending_at

USUAL_LENGTH = 8

HEAD, TAIL = range(2)

_PAIR, _LEFT, _RIGHT, _KINDS = range(4)
_MOST_REMEMBERED = 30_000


class Rates(NamedTuple):
    """How often something happened, and how often it could have, under each of some keys."""

    events: CountTable
    chances: CountTable
    overall: float

    @classmethod
    def of(cls, keys: list[Longs], happened: Bools, settings: SegmentationSettings) -> "Rates":
        """Count chances that each have a key of every kind."""
        tagged = [_tagged(kind, of_kind) for kind, of_kind in enumerate(keys)]
        events = np.concatenate([of_kind[happened] for of_kind in tagged])
        strength = settings.rate_strength
        overall = (int(happened.sum()) + strength * settings.usual_rate) / (
            len(happened) + strength
        )
        return cls(count_keys(events), count_keys(np.concatenate(tagged)), overall)

    @classmethod
    def empty(cls, settings: SegmentationSettings = DEFAULTS.segmentation) -> "Rates":
        """Return the rates without labels."""
        return cls.of([np.zeros(0, np.int64)], np.zeros(0, np.bool_), settings)

    def readiness(self, settings: SegmentationSettings) -> float:
        """Return ln of the overall rate over the usual one."""
        return float(np.log(self.overall / settings.usual_rate))

    def counts(self, kind: int, keys: Longs) -> tuple[Doubles, Doubles]:
        """Return how often it happened under each key, and how often not."""
        events = self.events.of(_tagged(kind, keys))
        return events, self.chances.of(_tagged(kind, keys)) - events

    def lift(self, kind: int, keys: Longs, settings: SegmentationSettings) -> Doubles:
        """Return ln of how much more often than overall it happened under each key."""
        events, others = self.counts(kind, keys)
        expected, smoothing = (events + others) * self.overall, settings.rate_smoothing
        return np.asarray(np.log((events + smoothing) / (expected + smoothing)))


def _tagged(kind: int, keys: Longs) -> Longs:
    return joined(np.full(len(keys), kind + 1), keys)


class Proposals(NamedTuple):
    """Ways to read the tokens `start[p]:end[p]` as another number of words."""

    start: Longs
    end: Longs
    words: tuple[Shortlist, ...]
    """The forms of each of those words."""
    features: dict[str, Doubles]


class Clitics(NamedTuple):
    """The words that labels made of pieces, as `es` of the `s` in `machts`."""

    heads: CountTable
    """By the key of a piece, its row in `forms` plus one."""
    tails: CountTable
    forms: Strings

    @classmethod
    def of(cls, heads: Mapping[bytes, bytes], tails: Mapping[bytes, bytes]) -> "Clitics":
        """Index the words of the pieces."""
        rows = np.split(np.arange(1.0, len(heads) + len(tails) + 1), [len(heads)])
        keys = keys_of(pack(list(heads))), keys_of(pack(list(tails)))
        forms = pack([*heads.values(), *tails.values()])
        return cls(count_keys(keys[HEAD], rows[HEAD]), count_keys(keys[TAIL], rows[TAIL]), forms)

    def spelled_out(self, side: int, pieces: Strings) -> Strings:
        """Return the pieces, with its word in place of each clitic."""
        rows = (self.tails if side else self.heads).of(keys_of(pieces)).astype(np.int64)
        own = np.arange(len(rows))
        chosen = np.where(rows > 0, len(rows) + rows - 1, own)
        return select(concatenate([pieces, self.forms]), chosen)


class SegmentationLabels(NamedTuple):
    """What labels showed of merges and splits."""

    merges: Rates
    splits: Rates
    clitics: Clitics

    @classmethod
    def empty(cls) -> "SegmentationLabels":
        """Return what no labels show."""
        return cls(Rates.empty(), Rates.empty(), Clitics.of({}, {}))


class _Searched(NamedTuple):
    """Strings, with the places of their likeliest forms in their columns."""

    table: CandidateForms
    evidence: Doubles
    places: Longs
    probability: Doubles


class _BestCuts(NamedTuple):
    """For each word, the cuts that are worth a search."""

    starts: Longs
    head: Strings
    tail: Strings
    features: dict[str, Doubles]


class _Joints(NamedTuple):
    """What merges need to know of forms."""

    node: Longs
    """In the lexicon's trie."""
    is_noun: Bools
    left_lift: Doubles
    right_lift: Doubles


class SpanReader:
    """The noisy channel, ready to read strings that are no tokens. It remembers its work."""

    def __init__(
        self,
        alphabet: Alphabet,
        model: NoisyChannel,
        finder: CandidateFinder,
        labels: SegmentationLabels,
        capitals: Capitals,
        settings: AdaptiveSettings,
    ) -> None:
        self.alphabet, self.model, self.labels, self.capitals = alphabet, model, labels, capitals
        self.settings, self.threads, self._finder = settings.segmentation, 1, finder
        narrow = {"beam": self.settings.beam, "candidates": self.settings.candidates}
        self._narrow = settings.model_copy(update=narrow)
        self._searched = Cache[_Searched](_MOST_REMEMBERED)
        self.cuts, self.joints = (
            Cache[_BestCuts](_MOST_REMEMBERED),
            Cache[_Joints](_MOST_REMEMBERED),
        )

    def propose(
        self, tokens: Shortlist, is_free: Bools, joinable: Bools, threads: int
    ) -> list[Proposals]:
        """Propose to split the tokens that are free, and to merge those that are joinable."""
        reader = copy(self)
        reader.threads = threads
        found = [_splits(reader, tokens, is_free)]
        if joinable.any():
            runs = _read_runs(reader, tokens, joinable)
            found += [_merges(reader, tokens, joinable, runs, size) for size in (2, 3)]
        return [proposals for proposals in found if proposals is not None]

    def shortlist(self, strings: Strings) -> Shortlist:
        """Return the likeliest forms of at least one string."""
        (table, evidence, places, probability), columns = self._searched.find(
            keys_of(strings), lambda new: self._search(select(strings, new))
        )
        rows = table.starts[columns, None] + places[columns]
        return Shortlist(table, columns, rows, probability[columns], evidence)

    def _search(self, strings: Strings) -> _Searched:
        """Choose by the channel, the lexicon and the labels."""
        guesses, settings = self.model.guesses, self._narrow
        table = self._finder.find(strings, settings, self.threads, for_ranker=False)
        counts = guesses.historical.of(table.source_key)
        ratio = frequency_ratio(table, counts, guesses.tokens, settings)
        unlabelled = edit_posterior(table, ratio, settings)
        type_posterior = with_labels(table, unlabelled, self.model.labels, settings)
        rows, probability = top_cells(np.exp(type_posterior), table.starts, FORMS)
        places = rows - table.starts[:-1, None]
        return _Searched(CandidateForms.of(table), log_evidence(table), places, probability)

    @property
    def lack_of_text(self) -> float:
        """1 without modern running text, and near 0 with millions of words."""
        return float(1e6 / (self.model.generator.lexicon.source_sizes[IN_TEXT] + 1e6))

    def circumstances(self, proposals: int) -> dict[str, Doubles]:
        """Return the features that are the same for every proposal."""
        # 1 if the training text is modern already, and 0 if it is plainly old.
        modernity = np.clip((self.model.unchanged - 0.9) / 0.08, 0, 1)
        values = {"bias": 1.0, "no_text": self.lack_of_text, "modernity": modernity}
        return {name: np.full(proposals, value) for name, value in values.items()}

    def in_modern_text(self, table: CandidateForms, rows: Longs) -> Doubles:
        """Return ln(1 + count) of each form in the modern text, up to where more tells no more."""
        words = table.word[rows]
        counts = self.model.generator.lexicon.sources[words, IN_TEXT] * (words >= 0)
        return np.asarray(np.log1p(np.minimum(counts, 30)), np.float64)


def squashed(log_ratio: Doubles) -> Doubles:
    """Keep small differences, and shrink large ones."""
    return np.asarray(4 * np.arcsinh(log_ratio / 4))


class Cuts(NamedTuple):
    """Ways to cut words in two."""

    word: Longs
    pieces: tuple[Strings, Strings]


def all_cuts(words: Strings, alphabet: Alphabet) -> Cuts:
    """Cut before each letter but the first. Hyphens and spaces already part a word."""
    lengths = np.diff(words.starts)
    starts = starts_of((lengths - 1) * ~has_any(words, [SPACE, HYPHEN]))
    word = row_of_each(starts)
    at = np.arange(starts[-1]) - starts[word] + 1
    is_letter = np.array([unicodedata.category(c)[0] == "L" for c in alphabet.characters])
    is_cut = is_letter[words.symbols[words.starts[word] + at]]
    word, at = word[is_cut], at[is_cut]
    return Cuts(word, (cut_out(words, word, 0 * at, at), cut_out(words, word, at, lengths[word])))


def _splits(reader: SpanReader, tokens: Shortlist, is_free: Bools) -> Proposals | None:
    """Propose to cut the tokens that are free, unless their best form has a space already."""
    free = np.flatnonzero(is_free & ~tokens.table.has_separator[tokens.best])
    cuts, entries = reader.cuts.find(
        tokens.table.key[tokens.written[free]],
        lambda new: _best_cuts(reader, tokens.select(free[new])),
    )
    chosen, starts = gather_rows(cuts.starts, entries)
    if not len(chosen):
        return None
    start = free[row_of_each(starts)]
    both = reader.shortlist(concatenate([select(cuts.head, chosen), select(cuts.tail, chosen)]))
    head, tail = (both.select(half) for half in np.split(np.arange(2 * len(chosen)), 2))
    features = _split_features(reader, tokens.select(start), head, tail)
    features |= taken(cuts.features, chosen)
    return Proposals(start, start + 1, (head, tail), features)


def _best_cuts(reader: SpanReader, words: Shortlist) -> _BestCuts:
    types, (_, rates, clitics) = select(words.table.forms, words.written), reader.labels
    word, written = all_cuts(types, reader.alphabet)
    lifts = [rates.lift(side, keys_of(x), reader.settings) for side, x in enumerate(written)]
    pieces = [clitics.spelled_out(side, x) for side, x in enumerate(written)]
    is_clitic = sum(np.diff(side.starts) for side in pieces) > np.diff(types.starts)[word]
    kept = _promising(reader, words.evidence(), word, pieces, lifts)
    features = {
        "clitic": is_clitic[kept].astype(np.float64),
        "labels_head": lifts[HEAD][kept],
        "labels_tail": lifts[TAIL][kept],
        "labels_overall": np.full(len(kept), rates.readiness(reader.settings)),
    }
    starts = starts_of(np.bincount(word[kept], minlength=len(words.columns)))
    return _BestCuts(starts, select(pieces[HEAD], kept), select(pieces[TAIL], kept), features)


def _promising(
    reader: SpanReader, evidence: Doubles, word: Longs, pieces: list[Strings], lifts: list[Doubles]
) -> Longs:
    """Choose each type's best cuts, by how common their pieces are as they are written."""
    lexicon, guesses = reader.model.generator.lexicon, reader.model.guesses
    shares, settings = [], reader.settings
    for side in pieces:
        repeats = np.maximum(guesses.historical.of(keys_of(side)) - 1, 0)
        share = np.maximum(
            frequencies(lexicon, side), repeats / max(guesses.tokens, settings.short_text)
        )
        is_long = np.diff(side.starts) >= settings.shortest_unknown
        shares.append(np.maximum(share, np.where(is_long, settings.unknown, 1e-30)))
    gain = np.log(shares[HEAD] * shares[TAIL]) - evidence[word]
    gain += np.maximum(np.maximum(*lifts), 0)
    kept = np.flatnonzero(
        (gain > settings.least_split_gain) & (np.maximum(*shares) > settings.function_word)
    )
    kept = kept[np.lexsort((-gain[kept], word[kept]))]
    rank = np.arange(len(kept)) - np.searchsorted(word[kept], word[kept])
    return kept[rank < settings.most_cuts]


def _split_features(
    reader: SpanReader, token: Shortlist, head: Shortlist, tail: Shortlist
) -> dict[str, Doubles]:
    model, table, ones = reader.model, token.table, np.ones(len(token.columns))
    pieces = head.evidence() + tail.evidence()
    words = (piece.words(model.bigram.unknown)[:, 0].copy() for piece in (head, tail))
    first, second = (piece.table.key[piece.best] for piece in (head, tail))
    guesses, is_known = model.guesses, table.word[token.best] >= 0
    rarer = np.maximum(np.minimum(head.unigram, tail.unigram), -20) + 10
    expected = guesses.modern.of(first) * guesses.modern.of(second) / max(guesses.tokens, 1)
    return reader.circumstances(len(ones)) | {
        "gain": squashed(pieces - token.evidence()),
        "edits": np.clip(pieces - head.unigram - tail.unigram, -15, 0),
        "length": np.log(table.lengths(token.written) / USUAL_LENGTH),
        "association": associations(model.bigram, *words),
        "written_apart": np.log(
            (guesses.bigrams.of(joined(first, second)) + 0.1) / (expected + 0.1)
        ),
        "rarer_piece": rarer,
        "common_pieces_of_no_word": np.maximum(rarer, 0) * ~is_known,
        "certainty_of_whole": np.log(np.maximum(token.probability[:, 0], 0.01)),
        "known": is_known * ones,
        "in_modern_text": reader.in_modern_text(table, token.best),
        "looks_modern": token.look_modern() * ones,
        "labelled_whole": np.log1p(model.labels.historical.of(table.key[token.written])),
    }


def gap_keys(tokens: Shortlist, capitals: Capitals, settings: SegmentationSettings) -> list[Longs]:
    """Describe the gap before each token: by both words, by each, and by their kinds."""
    kinds = _kinds(tokens, capitals.of(select(tokens.table.forms, tokens.best)) > 0, settings)
    right = tokens.table.key[tokens.best]
    left = np.roll(right, 1)
    return [joined(left, right), left, right, joined(np.roll(kinds, 1), kinds)]


def _kinds(tokens: Shortlist, is_noun: Bools, settings: SegmentationSettings) -> Longs:
    return np.asarray(
        2 * sum(tokens.unigram > x for x in np.log(settings.frequency_bands)) + is_noun
    )


class _Runs(NamedTuple):
    """A row for the runs of two and one for those of three, with a column for each first token."""

    written: Longs
    """The key of the run in one piece."""
    spaced: Longs
    probability: Doubles
    """Of the commonest word that it spells, each token as it is written or in a likely form."""


def _read_runs(reader: SpanReader, tokens: Shortlist, joinable: Bools) -> tuple[_Runs, Doubles]:
    """Return the runs, and for the gap before each token the labels' lifts from `_LEFT` on."""
    table, lexicon, settings = tokens.table, reader.model.generator.lexicon, reader.settings
    options = np.stack([tokens.written, *tokens.rows.T[:2]])
    is_likely = tokens.probability.T[:2] > settings.least_form
    is_tried = np.vstack([tokens.written != tokens.best, is_likely])
    rows = np.append(tokens.best, options[is_tried])
    joints, entries = reader.joints.find(
        table.key[rows], lambda new: _joints(reader, select(table.forms, rows[new]))
    )
    best, nodes = entries[: len(joinable)], np.full(options.shape, NO_NODE)
    nodes[is_tried] = joints.node[entries[len(joinable) :]]
    written = np.tile(table.key[tokens.written], (2, 1))
    runs = _Runs(written, written.copy(), np.zeros(written.shape))
    layout = table.forms, options, is_tried, nodes, joinable
    _fill_runs(lexicon.trie, lexicon.probability, *layout, runs)

    kinds = _kinds(tokens, joints.is_noun[best], settings)
    count = int(kinds.max()) + 1
    by_kinds = reader.labels.merges.lift(
        _KINDS, joined(*np.divmod(np.arange(count**2), count)), settings
    )
    lifts = np.roll(joints.left_lift[best], 1), joints.right_lift[best]
    return runs, np.stack([*lifts, by_kinds[np.roll(kinds, 1) * count + kinds]])


def _joints(reader: SpanReader, forms: Strings) -> _Joints:
    keys = keys_of(forms)
    nodes = np.empty_like(keys)
    _find_nodes(reader.model.generator.lexicon.trie, forms, nodes)
    left, right = (reader.labels.merges.lift(x, keys, reader.settings) for x in (_LEFT, _RIGHT))
    return _Joints(nodes, reader.capitals.of(forms) > 0, left, right)


@leaf_kernel
def _find_nodes(index: WordIndex, forms: Strings, nodes: Longs) -> None:
    for row in range(len(nodes)):
        nodes[row] = _followed(index, ROOT, forms, row)


@inline_kernel
def _followed(index: WordIndex, node: int, forms: Strings, row: int) -> int:
    """Move a node along the letters of a form."""
    for at in range(forms.starts[row], forms.starts[row + 1]):
        if node == NO_NODE:
            break
        node = child_of(index.trie, node, int(np.int64(forms.symbols[at])))
    return node


@leaf_kernel
def _fill_runs(
    index: WordIndex,
    probability: Floats,
    forms: Strings,
    options: Longs,
    is_tried: Bools,
    nodes: Longs,
    joinable: Bools,
    runs: _Runs,
) -> None:
    """Each token has three options: itself, its best form, and in a run of two its next best."""
    for first in range(len(joinable) - 1):
        # The trie is far larger than the processor's cache.
        prefetch(index.trie.child_starts, nodes[1, min(first + 8, len(joinable) - 1)])
        soon = max(nodes[1, min(first + 4, len(joinable) - 1)], ROOT)
        prefetch(index.trie.symbols, index.trie.child_starts[soon])
        prefetch(index.trie.child_starts, index.trie.child_starts[soon])
        if not joinable[first + 1]:
            continue
        more = 2 if first + 2 < len(joinable) and joinable[first + 2] else 1
        written, spaced = runs.written[0, first], runs.spaced[0, first]
        for nth in range(more):
            row, spaced = options[0, first + nth + 1], key_after(spaced, SPACE)
            for symbol in forms.symbols[span(forms, row)]:
                written, spaced = key_after(written, symbol), key_after(spaced, symbol)
            runs.written[nth, first], runs.spaced[nth, first] = written, spaced
        for i in range(3):
            for j in range(3 if nodes[i, first] != NO_NODE else 0):
                node = nodes[i, first] if is_tried[j, first + 1] else NO_NODE
                for k in range(3 if more == 2 and i < 2 and j < 2 else 1):
                    # With k = 0 the run ends after two tokens, and else goes on with an option.
                    if node == NO_NODE:
                        break
                    token, option = (first + 1, j) if k == 0 else (first + 2, k - 1)
                    if is_tried[option, token]:
                        end = _followed(index, node, forms, options[option, token])
                        node = end if k == 0 else node
                        word = -1 if end == NO_NODE else word_ending_at(index, end)
                        if word >= 0:
                            best = runs.probability[token - first - 1]
                            best[first] = max(best[first], probability[word])


def _merges(
    reader: SpanReader, tokens: Shortlist, joinable: Bools, read: tuple[_Runs, Doubles], size: int
) -> Proposals | None:
    """Propose runs of `size` tokens. `joinable` is for the gap before each token."""
    (written, spaced, probability), of_gaps = (column[size - 2] for column in read[0]), read[1]
    model, rates, settings = reader.model, reader.labels.merges, reader.settings
    lengths, unigram = tokens.table.lengths(tokens.written), tokens.unigram
    places = [np.s_[nth : max(len(joinable) - size + 1, 0) + nth] for nth in range(size)]
    first, second, last = places[0], places[1], places[-1]
    lifts = np.minimum(of_gaps[:, second], of_gaps[:, last])
    is_labelled = model.labels.historical.of(spaced[first]) > 0
    least = np.exp(sum(unigram[place] for place in places) + settings.least_merge_gain)
    chosen = np.flatnonzero(
        (joinable[second] & joinable[last])
        & (sum(lengths[place] for place in places) + size <= LONGEST_WORD)
        & (
            is_labelled
            | (model.guesses.historical.of(written[first]) > 0)
            | (sum(lifts) > settings.least_lift)
            | (probability[first] > least)
        )
    )
    if not len(chosen):
        return None
    # A labelled run is a type of the training text, spaces and all.
    runs = chosen[:, None] + np.arange(size)
    merged = reader.shortlist(_texts_of_runs(tokens, runs, is_labelled[chosen]))
    sound = np.flatnonzero(_is_one_word(merged, is_labelled[chosen], settings.most_edits))
    if not len(sound):
        return None
    chosen, runs, merged = chosen[sound], runs[sound], merged.select(sound)
    together, apart = rates.counts(_PAIR, joined(*tokens.table.key[tokens.best[runs.T[:2]]]))
    features = _merge_features(reader, tokens, runs, merged, is_labelled[chosen]) | {
        "labelled_together": np.log1p(together) * (size == 2),
        "labelled_apart": np.log1p(apart) * (size == 2),
        "labels_left": lifts[0, chosen],
        "labels_right": lifts[1, chosen],
        "labels_kinds": lifts[2, chosen],
        "labels_overall": np.full(len(runs), rates.readiness(settings)),
    }
    return Proposals(chosen, chosen + size, (merged,), features)


def _texts_of_runs(tokens: Shortlist, runs: Longs, with_spaces: Bools) -> Strings:
    words = select(tokens.table.forms, tokens.written[runs].ravel())
    rows = np.empty((len(runs), 2 * runs.shape[1] - 1), np.int64)
    rows[:, ::2] = np.arange(runs.size).reshape(runs.shape)
    rows[:, 1::2] = runs.size + with_spaces[:, None]
    return run_together(concatenate([words, pack([b"", bytes([SPACE])])]), rows)


def _is_one_word(merged: Shortlist, is_labelled: Bools, edits_a_letter: float) -> Bools:
    """Refuse a form with a space, and one that is far from its tokens: they fit no word at all."""
    table = merged.table
    most_edits = edits_a_letter * table.lengths(merged.written)
    is_near = is_labelled | (table.distance[merged.best] <= most_edits)
    return np.asarray(is_near & ~has_any(select(table.forms, merged.best), [SPACE]))


def _merge_features(
    reader: SpanReader, tokens: Shortlist, runs: Longs, merged: Shortlist, is_labelled: Bools
) -> dict[str, Doubles]:
    guesses, table, ones = reader.model.guesses, merged.table, np.ones(len(runs))
    parts, last = tokens.select(runs.ravel()), tokens.select(runs[:, -1])
    gain = merged.evidence() - parts.evidence().reshape(runs.shape).sum(axis=1)
    unigrams = parts.unigram.reshape(runs.shape)
    by_lexicon = merged.unigram - unigrams.sum(axis=1)
    uses = np.maximum(
        guesses.modern.of(last.table.key[last.best]),
        guesses.historical.of(last.table.key[last.written]),
    )
    overuse = (uses + 2) / (np.exp(last.unigram) * guesses.tokens + 2)
    has_pack = len(reader.model.generator.prior.edits.weights) > 0
    is_known, rarest = table.word[merged.best] >= 0, unigrams.min(axis=1)
    looks_modern = parts.look_modern().reshape(runs.shape).all(axis=1) * ones
    lengths = parts.table.lengths(parts.written).reshape(runs.shape)
    return reader.circumstances(len(runs)) | {
        # A pack has counted enough text to tell that `sammen` is far rarer than `zusammen`.
        "rare_piece": ones * has_pack * (merged.unigram - rarest > np.log(10)) * is_known,
        "three_tokens": ones * (runs.shape[1] == 3),
        # The space in a labelled run is no edit to be paid for.
        "gain": squashed(np.where(is_labelled, np.maximum(gain, 0), gain)),
        "edits": np.clip(gain - by_lexicon, -10, 3) * ~is_labelled,
        "labelled": is_labelled * ones,
        "known": is_known * ones,
        "in_modern_text": reader.in_modern_text(table, merged.best),
        "length": np.log(table.lengths(merged.best) / USUAL_LENGTH),
        "single_letter": ones * (lengths.min(axis=1) == 1),
        "written_whole": np.log1p(guesses.historical.of(table.key[merged.written])),
        # A text with far too many of `self` has it where today's has `myself`.
        "overused_end": np.log(np.maximum(overuse, 1)),
        # Without bigrams, any two common words would seem to be too rare in a row.
        "looks_modern_and_no_text": looks_modern * reader.lack_of_text,
    }
