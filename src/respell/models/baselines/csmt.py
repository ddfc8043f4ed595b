"""`csmt-style`: our reimplementation of cSMTiser (Ljubešić et al. 2016).

Each word is a sentence of letters, translated from historical to modern spelling with phrase pairs
(Koehn, Och & Marcu 2003) and a monotone beam search.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from respell.arrays import Doubles, Ints, Longs, row_of_each, starts_of
from respell.documents.pairs import Pair
from respell.kernels import inline_kernel, kernel, leaf_kernel
from respell.models.base import Prediction, TrainingData
from respell.models.baselines.alignment import (
    AFTER_WORD,
    BEFORE_WORD,
    Spans,
    Step,
    align,
    find_spans,
)
from respell.models.baselines.settings import CsmtSettings
from respell.modern.counts import ModernCounts, repeated_words
from respell.modern.letter_ngrams import (
    WORD_END,
    LetterNgrams,
    first_state,
    read_letter,
    train_letter_ngrams,
)
from respell.search.strings import Strings, pack_text, unpack_text


class Phrase(NamedTuple):
    """A translation t of a phrase s. The scores are natural logarithms."""

    target: str
    direct: float
    """p(t | s)"""
    inverse: float
    """p(s | t)"""
    direct_lexical: float
    inverse_lexical: float


class PhraseTable:
    """The translations of parts of words, which are wrapped in BEFORE_WORD and AFTER_WORD."""

    def __init__(self, counts: Mapping[Pair, int], settings: CsmtSettings) -> None:
        self.settings = settings
        aligned = align(counts, settings.alignment_iterations, settings.alignment_prior)
        alignments = {
            pair: [(BEFORE_WORD, BEFORE_WORD), *steps, (AFTER_WORD, AFTER_WORD)]
            for pair, steps in aligned.items()
        }
        step_scores = _lexical_scores(alignments, counts)
        self._pairs: defaultdict[str, dict[str, tuple[int, float, float]]] = defaultdict(dict)
        """For a source and a target: their count, and their best lexical scores."""
        self._targets: Counter[str] = Counter()
        for pair, steps in alignments.items():
            count = counts[pair]
            phrases = _extract(steps, step_scores, settings.longest_phrase)
            for source, target, direct, inverse in phrases:
                seen = self._pairs[source]
                before, best_direct, best_inverse = seen.get(target) or (0, direct, inverse)
                seen[target] = before + count, max(best_direct, direct), max(best_inverse, inverse)
                self._targets[target] += count

    def translations(self, source: str) -> list[Phrase]:
        """Return the likeliest translations. A single letter can always be copied."""
        seen = self._pairs.get(source, {})
        total = sum(count for count, _, _ in seen.values())
        likeliest = sorted(seen.items(), key=lambda entry: -entry[1][0])
        phrases = [
            Phrase(target, math.log(count / total), math.log(count / self._targets[target]), *rest)
            for target, (count, *rest) in likeliest[: self.settings.translations]
        ]
        if len(source) == 1 and all(phrase.target != source for phrase in phrases):
            score = math.log(self.settings.unseen_copy)
            phrases.append(Phrase(source, score, score, score, score))
        return [
            phrase._replace(target=phrase.target.strip(BEFORE_WORD + AFTER_WORD))
            for phrase in phrases
        ]


def _lexical_scores(
    alignments: Mapping[Pair, Sequence[Step]], counts: Mapping[Pair, int]
) -> dict[Step, tuple[float, float]]:
    """Return what each step adds to a phrase's direct and inverse lexical score."""
    joint: Counter[Step] = Counter()
    for pair, steps in alignments.items():
        for step in steps:
            joint[step] += counts[pair]
    historical: Counter[str] = Counter()
    modern: Counter[str] = Counter()
    for (old, new), count in joint.items():
        historical[old] += count
        modern[new] += count
    return {
        (old, new): (
            math.log(count / historical[old]) if new else 0.0,
            math.log(count / modern[new]) if old else 0.0,
        )
        for (old, new), count in joint.items()
    }


