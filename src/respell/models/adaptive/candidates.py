"""The candidates of a historical word: searching for them, scoring them, and their table."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from respell.arrays import Bytes, Doubles, Floats, Ints, Longs, gather_rows, row_of_each, starts_of
from respell.kernels import inline_kernel, leaf_kernel
from respell.models.adaptive.beam import Beam, SearchSpace, begin_source, new_beam, search, spell
from respell.models.adaptive.char_lm import Memo, char_lm_score, forget
from respell.models.adaptive.edit_model import (
    EditModels,
    Grid,
    best_path,
    count_own,
    measure,
    new_grid,
)
from respell.models.adaptive.lexicon import Lexicon
from respell.models.adaptive.prior import SpellingPrior
from respell.models.adaptive.settings import AdaptiveSettings, SearchSettings
from respell.models.adaptive.text import Labels
from respell.search.strings import (
    HYPHEN,
    LONGEST_WORD,
    SPACE,
    Strings,
    backwards,
    concatenate,
    key_of,
    pack,
    pieces,
    select,
    sorted_order,
    span,
    symbol_at,
)
from respell.search.trie import NO_NODE, ROOT, WordIndex, child_of, find_word, word_ending_at

_BLOCK = 512

# Why a candidate is offered.
SEARCHED, ITSELF, EXPANSION, LABEL, OTHERS_LABEL = range(5)
_DROPPED = 5

# The columns of a candidate's scores. Probabilities are natural logarithms.
(
    TOTAL,
    CHANNEL,
    DIRECT,
    UNIGRAM,
    CHAR_LM,
    WORST_LETTER,
    COMPOUND,
    UNKNOWN_ENDING,
    DISTANCE,
    SEPARATORS,
    EXPANDS,
    SAME_START,
    SAME_END,
    RIGHT_TO_LEFT_CHANNEL,
    RIGHT_TO_LEFT_DIRECT,
    EVIDENCE,
    CONTEXT_SHARE,
) = range(17)
SCORES = 17


class Candidates(NamedTuple):
    """Column `t` is the rows `starts[t]:starts[t + 1]`, the first being the word itself."""

    starts: Longs
    forms: Strings
    key: Longs
    word: Ints
    """The number in the lexicon, or -1."""
    origin: Bytes
    scores: Floats

    @property
    def column(self) -> Longs:
        """For each candidate, its column."""
        return row_of_each(self.starts)

    @property
    def source_key(self) -> Longs:
        """For each column, the key of its historical word."""
        return self.key[self.starts[:-1]]

    def take(self, rows: Longs, starts: Longs) -> "Candidates":
        """Return a table of the chosen rows, in columns that begin at `starts`."""
        forms = select(self.forms, rows)
        scores = self.scores.take(rows, axis=0)
        return Candidates(starts, forms, self.key[rows], self.word[rows], self.origin[rows], scores)

    def select(self, columns: Longs) -> "Candidates":
        """Return a table of the chosen columns."""
        return self.take(*gather_rows(self.starts, columns))


def concatenate_tables(tables: Sequence[Candidates]) -> Candidates:
    """Return the columns of all the tables."""
    if len(tables) == 1:
        return tables[0]
    starts, forms, *others = zip(*tables, strict=True)
    sizes = np.concatenate([np.diff(bounds) for bounds in starts])
    return Candidates(starts_of(sizes), concatenate(forms), *map(np.concatenate, others))


def log_normalized(scores: Doubles | Floats, starts: Longs) -> Doubles:
    """Return the log-softmax of each non-empty row of a ragged array."""
    sizes = np.diff(starts)
    shifted = scores.astype(np.float64) - np.repeat(np.maximum.reduceat(scores, starts[:-1]), sizes)
    totals: Doubles = np.add.reduceat(np.exp(shifted), starts[:-1])
    return np.asarray(shifted - np.repeat(np.log(totals), sizes))


class CandidateGenerator(NamedTuple):
    """What it takes to find and score candidates."""

    lexicon: Lexicon
    labelled_forms: WordIndex
    """The modern forms in the labels, some of which the lexicon lacks."""
    edit_models: EditModels
    right_to_left: EditModels
    prior: SpellingPrior


def find_candidates(
    generator: CandidateGenerator,
    sources: Strings,
    settings: AdaptiveSettings,
    labels: Labels | None = None,
    *,
    for_ranker: bool = True,
    threads: int = 1,
    advance: Callable[[int], None] = lambda words: None,
) -> Candidates:
    """Search for the candidates of at least one word. The result does not depend on `threads`.

    Unless it is `for_ranker`, morphology and the right-to-left models leave their scores at 0.
    """
    count = len(sources.starts) - 1
    known = labels or Labels(pack([]), np.zeros(count + 1, np.int64))
    known = generator.prior.with_forms(sources, known)

    limits = _Limits.of(settings)

    def block(rows: Longs) -> Candidates:
        edit_models, labelled = generator.edit_models.private(), np.diff(known.starts)[rows].sum()
        offers = Offers.of(len(rows) * limits.most + labelled)
        room, starts = _Room.of(generator, settings.search), np.zeros(len(rows) + 1, np.int64)
        _propose(edit_models, generator.lexicon, sources, known, rows, limits, room, offers, starts)
        spelled, lengths, *columns = Offers._make(column[: starts[-1]] for column in offers)
        first = LONGEST_WORD * np.arange(len(lengths))
        forms = pieces(spelled.ravel(), first, first + lengths)
        table = Candidates._make([starts, forms, *columns])
        if for_ranker:
            _add_morphology(generator.lexicon, edit_models.direct.model.plain, table, limits)
            turned = table._replace(forms=backwards(forms))
            _score_right_to_left(generator.right_to_left.private(), rows, turned, room.grid)
        return table

    # Words that start alike read the same parts of the trie and of the tables of counts.
    order, tables = sorted_order(sources), []
    blocks = np.split(order, range(_BLOCK, count, _BLOCK))
    pool = ThreadPoolExecutor(threads)
    try:
        for table in (pool.map if threads > 1 else map)(block, blocks):
            tables.append(table)
            advance(len(table.starts) - 1)
    finally:
        pool.shutdown(cancel_futures=True)
    table = concatenate_tables(tables)
    del tables
    table = table.select(np.argsort(order))
    if len(generator.prior.keys):
        _weigh_usual_forms(table, generator.prior, settings)
    return table


def _weigh_usual_forms(table: Candidates, prior: SpellingPrior, settings: AdaptiveSettings) -> None:
    """Let what a pack has seen of whole words speak before the edit models."""
    old, scores = table.source_key[table.column], table.scores
    strength, direct_weight = settings.pack.edit_strength, settings.direct_weight
    for column in (CHANNEL, RIGHT_TO_LEFT_CHANNEL):
        scores[:, column] = prior.channel(old, table.key, scores[:, column], strength)
    for column in (DIRECT, RIGHT_TO_LEFT_DIRECT):
        scores[:, column] = prior.direct(old, table.key, scores[:, column], strength)
    scores[:, TOTAL] = scores[:, UNIGRAM] + scores[:, CHANNEL] + direct_weight * scores[:, DIRECT]


class Offers(NamedTuple):
    """Rows of candidates, with room to spare."""

    spelled: Bytes
    length: Longs
    key: Longs
    word: Ints
    origin: Bytes
    scores: Floats

    @classmethod
    def of(cls, rows: int) -> "Offers":
        """Make room for so many candidates."""
        spelled, scores = np.empty((rows, LONGEST_WORD), np.uint8), np.zeros((rows, SCORES), "f4")
        columns = (np.empty(rows, kind) for kind in (np.int64, np.int64, np.int32, np.uint8))
        return cls._make([spelled, *columns, scores])


class _Limits(NamedTuple):
    """The settings of the search, as kernels take them."""

    searches: tuple[tuple[int, float, int], ...]
    """Width, margin and number of results: in the lexicon, in all strings and in the labels."""
    kept: int
    direct_weight: float
    expansions: int
    longest_abbreviation: int
    shortest_part: int
    no_compound: float

    @classmethod
    def of(cls, settings: AdaptiveSettings) -> "_Limits":
        more, kept = settings.search, settings.candidates
        in_lexicon = settings.beam, more.lexicon_margin, int(kept * more.surplus)
        searches = in_lexicon, more.in_all_strings, more.in_labels
        others = (getattr(more, name) for name in cls._fields[3:])
        return cls._make([searches, kept, settings.direct_weight, *others])

    @property
    def most(self) -> int:
        """How many candidates a word can be offered, besides its labels."""
        return 1 + self.expansions + sum(results for _, _, results in self.searches)


class _Room(NamedTuple):
    """What one thread searches, and its scratch space."""

    spaces: tuple[SearchSpace, SearchSpace, SearchSpace]
    beam: Beam
    grid: Grid
    letters: Memo

    @classmethod
    def of(cls, generator: CandidateGenerator, settings: SearchSettings) -> "_Room":
        words, labels = map(SearchSpace.of, (generator.lexicon.trie, generator.labelled_forms))
        spaces = words, SearchSpace.of_all_strings(settings.most_prefixes), labels
        beam = new_beam(len(generator.edit_models.direct.model.plain), settings)
        return cls(spaces, beam, new_grid(settings.slack), Memo.of(8192, 1))


_IN_STRINGS, _IN_LABELS = 1, 2


@leaf_kernel
def _propose(
    edit_models: EditModels,
    lexicon: Lexicon,
    sources: Strings,
    labels: Labels,
    rows: Longs,
    limits: _Limits,
    room: _Room,
    offers: Offers,
    starts: Longs,
) -> None:
    """Offer the candidates of the chosen sources, and note where each word's start."""
    direct, beam = edit_models.direct.model, room.beam
    for column in range(len(starts) - 1):
        row, start = rows[column], starts[column]
        source = sources.symbols[span(sources, row)]
        count_own(edit_models, row, -1, room.grid)
        begin_source(beam, room.spaces[_IN_STRINGS], source)
        end = _offer(offers, start, start, source, ITSELF)
        if len(source) <= limits.longest_abbreviation:
            most = end + limits.expansions
            end = _offer_expansions(
                direct.plain, lexicon.frequent, source, offers, start, end, most
            )
        # What labels bring comes last, so that it can be told from what is offered without them.
        scored = start
        for kind in range(len(room.spaces)):
            space, (width, margin, results) = room.spaces[kind], limits.searches[kind]
            origin = OTHERS_LABEL if kind == _IN_LABELS else SEARCHED
            for at in range(
                search(direct, lexicon.char_lm, space, source, beam, width, margin, results)
            ):
                length = spell(space, beam.current.node[at], offers.spelled[end])
                end = _offer(offers, start, end, offers.spelled[end][:length], origin)
            if kind == _IN_LABELS:
                for label in range(labels.starts[row], labels.starts[row + 1]):
                    form = labels.forms.symbols[span(labels.forms, label)]
                    end = _offer(offers, start, end, form, LABEL)
            for at in range(scored, end):
                target, scores = offers.spelled[at][: offers.length[at]], offers.scores[at]
                offers.word[at] = _score(edit_models, lexicon, source, target, room, scores)
                joint = scores[UNIGRAM] + scores[CHANNEL]
                scores[TOTAL] = joint + limits.direct_weight * scores[DIRECT]
            scored = end
            if kind == _IN_STRINGS:
                _drop_worst(offers, start, end, limits.kept)
        count_own(edit_models, row, +1, room.grid)
        starts[column + 1] = _close_ranks(offers, start, end)


