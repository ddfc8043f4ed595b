"""Training the adaptive model from start to end."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, compress
from math import ceil
from typing import TypeVar

import numpy as np
from rapidfuzz.distance import Levenshtein

from respell.arrays import starts_of
from respell.documents.pairs import Pair, historical_side
from respell.errors import RespellError
from respell.models.adaptive.candidates import LABEL, OTHERS_LABEL, Candidates
from respell.models.adaptive.em import Learner, NoisyChannel, Progress
from respell.models.adaptive.features import extract
from respell.models.adaptive.lexicon import build_lexicon, gather_vocabulary
from respell.models.adaptive.model import AdaptiveModel, Conventions
from respell.models.adaptive.prior import no_prior
from respell.models.adaptive.ranker import Examples, Ranker, adapt_ranker, combine
from respell.models.adaptive.ranking import CandidateFinder
from respell.models.adaptive.settings import AdaptationSettings, AdaptiveSettings
from respell.models.adaptive.splits_and_merges import (
    HEAD,
    TAIL,
    Clitics,
    Rates,
    SegmentationLabels,
    all_cuts,
    gap_keys,
)
from respell.models.adaptive.text import (
    NOT_A_WORD,
    GoldText,
    Text,
    TrainingText,
    Types,
    Usage,
    read_gold,
)
from respell.models.adaptive.truecasing import (
    Capitals,
    CaseCounts,
    CaseHabits,
    are_inside,
    cased_entries,
    find_names,
    learn_capitals,
    weigh_sources,
    with_more_counts,
)
from respell.models.base import TrainingData
from respell.modern.cased_text import CasedText
from respell.modern.counts import ModernCounts
from respell.search.count_table import joined
from respell.search.strings import keys_of, pack
from respell.text.casing import lower
from respell.text.table import TokenTable

Item = TypeVar("Item")

_BATCH_SENTENCES = 500


def train(
    data: TrainingData,
    language: str,
    modern: ModernCounts,
    *,
    settings: AdaptiveSettings | None = None,
    adaptation: AdaptationSettings | None = None,
    ranker: Ranker | None = None,
    seed: int = 0,
    threads: int = 1,
    progress: Progress | None = None,
) -> AdaptiveModel:
    """Learn the noisy channel, and adapt `ranker` (by default the package's) to any labels."""
    settings, progress = settings or AdaptiveSettings(), progress or quiet
    text, channel = _learn(data, language, modern, settings, seed, threads, progress)
    model = complete(text, channel, data, settings, seed, progress, adaptation, ranker)
    model.threads = threads
    return model


def complete(
    text: TrainingText,
    channel: NoisyChannel,
    data: TrainingData,
    settings: AdaptiveSettings,
    seed: int,
    progress: Progress,
    adaptation: AdaptationSettings | None = None,
    ranker: Ranker | None = None,
    fixed: Mapping[str, tuple[str, float]] | None = None,
) -> AdaptiveModel:
    """Give a noisy channel its ranker, and the labels' fixed forms on top of `fixed`."""
    ranker, language = ranker or Ranker.load(), text.language
    types = Types(text.alphabet, language)
    progress("Fitting the ranker", 0.0)
    examples = [
        *dev_examples(channel, types, data.dev, settings),
        *held_out_examples(channel, text, settings),
    ]
    if examples:
        ranker = adapt_ranker(ranker, combine(examples), adaptation or AdaptationSettings(), seed)
    progress("Fitting the ranker", 1.0)
    fixed = {**(fixed or {}), **_fixed_forms(data, language, types)}
    return AdaptiveModel(language, text.alphabet, channel, ranker, fixed, settings)


def ranker_examples(
    data: TrainingData, language: str, modern: ModernCounts, settings: AdaptiveSettings
) -> Examples:
    """Learn the noisy channel, and describe `data.dev` with it: what general weights learn from."""
    text, channel = _learn(data, language, modern, settings, 0, 1, quiet)
    types = Types(text.alphabet, language)
    return combine(list(dev_examples(channel, types, data.dev, settings)))


def quiet(stage: str, share: float) -> None:
    """Report no progress."""


def _learn(
    data: TrainingData,
    language: str,
    modern: ModernCounts,
    settings: AdaptiveSettings,
    seed: int,
    threads: int,
    progress: Progress,
) -> tuple[TrainingText, NoisyChannel]:
    progress("Building the lexicon", 0.0)
    vocabulary = gather_vocabulary(language, [modern], settings.lexicon)
    text = TrainingText(data, language, vocabulary.letters, settings, seed)
    require_words(text)
    modern_language = build_lexicon(vocabulary, text.alphabet)
    return text, Learner(text, modern_language, no_prior(), settings, threads, progress).learn()


def require_words(text: TrainingText) -> None:
    """Refuse a text that has none."""
    if not len(text.counts):
        fix = "Give historical text or labels that hold words, not only numbers and punctuation."
        raise RespellError("there are no historical words to learn from", fix=fix)


def _fixed_forms(data: TrainingData, language: str, types: Types) -> dict[str, tuple[str, float]]:
    """Return the labels that stand whatever the context, each with its share of the word's labels.

    They are the dictionary's, and those that no candidate can carry: `&` for `und`, `ij` for `2`.
    """
    fixed = {}
    for word, forms in _forms(chain.from_iterable(data.labelled), language).items():
        form, count = forms.most_common(1)[0]
        if form != word and (types.number(word) == NOT_A_WORD or not types.encode_modern(form)):
            fixed[word] = form, count / forms.total()
    for word, forms in _forms(data.dictionary, language).items():
        if len(forms) == 1:
            fixed[word] = next(iter(forms)), 1.0
    return fixed


def _forms(pairs: Iterable[Pair], language: str) -> dict[str, Counter[str]]:
    forms: dict[str, Counter[str]] = defaultdict(Counter)
    for pair, count in Counter(pairs).items():
        forms[lower(pair.historical, language)][lower(pair.modern, language)] += count
    return forms


def dev_examples(
    model: NoisyChannel,
    types: Types,
    sentences: Sequence[Sequence[Pair]],
    settings: AdaptiveSettings,
) -> Iterator[Examples]:
    """Describe labelled sentences that the model has not learned from."""
    gold = read_gold(types, sentences)
    if len(gold.modern):
        table = CandidateFinder(model).find(types.strings(), settings)
        yield _examples(model, table, gold, settings)


def held_out_examples(
    model: NoisyChannel, data: TrainingText, settings: AdaptiveSettings
) -> Iterator[Examples]:
    """Describe each tenth of the labelled sentences with only the labels of the others."""
    sentences = np.arange(len(data.gold.text.starts) - 1)
    folds = max(settings.em.folds, len(data.gold.modern) // settings.em.held_out_tokens)
    tokens = 0
    for fold in range(folds):
        is_held = (sentences % folds == fold) & (sentences < data.labelled_sentences)
        held = data.gold.select(sentences[is_held])
        if len(held.modern):
            labels = data.usage(data.gold.select(sentences[~is_held]))
            columns, types = np.unique(held.text.types, return_inverse=True)
            table = _without_other_labels(model.table.select(columns), labels)
            held = held._replace(text=Text(types, held.text.starts))
            yield _examples(model._replace(labels=labels), table, held, settings)
        tokens += len(held.modern)
        if tokens >= settings.em.held_out_tokens:
            return


def _without_other_labels(table: Candidates, labels: Usage) -> Candidates:
    """Drop the candidates that only a label outside `labels` brought in."""
    pairs = joined(table.source_key[table.column], table.key)
    is_lost = (table.origin == LABEL) & (labels.pairs.of(pairs) == 0)
    is_lost |= (table.origin == OTHERS_LABEL) & (labels.modern.of(table.key) == 0)
    rows = np.flatnonzero(~is_lost)
    return table.take(rows, starts_of(np.bincount(table.column[rows])))


def _examples(
    model: NoisyChannel, table: Candidates, gold: GoldText, settings: AdaptiveSettings
) -> Examples:
    features = extract(model, table, gold.text, settings)
    right = table.key[features.candidate] == np.repeat(gold.modern, np.diff(features.starts))
    weights = (
        np.bincount(gold.text.types)[gold.text.types].astype(np.float64) ** -settings.em.damping
    )
    return Examples(features.names, features.values, features.starts, right, weights)


def learn_conventions(model: AdaptiveModel, data: TrainingData, modern: CasedText) -> Conventions:
    """Learn from the data that `model` was trained on, and from the modern text's case."""
    capitals = learn_capitals(
        modern, _case_of_labels(data, model), model.alphabet, model.settings.case
    )
    return _conventions(model, data, capitals)


def conventions_with(model: AdaptiveModel, data: TrainingData, known: Capitals) -> Conventions:
    """Learn from the data that `model` was trained on, beside what is known of capitals."""
    more = _case_of_labels(data, model)
    capitals = with_more_counts(known, more, model.alphabet, model.settings.case)
    return _conventions(model, data, capitals)


def _conventions(model: AdaptiveModel, data: TrainingData, capitals: Capitals) -> Conventions:
    pairs = set(data.labels())
    spacing = SegmentationLabels(
        _merge_rates(model, data.labelled, capitals), *_splits(model, pairs)
    )
    return Conventions(spacing, capitals, _habits(model, data, capitals))


def _case_of_labels(data: TrainingData, model: AdaptiveModel) -> CaseCounts:
    """Count the modern side, unless it is all small or only repeats the case of the other."""
    language = model.language
    inside = are_inside(TokenTable.of(historical_side(data.labelled)), model.settings.case)
    placed = list(compress(chain.from_iterable(data.labelled), inside))
    differs = any(old[:1].isupper() != new[:1].isupper() for old, new in placed)
    if not differs or not any(new[:1].isupper() for _, new in placed):
        placed = []
    modern = [*(new for _, new in placed), *cased_entries(data.dictionary, language).values()]
    counts = Counter(w for form in modern for w in form.split() if not w[1:2].isupper())
    weights = model.settings.case.label_weight * np.array(list(counts.values()), np.float64)
    is_capital = np.array([word[0].isupper() for word in counts], np.bool_)
    words = [lower(word, language) for word in counts]
    return CaseCounts(words, weights * ~is_capital, weights * is_capital)


def _habits(model: AdaptiveModel, data: TrainingData, capitals: Capitals) -> CaseHabits:
    sentences = [*data.unlabelled, *historical_side(data.labelled)] if capitals.knows_words else []
    settings = model.settings.case
    sample = TokenTable.of(thinned(sentences, settings.habit_tokens))
    guesses = model.normalize_table(sample)
    words = model.truecaser._replace(capitals=capitals).look_up(guesses.words())
    is_telling = are_inside(sample, settings) & (guesses.confidences > settings.sure)
    settled = (
        (word.odds > 0, token[0].isupper())
        for token, form in compress(zip(sample.texts(), guesses.words(), strict=True), is_telling)
        if (word := words.get(form)) and word.is_attested and abs(word.odds) > settings.undecided
        if not word.is_function_word and not token.isupper()
    )
    return CaseHabits(
        *weigh_sources(settled, settings),
        names=find_names(TokenTable.of(sentences), data.dictionary, model.language, settings),
        entries=cased_entries(data.dictionary, model.language),
    )


def _merge_rates(
    model: AdaptiveModel, labelled: Sequence[Sequence[Pair]], capitals: Capitals
) -> Rates:
    """Take the labels' merged tokens apart, and count the gaps as the model sees them."""
    keys, merged, settings = [], [], model.settings.segmentation
    sample = thinned(labelled, settings.labelled_tokens)
    for first in range(0, len(sample), _BATCH_SENTENCES):
        batch = [list(_taken_apart(pairs)) for pairs in sample[first : first + _BATCH_SENTENCES]]
        if ranking := model.rank(TokenTable.of([[old for old, _ in each] for each in batch])):
            gaps = ranking.follows_a_word()
            keys.append(np.array(gap_keys(ranking.shortlist(), capitals, settings))[:, gaps])
            merged.append(np.array([flag for _, flag in chain(*batch)])[ranking.places][gaps])
    if not keys:
        return Rates.empty(settings)
    return Rates.of(list(np.hstack(keys)), np.concatenate(merged), settings)


def _taken_apart(pairs: Iterable[Pair]) -> Iterator[tuple[str, bool]]:
    """Yield each token, and whether its label merges it with the one before."""
    for old, new in pairs:
        for n, token in enumerate(old.split()):
            yield token, n > 0 and " " not in new


def _splits(model: AdaptiveModel, pairs: Iterable[Pair]) -> tuple[Rates, Clitics]:
    """Count the cuts of each distinct label, and find the pieces that are always the same word."""
    sources, chosen = [], []
    forms: tuple[dict[bytes, Counter[bytes]], ...] = defaultdict(Counter), defaultdict(Counter)
    for old, new in sorted(
        {(lower(a, model.language), lower(b, model.language)) for a, b in pairs}
    ):
        source, words = model.alphabet.encode(old), list(map(model.alphabet.encode, new.split()))
        if source and len(source) > 1 and " " not in old:
            sources.append(source)
            chosen.append(0)
            if len(words) == 2 and words[HEAD] and words[TAIL]:
                head, tail = words[HEAD] or b"", words[TAIL] or b""
                at = chosen[-1] = _best_cut(source, head, tail)
                forms[HEAD][source[:at]][head] += 1
                forms[TAIL][source[at:]][tail] += 1
    cuts = all_cuts(pack(sources), model.alphabet)
    happened = np.diff(cuts.pieces[HEAD].starts) == np.array(chosen, np.int64)[cuts.word]
    rates = Rates.of(list(map(keys_of, cuts.pieces)), happened, model.settings.segmentation)
    least = model.settings.segmentation.least_clitic_words
    return rates, Clitics.of(*(_usual_forms(side, least) for side in forms))


def _best_cut(source: bytes, head: bytes, tail: bytes) -> int:
    def edits(at: int) -> int:
        return Levenshtein.distance(source[:at], head) + Levenshtein.distance(source[at:], tail)

    return min(range(1, len(source)), key=edits)


def _usual_forms(forms: dict[bytes, Counter[bytes]], least: int) -> dict[bytes, bytes]:
    usual = {piece: counts.most_common(1)[0] for piece, counts in forms.items()}
    return {piece: form for piece, (form, n) in usual.items() if n >= least}


def thinned(sentences: Sequence[Sequence[Item]], tokens: int) -> Sequence[Sequence[Item]]:
    """Keep evenly spaced sentences, with about so many tokens at most."""
    return sentences[:: max(ceil(sum(map(len, sentences)) / tokens), 1)]