def _extract(
    steps: Sequence[Step], step_scores: Mapping[Step, tuple[float, float]], longest: int
) -> Iterator[tuple[str, str, float, float]]:
    """Yield the runs of steps that link a letter: the phrases consistent with the alignment."""
    scored = [(*step, *step_scores[step]) for step in steps]
    for start in range(len(steps)):
        source, target, direct, inverse, is_linked = "", "", 0.0, 0.0, False
        for old, new, direct_step, inverse_step in scored[start:]:
            source, target = source + old, target + new
            if len(source) > longest or len(target) > longest:
                break
            direct, inverse = direct + direct_step, inverse + inverse_step
            is_linked = is_linked or bool(old and new)
            if is_linked:
                yield source, target, direct, inverse


FEATURES = (
    "target_model",
    "word_list_model",
    "direct",
    "inverse",
    "direct_lexical",
    "inverse_lexical",
    "letters",
    "phrases",
)
"""The language models come first. The last two are Moses's word and phrase penalties."""
_MODELS = 2
_HASH_FACTOR = 0x5851F42D4C957F2D

LanguageModels = tuple[LetterNgrams, LetterNgrams]
"""Of the labels' modern forms, and of the lower-case modern word list."""


class Translations(NamedTuple):
    """Distinct outputs for many words. Those of word `w` are `starts[w]:starts[w + 1]`."""

    outputs: list[str]
    """Each word's best comes first."""
    features: Doubles
    """Of each output's best derivation, shape (outputs, FEATURES)."""
    starts: Longs


class _Phrases(NamedTuple):
    targets: Strings
    lowered: Ints
    """`targets.symbols` in lower case."""
    features: Doubles


class _Stacks(NamedTuple):
    """The hypotheses of one word. Those that have read p symbols are in the rows from p * beam."""

    sizes: Longs
    worst: Longs
    """The row of the lowest score in each stack."""
    scores: Doubles
    hashes: Longs
    """Of the output so far."""
    states: Longs
    """Of the language models, shape (rows, 2)."""
    model_scores: Doubles
    parents: Longs
    options: Longs


class Decoder:
    """Translates a fixed list of words, as often as the weights change."""

    def __init__(self, words: Sequence[str], table: PhraseTable, models: LanguageModels) -> None:
        wrapped = (BEFORE_WORD + word + AFTER_WORD for word in words)
        self._spans, phrases = find_spans(
            wrapped, table.translations, table.settings.longest_phrase
        )
        self._models, self._beam = models, table.settings.beam
        targets = pack_text([phrase.target for phrase in phrases])
        alphabet, letters = np.unique(targets.symbols, return_inverse=True)
        lowered = np.array([ord(chr(letter).lower()[0]) for letter in alphabet], np.int32)
        features = [(0, 0, *phrase[1:], len(phrase.target), 1) for phrase in phrases]
        self._phrases = _Phrases(
            targets, lowered[letters], np.array(features, np.float64).reshape(-1, len(FEATURES))
        )

    def translate(self, weights: Doubles, count: int) -> Translations:
        """Return up to `count` outputs a word. No language model may have a negative weight."""
        option_scores = self._phrases.features @ weights
        letters, lengths, features, counts = _translate_all(
            self._spans, self._phrases, option_scores, self._models, weights, self._beam, count
        )
        outputs = unpack_text(Strings(letters, starts_of(lengths)))
        return Translations(outputs, features, starts_of(counts))