@leaf_kernel
def _offer(offers: Offers, start: int, end: int, form: Bytes, origin: int) -> int:
    """Add a form to the candidates `start:end` unless it is among them; return their new end."""
    key = key_of(form)
    for at in range(start, end):
        if offers.key[at] == key:
            if offers.origin[at] == _DROPPED:
                offers.origin[at] = origin
            return end
    for position in range(len(form)):
        offers.spelled[end, position] = form[position]
    offers.length[end], offers.key[end], offers.origin[end] = len(form), key, origin
    return end + (len(form) > 0)


@inline_kernel
def _offer_expansions(
    plain: Bytes, frequent: Strings, source: Bytes, offers: Offers, start: int, end: int, most: int
) -> int:
    """Offer the commonest words that a short token could abbreviate: edits never reach them.

    Only the first may end otherwise, since most abbreviations keep the last letter.
    """
    first, initial = end, plain[source[0]]
    for row in range(len(frequent.starts) - 1):
        if plain[frequent.symbols[np.uint64(frequent.starts[row])]] == initial and end < most:
            word = frequent.symbols[span(frequent, row)]
            may_end_so = end == first or len(source) == 1 or same_end(plain, source, word)
            if may_end_so and expands(plain, source, word):
                end = _offer(offers, start, end, word, EXPANSION)
    return end


