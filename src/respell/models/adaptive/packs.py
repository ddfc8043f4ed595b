"""The adaptive model on a language pack: ready as it comes, or moved on by a user's data."""

from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from itertools import chain, filterfalse, groupby

import numpy as np

from respell.documents.pairs import Pair, historical_side
from respell.languages.pack import CaseCounts as PackCases
from respell.languages.pack import Pack
from respell.models.adaptive.caution import ANY_TEXT, DEFAULT_WEIGHTS, Caution
from respell.models.adaptive.em import Learner, NoisyChannel, Progress
from respell.models.adaptive.lexicon import ModernLanguage, build_lexicon, gather_vocabulary
from respell.models.adaptive.model import AdaptiveModel
from respell.models.adaptive.prior import SpellingPrior, Spellings
from respell.models.adaptive.ranker import Ranker
from respell.models.adaptive.settings import AdaptiveSettings
from respell.models.adaptive.text import Alphabet, TrainingText, taken_apart
from respell.models.adaptive.training import (
    complete,
    conventions_with,
    quiet,
    require_words,
    thinned,
)
from respell.models.adaptive.truecasing import (
    NEIGHBOUR_CLASSES,
    Capitals,
    CaseCounts,
    learn_capitals,
    weigh_sources,
)
from respell.models.base import TrainingData
from respell.modern.cased_text import CasedText
from respell.modern.counts import ModernCounts
from respell.search.count_table import CountTable, count_keys
from respell.search.strings import keys_of
from respell.text.casing import lower
from respell.text.letters import plain_letters
from respell.text.table import TokenTable

_SETTINGS = AdaptiveSettings(schedule=(1500, 2000, 3000, 5000, 8000))


def count_cases(text: CasedText, language: str) -> PackCases:
    """Count how each word of a modern text is written, for a pack."""
    words = text.collection.words
    vocabulary = gather_vocabulary("und", [ModernCounts.of(text.collection)])
    alphabet = Alphabet.of(vocabulary.letters, {})
    capitals = learn_capitals(text, CaseCounts([], np.zeros(0), np.zeros(0)), alphabet)
    encoded, kept = alphabet.encode_all(words)
    keys = np.append(keys_of(encoded), NEIGHBOUR_CLASSES)
    rows = np.append(kept, len(words) + np.arange(len(NEIGHBOUR_CLASSES)))
    effects = (np.bincount(rows, x.of(keys)) for x in (capitals.following, capitals.preceding))
    return PackCases(*text.count_cases(), *(effect.astype(np.float64) for effect in effects))


def ready_model(pack: Pack, forms: Iterable[str], modern: CasedText) -> AdaptiveModel:
    """Index a pack with a language's word forms and any more modern text. Nothing is learned."""
    language = pack.about.language
    listing = _listing(forms, pack.outdated)
    del forms
    vocabulary = gather_vocabulary(
        language, [pack.modern, ModernCounts.of(modern.collection), listing]
    )
    old_letters = sorted(set(taken_apart("".join(old for old, _, _ in pack.edits))))
    # The model describes the words of some text, so it is given one.
    data = TrainingData(unlabelled=[[vocabulary.commonest]])
    settings = _SETTINGS.model_copy(update={"schedule": ()})
    text = TrainingText(data, language, vocabulary.letters, settings, 0, old_letters)
    alphabet = text.alphabet
    prior = SpellingPrior.of(Spellings.of(pack.edits, alphabet), Spellings.of(pack.usual, alphabet))
    capitals = _capitals(pack, modern, alphabet)
    fixed = {old: (new, share) for old, new, share in pack.fixed}
    del pack, modern, listing  # Millions of strings, which the lexicon needs no more.
    channel = Learner(text, build_lexicon(vocabulary, alphabet), prior, settings, 1, quiet).learn()

    model = AdaptiveModel(language, alphabet, channel, Ranker.load(), fixed, _SETTINGS)
    if_capital, if_small = weigh_sources([(True, False)] * settings.pack.missing_capitals)
    model.conventions = model.conventions._replace(
        capitals=capitals,
        habits=model.conventions.habits._replace(if_capital=if_capital, if_small=if_small),
    )
    model.caution = Caution(Ranker.load(DEFAULT_WEIGHTS), ANY_TEXT, fixed)
    return model