@kernel
def _translate_all(
    spans: Spans,
    phrases: _Phrases,
    option_scores: Doubles,
    models: LanguageModels,
    weights: Doubles,
    beam: int,
    count: int,
) -> tuple[Ints, Longs, Doubles, Longs]:
    """Return the outputs' letters, lengths and features, and how many outputs each word has."""
    words = len(spans.word_starts) - 1
    letters, size = np.empty(0, np.int32), 0
    lengths, features = np.zeros(words * count, np.int64), np.zeros((words * count, len(weights)))
    counts, output = np.zeros(words, np.int64), 0
    targets = phrases.targets
    for word in range(words):
        first, last = spans.word_starts[word], spans.word_starts[word + 1] - 1
        stacks = _empty_stacks(last - first + 1, beam)
        _search(spans, phrases, option_scores, models, weights, stacks, first, beam)
        finished = (last - first) * beam
        counts[word] = min(count, stacks.sizes[-1])
        for _ in range(counts[word]):
            best = finished + np.argmax(stacks.scores[finished : finished + stacks.sizes[-1]])
            stacks.scores[best] = -np.inf
            for model in range(_MODELS):
                features[output, model] = stacks.model_scores[best, model]
            row = best
            while row:
                option, row = stacks.options[row], stacks.parents[row]
                lengths[output] += targets.starts[option + 1] - targets.starts[option]
                for feature in range(_MODELS, len(weights)):
                    features[output, feature] += phrases.features[option, feature]
            size += lengths[output]
            if size > len(letters):
                letters = np.concatenate((letters, np.empty(size, np.int32)))
            _spell(targets, stacks, best, letters, size)
            output += 1
    return letters[:size], lengths[:output], features[:output], counts


@kernel
def _empty_stacks(count: int, beam: int) -> _Stacks:
    rows = count * beam
    return _Stacks(
        np.zeros(count, np.int64),
        np.zeros(count, np.int64),
        np.zeros(rows),
        np.zeros(rows, np.int64),
        np.zeros((rows, _MODELS), np.int64),
        np.zeros((rows, _MODELS)),
        np.zeros(rows, np.int64),
        np.zeros(rows, np.int64),
    )


@leaf_kernel
def _search(
    spans: Spans,
    phrases: _Phrases,
    option_scores: Doubles,
    models: LanguageModels,
    weights: Doubles,
    stacks: _Stacks,
    first: int,
    beam: int,
) -> None:
    """Fill the stacks of the word that begins at position `first`."""
    stacks.sizes[0] = 1
    stacks.states[0, 0], stacks.states[0, 1] = first_state(models[0]), first_state(models[1])
    for read in range(len(stacks.sizes) - 1):
        for span in range(spans.span_starts[first + read], spans.span_starts[first + read + 1]):
            stack = spans.ends[span] - first
            for option in range(spans.first_options[span], spans.option_ends[span]):
                for row in range(read * beam, read * beam + stacks.sizes[read]):
                    score = stacks.scores[row] + option_scores[option]
                    # The language models can only lower the score, and they are most of the work.
                    if _has_room(stacks, stack, beam, score):
                        _extend(phrases, models, weights, stacks, beam, row, option, stack, score)


@inline_kernel
def _extend(
    phrases: _Phrases,
    models: LanguageModels,
    weights: Doubles,
    stacks: _Stacks,
    beam: int,
    parent: int,
    option: int,
    stack: int,
    score: float,
) -> None:
    """Append a phrase to a hypothesis, and keep the result if it is among its stack's best."""
    start, end = phrases.targets.starts[option], phrases.targets.starts[option + 1]
    letters, lowered = phrases.targets.symbols[start:end], phrases.lowered[start:end]
    is_last = stack == len(stacks.sizes) - 1
    target_state, target_score = _read(models[0], stacks.states[parent, 0], letters, is_last)
    score += weights[0] * target_score
    if not _has_room(stacks, stack, beam, score):
        return
    list_state, list_score = _read(models[1], stacks.states[parent, 1], lowered, is_last)
    score += weights[1] * list_score
    if not _has_room(stacks, stack, beam, score):
        return
    output_hash = stacks.hashes[parent]
    for letter in letters:
        output_hash = (output_hash ^ (output_hash >> 29) ^ (letter + 1)) * _HASH_FACTOR
    row = _claim_row(stacks, stack, beam, output_hash, score)
    if row:
        stacks.parents[row], stacks.options[row] = parent, option
        stacks.states[row, 0], stacks.states[row, 1] = target_state, list_state
        stacks.model_scores[row, 0] = stacks.model_scores[parent, 0] + target_score
        stacks.model_scores[row, 1] = stacks.model_scores[parent, 1] + list_score