@inline_kernel
def _drop_worst(offers: Offers, start: int, end: int, kept: int) -> None:
    for at in range(start, end):
        better = 0
        for other in range(start, end):
            better += offers.scores[other, TOTAL] > offers.scores[at, TOTAL]
        if better >= kept and offers.origin[at] == SEARCHED:
            offers.origin[at] = _DROPPED


@inline_kernel
def _close_ranks(offers: Offers, start: int, end: int) -> int:
    """Move the candidates that stay over those that were dropped, and return their new end."""
    to = start
    for at in range(start, end):
        if offers.origin[at] != _DROPPED:
            for position in range(offers.length[at]):
                offers.spelled[to, position] = offers.spelled[at, position]
            for column in range(SCORES):
                offers.scores[to, column] = offers.scores[at, column]
            offers.length[to], offers.key[to] = offers.length[at], offers.key[at]
            offers.word[to], offers.origin[to] = offers.word[at], offers.origin[at]
            to += 1
    return to


@inline_kernel
def _score(
    edit_models: EditModels,
    lexicon: Lexicon,
    source: Bytes,
    target: Bytes,
    room: _Room,
    scores: Floats,
) -> int:
    """Fill in what the noisy channel needs, and return the target's number as a word, or -1."""
    plain = edit_models.direct.model.plain
    scores[DISTANCE] = measure(plain, source, target, room.grid)
    scores[DIRECT] = best_path(edit_models.direct.model, source, target, room.grid, 0)
    scores[CHANNEL] = best_path(edit_models.channel.model, target, source, room.grid, 1)
    scores[CHAR_LM], scores[WORST_LETTER] = char_lm_score(
        lexicon.char_lm, target, room.letters, room.grid.queries, room.grid.best[0]
    )
    word = find_word(lexicon.trie, target)
    scores[SEPARATORS], in_parts = _in_parts(lexicon, target)
    unlisted = lexicon.unknown_share * np.exp(np.float64(scores[CHAR_LM]))
    scores[UNIGRAM] = np.log(_probability(lexicon, word) + in_parts + unlisted)
    return word