def _listing(forms: Iterable[str], outdated: Iterable[str]) -> ModernCounts:
    # The forms come in order, which makes sorting them quick.
    listed = sorted(map(str.lower, filterfalse(set(outdated).__contains__, forms)))
    return ModernCounts.listing([word for word, _ in groupby(listed)])


def train_on(
    ready: AdaptiveModel,
    data: TrainingData,
    *,
    seed: int = 0,
    threads: int = 1,
    progress: Progress = quiet,
) -> AdaptiveModel:
    """Move a ready model towards a user's text and labels. The pack's pairs stay in EM."""
    language, caution, own = ready.language, ready.caution, _SETTINGS.pack
    assert caution is not None
    written = [*data.unlabelled, *historical_side(data.labelled)]
    data = _in_plain_letters(data, language)
    labelled = {lower(old, language) for old, _ in data.labels()}
    suggested = {old: new for old, new in caution.suggested.items() if old not in labelled}
    if labelled or data.dev or len(set(chain(*data.unlabelled))) >= own.least_types:
        letters = ready.alphabet.characters
        text = TrainingText(data, language, letters, _SETTINGS, seed, letters)
        require_words(text)
        known = _widened(ready.channel, len(text.alphabet))
        extra = own.extra_weight / (1 + len(list(data.labels())) / own.labels_that_halve_it)
        weight = {"unlabelled_weight": _SETTINGS.unlabelled_weight + extra}
        settings = _SETTINGS.model_copy(update=weight)
        prior = ready.channel.generator.prior.weighing(own.weight)
        learner = Learner(text, known, prior, settings, threads, progress)
        model = complete(text, learner.learn(), data, _SETTINGS, seed, progress, fixed=suggested)
    else:
        model = copy(ready)
    model.threads, model.caution = threads, caution._replace(suggested=suggested)
    model.conventions = conventions_with(model, data, ready.conventions.capitals)
    model.learn_age(TokenTable.of(thinned(written, own.age_tokens)))
    return model


def _widened(channel: NoisyChannel, symbols: int) -> ModernLanguage:
    """Make room for letters that the user's text adds to the end of the alphabet."""
    lexicon = channel.generator.lexicon
    prior = lexicon.char_lm.prior
    prior = np.pad(prior, (0, symbols - len(prior)), constant_values=prior.min())
    lexicon = lexicon._replace(char_lm=lexicon.char_lm._replace(prior=prior))
    return lexicon, channel.bigram, channel.suffix_lm


def _in_plain_letters(data: TrainingData, language: str) -> TrainingData:
    def pairs(labels: Iterable[Pair]) -> list[Pair]:
        return [Pair(plain_letters(old, language), new) for old, new in labels]

    return replace(
        data,
        labelled=list(map(pairs, data.labelled)),
        unlabelled=[[plain_letters(x, language) for x in tokens] for tokens in data.unlabelled],
        dev=list(map(pairs, data.dev)),
        dictionary=pairs(data.dictionary),
    )


def _capitals(pack: Pack, modern: CasedText, alphabet: Alphabet) -> Capitals:
    words, (small, capital, *effects) = pack.modern.words, pack.cases
    counts = CaseCounts(words, small.astype(np.float64), capital.astype(np.float64))
    capitals = learn_capitals(modern, counts, alphabet)
    if not words:
        return capitals

    def table(effect: np.ndarray) -> CountTable:
        rows = np.flatnonzero(effect[: len(words)])
        encoded, kept = alphabet.encode_all([words[row] for row in rows.tolist()])
        keys = np.append(keys_of(encoded), NEIGHBOUR_CLASSES)
        values = np.append(effect[rows[kept]], effect[len(words) :])
        return count_keys(keys[values != 0], values[values != 0])

    following, preceding = map(table, effects)
    return capitals._replace(following=following, preceding=preceding)