@inline_kernel
def _read(model: LetterNgrams, state: int, letters: Ints, is_last: bool) -> tuple[int, float]:
    total = 0.0
    for letter in letters:
        state, score = read_letter(model, state, letter)
        total += score
    return state, total + (read_letter(model, state, WORD_END)[1] if is_last else 0.0)


@inline_kernel
def _has_room(stacks: _Stacks, stack: int, beam: int, score: float) -> bool:
    return bool(stacks.sizes[stack] < beam or score > stacks.scores[stacks.worst[stack]])


@inline_kernel
def _claim_row(stacks: _Stacks, stack: int, beam: int, output_hash: int, score: float) -> int:
    """Return a row for a hypothesis, or 0 if the stack has the same output with a better score."""
    start = stack * beam
    row, end = start, start + stacks.sizes[stack]
    while row < end and stacks.hashes[row] != output_hash:
        row += 1
    if row < end:
        if stacks.scores[row] >= score:
            return 0
    elif stacks.sizes[stack] < beam:
        stacks.sizes[stack] += 1
    else:
        row = stacks.worst[stack]
    stacks.scores[row], stacks.hashes[row] = score, output_hash
    if stacks.sizes[stack] == beam:
        worst = start
        for other in range(start + 1, start + beam):
            if stacks.scores[other] < stacks.scores[worst]:
                worst = other
        stacks.worst[stack] = worst
    return row


@inline_kernel
def _spell(targets: Strings, stacks: _Stacks, row: int, letters: Ints, end: int) -> None:
    """Write the output of a hypothesis so that it ends at `letters[end - 1]`."""
    while row:
        option, row = stacks.options[row], stacks.parents[row]
        for at in range(targets.starts[option + 1] - 1, targets.starts[option] - 1, -1):
            end -= 1
            letters[end] = targets.symbols[at]


# Fit the feature weights to the dev words: MERT's outer loop around a smoothed error count.
#
# Och (2003, section 3) smooths the count by letting each output in the n-best list win with its
# probability under the model. That makes it differentiable, and steadier on a small dev set.

_PENALTIES = ("letters", "phrases")

_Pool = dict[tuple[str, bytes], Doubles]
"""The features of each derivation that has been found for a word."""


def default_weights(settings: CsmtSettings) -> Doubles:
    """Return the weights that serve when there is no dev set."""
    return np.array([getattr(settings.weights, name) for name in FEATURES])


def tune(decoder: Decoder, gold: Sequence[Counter[str]], settings: CsmtSettings) -> Doubles:
    """Return the weights that get most dev tokens right, of the defaults and those of each round.

    `gold` counts the modern forms of each of the decoder's words. Each round adds a beam of outputs
    to those that the weights are fitted to.
    """
    weights = best_weights = default_weights(settings)
    most_right = -1
    pools: list[_Pool] = [{} for _ in gold]
    for remaining in range(settings.tuning_rounds, -1, -1):
        outputs, features, starts = decoder.translate(weights, settings.beam if remaining else 1)
        right = sum(forms[outputs[best]] for forms, best in zip(gold, starts[:-1], strict=True))
        if right > most_right:
            best_weights, most_right = weights, right
        if remaining:
            for word, output, row in zip(row_of_each(starts), outputs, features, strict=True):
                pools[word][output, row.tobytes()] = row
            weights = _fit(weights, pools, gold, settings)
    return best_weights