@inline_kernel
def expands(plain: Bytes, source: Bytes, target: Bytes) -> bool:
    """Tell whether the source could abbreviate the target, as `mto` and `m.to` do `muito`."""
    if plain[source[0]] != plain[target[0]]:
        return False
    found, skipped = 0, False
    for symbol in target:
        if found < len(source) and plain[source[found]] == plain[symbol]:
            found += 1
        elif plain[symbol] != HYPHEN:
            skipped = True
        while found < len(source) and plain[source[found]] == HYPHEN:
            found += 1
    return skipped and found == len(source)


@inline_kernel
def same_end(plain: Bytes, source: Bytes, target: Bytes) -> bool:
    """Tell whether two words end in the same letter, whatever marks follow it."""
    i, j = len(source) - 1, len(target) - 1
    while i > 0 and plain[source[i]] == HYPHEN:
        i -= 1
    while j > 0 and plain[target[j]] == HYPHEN:
        j -= 1
    return bool(plain[source[i]] == plain[target[j]])


@inline_kernel
def _probability(lexicon: Lexicon, word: int) -> float:
    return 0.0 if word < 0 else float(np.float64(lexicon.probability[word]))


@inline_kernel
def _in_parts(lexicon: Lexicon, target: Bytes) -> tuple[int, float]:
    """Return the number of spaces and hyphens, and the probability of the words between them."""
    probability, start, separators = 1.0, 0, 0
    for position in range(len(target)):
        if target[position] == SPACE or target[position] == HYPHEN:
            part = find_word(lexicon.trie, target[start:position])
            probability *= lexicon.char_lm.split * _probability(lexicon, part)
            start, separators = position + 1, separators + 1
    if separators == 0:
        return 0, 0.0
    return separators, probability * _probability(lexicon, find_word(lexicon.trie, target[start:]))


@inline_kernel
def _morphology(lexicon: Lexicon, target: Bytes, limits: _Limits) -> tuple[float, int]:
    """Return ln p of the best split into two words, and how many letters no word begins with."""
    index, node, best = lexicon.trie, ROOT, limits.no_compound
    for length in range(1, len(target) + 1):
        node = child_of(index.trie, node, symbol_at(target, length - 1))
        if node == NO_NODE:
            return float(np.log(best)), len(target) - length + 1
        if limits.shortest_part <= length <= len(target) - limits.shortest_part:
            head = _probability(lexicon, word_ending_at(index, node))
            if head > 0:
                best = max(best, head * _probability(lexicon, find_word(index, target[length:])))
    return float(np.log(best)), 0


@leaf_kernel
def _add_morphology(lexicon: Lexicon, plain: Bytes, table: Candidates, limits: _Limits) -> None:
    """Fill in what only the ranker asks of a candidate's letters."""
    for column in range(len(table.starts) - 1):
        source = table.forms.symbols[span(table.forms, table.starts[column])]
        for row in range(table.starts[column], table.starts[column + 1]):
            target, scores = table.forms.symbols[span(table.forms, row)], table.scores[row]
            scores[EXPANDS] = expands(plain, source, target)
            scores[SAME_START] = plain[source[0]] == plain[target[0]]
            scores[SAME_END] = same_end(plain, source, target)
            scores[COMPOUND], scores[UNKNOWN_ENDING] = _morphology(lexicon, target, limits)


@leaf_kernel
def _score_right_to_left(
    edit_models: EditModels, types: Longs, table: Candidates, grid: Grid
) -> None:
    """Score a table whose forms are written backwards."""
    channel, direct, forms = edit_models.channel.model, edit_models.direct.model, table.forms
    forget(grid.memo)
    for column in range(len(types)):
        source = forms.symbols[span(forms, table.starts[column])]
        count_own(edit_models, types[column], -1, grid)
        for row in range(table.starts[column], table.starts[column + 1]):
            target, scores = forms.symbols[span(forms, row)], table.scores[row]
            measure(direct.plain, source, target, grid)
            scores[RIGHT_TO_LEFT_DIRECT] = best_path(direct, source, target, grid, 0)
            scores[RIGHT_TO_LEFT_CHANNEL] = best_path(channel, target, source, grid, 1)
        count_own(edit_models, types[column], +1, grid)