def _fit(
    weights: Doubles, pools: list[_Pool], gold: Sequence[Counter[str]], settings: CsmtSettings
) -> Doubles:
    """Raise the expected number of right tokens with Adam."""
    rows: list[Doubles] = []
    gains, sizes = [], []
    for pool, forms in zip(pools, gold, strict=True):
        rights = [forms.get(output, 0) for output, _ in pool]
        if any(rights):
            rows += pool.values()
            gains += rights
            sizes.append(len(pool))
    if not rows:
        return weights
    lists = np.array(rows), np.array(gains, np.float64), starts_of(sizes)
    prior = default_weights(settings)
    floor = np.array([-np.inf if name in _PENALTIES else 0.0 for name in FEATURES])
    mean, square = np.zeros_like(weights), np.zeros_like(weights)
    for step in range(1, settings.tuning_steps + 1):
        pull = 2 * settings.prior_strength * (weights - prior)
        slope = expected_gain_gradient(weights, *lists) - pull
        mean, square = 0.9 * mean + 0.1 * slope, 0.99 * square + 0.01 * slope**2
        direction = mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
        weights = np.maximum(weights + settings.learning_rate * direction, floor)
    return weights


def expected_gain_gradient(
    weights: Doubles, features: Doubles, gains: Doubles, starts: Longs
) -> Doubles:
    """Differentiate the sum, over lists of outputs, of the gain expected under a softmax."""
    firsts, sizes = starts[:-1], np.diff(starts)
    scores = features @ weights
    chances = np.exp(scores - np.maximum.reduceat(scores, firsts).repeat(sizes))
    chances /= np.add.reduceat(chances, firsts).repeat(sizes)
    expected = np.add.reduceat(chances * gains, firsts).repeat(sizes)
    gradient: Doubles = (chances * (gains - expected)) @ features
    return gradient


_LMPLZ_MEMORY_MB = 200


def train_word_list_ngrams(
    modern: ModernCounts, min_count: int, count_exponent: float, order: int
) -> LetterNgrams:
    """Estimate the language model that needs no labels: of the modern word list's letters."""
    words = repeated_words(modern, min_count, count_exponent)
    return train_letter_ngrams(words, order, _LMPLZ_MEMORY_MB)


class Translator:
    """Monotone phrase-based translation of letters, with two language models."""

    def __init__(self, table: PhraseTable, models: LanguageModels, weights: Doubles) -> None:
        self._table, self.models = table, models
        self.weights = weights
        """In the order of `FEATURES`."""

    def normalize(self, sentences: Sequence[Sequence[str]]) -> list[list[Prediction]]:
        """Return one prediction for each token of each sentence."""
        types = list(dict.fromkeys(chain.from_iterable(sentences)))
        best = Decoder(types, self._table, self.models).translate(self.weights, 1).outputs
        # Phrases can put a space at the edge of a word, or delete all of it.
        forms = {word: output.strip(" ") or word for word, output in zip(types, best, strict=True)}
        return [[Prediction(forms[word]) for word in words] for words in sentences]


class CsmtStyle(Translator):
    """A translator that is trained as it is made."""

    def __init__(
        self, data: TrainingData, word_list: LetterNgrams | None, settings: CsmtSettings
    ) -> None:
        """Learn phrases and a language model from the labels, and tune the weights on dev."""
        pairs = list(data.labels())
        table = PhraseTable(Counter(pairs), settings)
        models = (
            train_letter_ngrams((pair.modern for pair in pairs), settings.order),
            train_letter_ngrams([], settings.order) if word_list is None else word_list,
        )
        gold: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for historical, modern in chain.from_iterable(data.dev):
            gold[historical][modern] += 1
        weights = default_weights(settings)
        if gold and settings.tuning_rounds:
            decoder = Decoder(list(gold), table, models)
            weights = tune(decoder, list(gold.values()), settings)
        super().__init__(table, models, weights)
