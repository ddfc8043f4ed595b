"""Do no harm: a second look at each change that a model with a language pack proposes.

The ranker has learned on old text, where most odd words are misspelled. A small network weighs its
proposal against the word as it stands, knowing how old the sentence looks, whether the word is one
of today's, and whether the pack has seen such a change. Changing a right word costs more than
missing an old one, since a reader trusts it.
"""

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import regex
from numpy.typing import NDArray

from respell.arrays import Bools, Doubles, Longs, row_of_each
from respell.models.adaptive.cache import Cache, taken
from respell.models.adaptive.edit_model import align
from respell.models.adaptive.em import NoisyChannel
from respell.models.adaptive.lexicon import IN_LISTS, IN_TEXT, suffix_classes
from respell.models.adaptive.ranker import Network, Ranker, rank
from respell.models.adaptive.settings import AdaptiveSettings
from respell.models.adaptive.text import EDGE, Alphabet
from respell.models.base import Alternative, Prediction
from respell.models.predictions import Predictions
from respell.search.count_table import joined
from respell.search.strings import Strings, keys_of, pack
from respell.search.trie import find_words
from respell.text.casing import lower
from respell.text.folding import skeleton, strip_marks
from respell.text.letters import modern_letters, plain_letters, unknown_letters
from respell.text.table import TokenTable, gather, text_keys
from respell.text.tokens import is_word

DEFAULT_WEIGHTS = Path(__file__).with_name("caution.json")

AGES = np.array([0.001, 0.02, 0.07, 0.2, 0.45])
"""The share of plainly old words in a sentence of each age. The first is modern."""
ANY_TEXT = (0.4, 0.15, 0.15, 0.15, 0.15)
"""How likely each age is before a text is seen."""

_MOST_REMEMBERED = 40_000
_NO_WORD = bytes([1])
_RAREST = 1e-9
_LEAST = np.log(1.01 * _RAREST)
# These scripts write vowels as marks that a word list lacks, so any change would lose them.
_VOWEL_MARK = regex.compile(r"[\p{Hebrew}\p{Arabic}\p{Syriac}]\p{Mn}")


class _Tokens(NamedTuple):
    """A row for each token as it is written."""

    plain: NDArray[np.object_]
    """As a model with a pack is to see it."""
    kept: NDArray[np.object_]
    """As it stands, in today's letters."""
    plain_key: Longs
    small_key: Longs
    """Of the plain token in lower case."""
    has_old_letters: Bools
    is_alphabetic: Bools
    is_name: Bools
    has_vowel_mark: Bools
    has_unknown_letter: Bools


class _Words(NamedTuple):
    """A row for each modern form."""

    small_key: Longs
    is_word: Bools
    suffix_class: Longs
    was_changed: Bools
    """The pack has seen it get another form."""


class CautionCaches:
    """What caution has worked out for one model."""

    def __init__(self) -> None:
        self.tokens, self.words = Cache[_Tokens](_MOST_REMEMBERED), Cache[_Words](_MOST_REMEMBERED)
        self.changes = Cache[dict[str, Any]](_MOST_REMEMBERED)


class Speller(Protocol):
    """What caution asks of the adaptive model."""

    language: str
    alphabet: Alphabet
    settings: AdaptiveSettings
    caution_caches: CautionCaches

    @property
    def caution(self) -> "Caution | None":
        """Its own."""
        ...

    @property
    def channel(self) -> NoisyChannel:
        """The lexicon, the edit models and the pack's spellings."""
        ...

    def have_labels(self, tokens: Sequence[str], words: Sequence[str]) -> Bools:
        """Tell for each token whether a label gave its word."""
        ...


class Changes(NamedTuple):
    """The tokens at which a model proposes another spelling."""

    places: Longs
    ends: Longs
    """Each change covers the tokens up to here: more than one, if it merges them."""
    features: dict[str, Doubles]
    is_labelled: Bools
    is_respaced: Bools
    likelihoods: Doubles
    """For each sentence and age, ln p(its plainly old words | age)."""


class Caution(NamedTuple):
    """The network that accepts changes, and what the training text says of the age of others."""

    ranker: Ranker
    ages: Sequence[float]
    suggested: Mapping[str, tuple[str, float]]
    """The model's fixed forms that are a pack's, and so no labels."""

    def describe(self) -> dict[str, Any]:
        """Return all of it as JSON."""
        network = {name: array.tolist() for name, array in self.ranker.network._asdict().items()}
        fields = {"ages": list(self.ages), "suggested": dict(self.suggested)}
        return {"features": list(self.ranker.features), "network": network, **fields}

    @classmethod
    def of(cls, described: Mapping[str, Any]) -> "Caution":
        """Undo `describe`."""
        network = Network(*(np.array(described["network"][x], np.float32) for x in Network._fields))
        ranker = Ranker(tuple(described["features"]), network)
        return cls(ranker, described["ages"], described["suggested"])

    def read(
        self, model: Speller, table: TokenTable, read: Callable[[TokenTable], Predictions]
    ) -> Predictions:
        """Let `read` propose forms for the plain letters of `table`, and take rash ones back."""
        tokens, settings = _Seen.of(model, table), model.settings.caution
        proposed = read(tokens.plain).without_unused_forms()
        runners_up = _runners_up(model, tokens, proposed)
        changes = _changes(model, tokens, proposed.replaced(runners_up), self.ages)
        values = np.stack([changes.features[name] for name in self.ranker.features], axis=1)
        rows = np.arange(len(values) + 1)
        acceptance = rank(self.ranker.network, values.astype(np.float32), rows)
        is_misfit = changes.features["misfit"] > settings.most_misfit
        acceptance[is_misfit] = np.minimum(acceptance[is_misfit], settings.acceptance_of_a_misfit)
        modernity = _posteriors(changes.likelihoods, self.ages)[
            row_of_each(table.sentence_starts), 0
        ]
        # Dev sets have few merges and splits to learn from, and these have a model of their own.
        respaced = changes.places[changes.is_respaced]
        acceptance[changes.is_respaced] = (1 - modernity[respaced]) ** settings.respacing_power
        acceptance[tokens.types.has_vowel_mark[table.types[changes.places]]] = 0.0
        # Labels may teach changes that a pack would never make, and the ranker has learned them.
        trust = 1 / (1 + model.channel.labels.tokens / settings.labels_of_half_trust)
        is_runner_up = np.isin(changes.places, list(runners_up))
        least = np.interp(
            modernity[changes.places], (0, 1), (settings.least_acceptance, settings.least_if_modern)
        )
        is_refused = (acceptance < trust * least) & ~changes.is_labelled & ~is_runner_up
        promoted = is_runner_up & (acceptance >= settings.least_promotion / trust)
        pairs = zip(changes.places[promoted].tolist(), acceptance[promoted].tolist(), strict=True)
        proposed = proposed.replaced({at: _as_sure_as(runners_up[at], p) for at, p in pairs})

        doubt = np.full(len(table), np.nan)
        for more in range(int((changes.ends - changes.places).max(initial=0))):
            chosen = is_refused & (changes.places + more < changes.ends)
            doubt[changes.places[chosen] + more] = acceptance[chosen]
        return _taken_back(tokens, proposed, doubt, modernity > 0.5)

    def changes(
        self, model: Speller, table: TokenTable, read: Callable[[TokenTable], Predictions]
    ) -> tuple[Changes, Predictions]:
        """Return the changes that `read` would weigh, and the forms that they lead to."""
        tokens = _Seen.of(model, table)
        proposed = read(tokens.plain)
        proposed = proposed.replaced(_runners_up(model, tokens, proposed))
        return _changes(model, tokens, proposed, self.ages), proposed

    def after(
        self, model: Speller, table: TokenTable, read: Callable[[TokenTable], Predictions]
    ) -> "Caution":
        """Learn from a text how old the sentences to come will be: EM for a mixture's weights."""
        tokens = _Seen.of(model, table)
        likelihoods = _changes(model, tokens, read(tokens.plain), ANY_TEXT).likelihoods
        ages = np.array(ANY_TEXT)
        for _ in range(20):
            counts = _posteriors(likelihoods, ages).sum(axis=0)
            ages = counts + model.settings.caution.other_sentences * np.array(ANY_TEXT)
            ages /= ages.sum()
        return self._replace(
            ages=tuple(np.maximum(ages, model.settings.caution.least_age).round(4).tolist())
        )


class _Seen(NamedTuple):
    """A table, the same in plain letters, and what is known of the first one's types."""

    table: TokenTable
    plain: TokenTable
    types: _Tokens

    @classmethod
    def of(cls, model: Speller, table: TokenTable) -> "_Seen":
        types = model.caution_caches.tokens.of_texts(table, partial(_of_tokens, model))
        return cls(table, table.with_strings(types.plain.tolist()), types)


def _of_tokens(model: Speller, tokens: list[str]) -> _Tokens:
    language = model.language
    plain = [plain_letters(token, language) for token in tokens]
    kept = [modern_letters(token, language) for token in tokens]
    is_old, has_vowel_mark, is_unread = np.zeros((3, len(tokens)), np.bool_)
    odd = [n for n, token in enumerate(tokens) if kept[n] != token or "ſ" in token]
    is_known = _lexical(model, [lower(tokens[n], language) for n in odd])[2] > _LEAST
    for number, known in zip(odd, is_known.tolist(), strict=True):
        token, modern = tokens[number], kept[number]
        letters = _letters(token)
        is_plain = plain[number] == letters
        # The letters of `piñata` or of a name do not show their age.
        if not token.isascii() and ("ſ" in token or _letters(token, language) != letters):
            is_old[number] = "ſ" in token or not (token.istitle() or (known and is_plain))
        # `piñata` and `EMicro` are as they should be, but `THe` is not.
        if is_plain and known != (modern.lower() == token.lower()):
            kept[number] = token
    is_alphabetic = np.array(list(map(str.isalpha, tokens)), np.bool_)
    for number in np.flatnonzero(~is_alphabetic).tolist():
        has_vowel_mark[number] = bool(_VOWEL_MARK.search(tokens[number], concurrent=False))
        is_unread[number] = bool(unknown_letters(tokens[number]))
    is_name = np.array([token.istitle() and "ſ" not in token for token in tokens], np.bool_)
    texts = np.array(plain, object), np.array(kept, object)
    keys = text_keys(plain), text_keys([lower(token, language) for token in plain])
    return _Tokens(*texts, *keys, is_old, is_alphabetic, is_name, has_vowel_mark, is_unread)


def _words(model: Speller, proposed: Predictions) -> _Words:
    def work_out(new: list[str]) -> _Words:
        small = [lower(word, model.language) for word in new]
        keys, prior = keys_of(forms := _encoded(model, small)), model.channel.generator.prior
        was_changed = prior.historical.of(keys) > prior.pairs.of(joined(keys, keys))
        are_words = np.array(list(map(is_word, new)), np.bool_)
        return _Words(text_keys(small), are_words, _classes(model, forms), was_changed)

    return model.caution_caches.words.of_texts(proposed, work_out)


def _runners_up(model: Speller, tokens: _Seen, proposed: Predictions) -> dict[int, Prediction]:
    """Find the doubtful words that stay although the pack has seen them changed, such as `then`.

    Each gets its likeliest other form, so that its context has a second look too.
    """
    settings, runners_up = model.settings.caution, {}
    forms, is_doubtful = _words(model, proposed), proposed.confidences < settings.beyond_doubt
    stays = forms.small_key[proposed.forms] == tokens.types.small_key[tokens.table.types]
    for token in np.flatnonzero(is_doubtful & stays & forms.was_changed[proposed.forms]).tolist():
        word, confidence, others = proposed[token]
        if others and others[0].probability >= settings.least_runner_up:
            (second, probability), first = others[0], Alternative(word, confidence or 0.0)
            runners_up[token] = Prediction(second, probability, (first, *others[1:]))
    return runners_up


def _as_sure_as(prediction: Prediction, confidence: float) -> Prediction:
    """Set a prediction's confidence, and leave its alternatives no more than the rest."""
    others = prediction.alternatives
    share = (1 - confidence) / max(sum(other.probability for other in others), 1 - confidence, 1e-9)
    others = tuple(Alternative(word, share * probability) for word, probability in others)
    return Prediction(prediction.word, confidence, others)


def _changes(
    model: Speller, tokens: _Seen, proposed: Predictions, ages: Sequence[float]
) -> Changes:
    """Find and describe the changes. All but their context is worked out once a pair of types."""
    table, plain, types = tokens
    old_keys, new_keys = types.plain_key[table.types], proposed.keys[proposed.forms]
    heads = np.flatnonzero((old_keys == new_keys) | (new_keys != text_keys([""])))
    ends, forms = np.append(heads[1:], len(table))[: len(heads)], _words(model, proposed)
    differs = types.small_key[table.types] != forms.small_key[proposed.forms]
    is_changed = differs[heads] | (ends - heads > 1)
    places, ends = heads[is_changed], ends[is_changed]

    def olds(changes: Longs) -> list[str]:
        texts = gather(plain.strings, plain.types[places[changes]])
        for at in np.flatnonzero((ends - places)[changes] > 1).tolist():
            texts[at] = " ".join(plain.texts(places[changes[at]], ends[changes[at]]))
        return texts

    def of_pairs(new: Longs) -> dict[str, Any]:
        return _of_pairs(model, olds(new), gather(proposed.strings, proposed.forms[places[new]]))

    merges = np.flatnonzero(ends - places > 1)
    old_keys[places[merges]] = text_keys(olds(merges))
    keys = joined(old_keys[places], new_keys[places])
    features = taken(*model.caution_caches.changes.find(keys, of_pairs))
    is_labelled = features.pop("labelled") > 0
    is_respaced = features.pop("respaced") > 0
    before, after = _neighbours(forms, table, proposed, places, ends)
    for name in ("old", "new"):
        classes = features.pop(f"{name}_class")
        features[f"{name}_left"] = _association(model, before, classes)
        features[f"{name}_right"] = _association(model, classes, after)
    worse = sum(features[f"old_{x}"] - features[f"new_{x}"] for x in ("left", "right"))
    features["misfit"] = features["old_known"] * np.maximum(worse, 0) ** 2 / 4

    confidence = np.clip(proposed.confidences[places], 1e-3, 1 - 1e-4)
    sentence = row_of_each(table.sentence_starts)
    is_name = (features["capital"] > 0) & (places != table.sentence_starts[sentence[places]])
    is_odd = (features["old_known"] == 0) & (features["new_known"] > 0) & ~is_name
    is_usual = features["usual"] > features["usually_kept"] + 1
    has_old_letters = types.has_old_letters[table.types]
    is_old = has_old_letters.copy()
    is_old[
        places[(is_odd | is_usual | is_labelled) & (confidence > model.settings.caution.sure)]
    ] = True

    count = len(table.sentence_starts) - 1
    old = np.bincount(sentence, is_old, count)[:, None]
    words = np.bincount(sentence, types.is_alphabetic[table.types] | is_old, count)[:, None]
    likelihoods = old * np.log(AGES) + (words - old) * np.log1p(-AGES)
    # A word is no evidence for its own change.
    own = np.where(is_old[places, None], np.log(AGES), np.log1p(-AGES))
    features |= {
        "age": _posteriors(likelihoods[sentence[places]] - own, ages) @ np.log(AGES),
        "odds": np.log(confidence / (1 - confidence)),
        "name": is_name.astype(np.float64),
        "old_letters": has_old_letters[places].astype(np.float64),
    }
    return Changes(places, ends, features, is_labelled, is_respaced, likelihoods)


def _neighbours(
    forms: _Words, table: TokenTable, proposed: Predictions, places: Longs, ends: Longs
) -> tuple[Longs, Longs]:
    """Return the suffix class of the word before each change, and of the word after it."""
    words = np.concatenate([[-1], np.flatnonzero(forms.is_word[proposed.forms]), [len(table)]])
    sentence = np.append(row_of_each(table.sentence_starts), -1)
    tokens = words[np.stack([np.searchsorted(words, places) - 1, np.searchsorted(words, ends)])]
    is_inside = sentence[tokens] == sentence[places]
    classes = np.full(tokens.shape, EDGE)
    classes[is_inside] = forms.suffix_class[proposed.forms[tokens[is_inside]]]
    return classes[0], classes[1]


def _classes(model: Speller, forms: Strings) -> Longs:
    lexicon = model.channel.generator.lexicon
    numbers = find_words(lexicon.trie, forms)
    return suffix_classes(forms, numbers, lexicon.probability, model.settings.lexicon)


def _association(model: Speller, left: Longs, right: Longs) -> Doubles:
    """Return the smoothed pointwise mutual information of each pair of classes."""
    pairs, singles, total = model.channel.suffix_lm
    expected = singles.of(left) * singles.of(right) / max(total, 1.0)
    smoothing = model.settings.lexicon.suffix_smoothing
    return np.log((pairs.of(joined(left, right)) + smoothing) / (expected + smoothing))


def _encoded(model: Speller, words: Sequence[str]) -> Strings:
    return pack([model.alphabet.encode_nearest(word) or _NO_WORD for word in words])


def _letters(token: str, language: str | None = None) -> str:
    token = token.replace("ʼ", "'")
    return unicodedata.normalize(
        "NFC", token if language is None else modern_letters(token, language)
    )


def _posteriors(likelihoods: Doubles, ages: Sequence[float] | Doubles) -> Doubles:
    joint = np.exp(likelihoods - likelihoods.max(axis=1, keepdims=True)) * np.asarray(ages)
    return np.asarray(joint / joint.sum(axis=1, keepdims=True))


def _of_pairs(model: Speller, written: list[str], proposed: list[str]) -> dict[str, Any]:
    generator, suggested = model.channel.generator, model.caution.suggested if model.caution else {}
    olds, news = ([lower(word, model.language) for word in side] for side in (written, proposed))
    old, new = _encoded(model, olds), _encoded(model, news)
    old_key, new_key, prior = keys_of(old), keys_of(new), generator.prior
    edits = generator.edit_models.channel.model
    slack, strength = model.settings.search.slack, model.settings.pack.edit_strength
    (changed, distance), (kept, _) = align(edits, new, old, slack), align(edits, old, old, slack)
    by_edits, as_it_is = changed.astype(np.float32), kept.astype(np.float32)
    channel = prior.channel(old_key, new_key, by_edits, strength)
    unchanged = prior.channel(old_key, old_key, as_it_is, strength)
    old_known, old_listed, old_frequency = _lexical(model, olds)
    new_known, new_listed, new_frequency = _lexical(model, news)

    def flags(test: Callable[[str, str], object]) -> Doubles:
        return np.array([bool(test(*pair)) for pair in zip(olds, news, strict=True)], np.float64)

    return {
        "old_class": _classes(model, old),
        "new_class": _classes(model, new),
        "old_known": old_known,
        "new_known": new_known,
        "old_listed": old_listed,
        "new_listed": new_listed,
        "growth": np.arcsinh(np.diff(new.starts) - np.diff(old.starts)),
        "has_usual": np.full(
            len(olds), min(len(prior.keys) / model.settings.caution.many_usual_forms, 1.0)
        ),
        "same_end": flags(lambda old, new: skeleton(old)[-1:] == skeleton(new)[-1:]),
        "old_frequency": old_frequency,
        "gain": new_frequency - old_frequency,
        "channel": np.arcsinh(channel / 4),
        "channel_gain": np.arcsinh((channel - unchanged) / 4),
        "distance": np.log1p(distance.astype(np.float64)),
        "length": np.log1p(np.diff(old.starts)),
        "usual": np.log1p(prior.pairs.of(joined(old_key, new_key))),
        "usually_kept": np.log1p(prior.pairs.of(joined(old_key, old_key))),
        "marks_only": flags(lambda old, new: strip_marks(old) == strip_marks(new)),
        "respaced": flags(lambda old, new: new.count(" ") != old.count(" ")),
        "capital": np.array([old[:1].isupper() for old in written], np.float64),
        "capitals": np.array([old[1:] != old[1:].lower() for old in written], np.float64),
        "suggested": (is_suggested := flags(lambda old, new: old in suggested)),
        "labelled": (1 - is_suggested) * model.have_labels(olds, news),
    }


def _lexical(model: Speller, texts: Sequence[str]) -> Doubles:
    """Tell if all words of each text are today's, and are listed, and return ln p of the rarest."""
    lexicon, parts = model.channel.generator.lexicon, [text.split() or [""] for text in texts]
    words = pack([model.alphabet.encode(word) or b"" for words in parts for word in words])
    numbers = find_words(lexicon.trie, words)
    sources = lexicon.sources[numbers].T * (numbers >= 0)
    is_listed = sources[IN_LISTS] > 0
    frequency = np.log(np.maximum(lexicon.probability[numbers] * (numbers >= 0), _RAREST))
    columns = np.stack(
        [is_listed | (sources[IN_TEXT] >= model.settings.caution.least_count), is_listed, frequency]
    )
    firsts = np.cumsum([0, *map(len, parts)])[:-1]
    return np.minimum.reduceat(columns, firsts, axis=1).astype(np.float64)


def _taken_back(
    tokens: _Seen, proposed: Predictions, doubt: Doubles, is_modern: Bools
) -> Predictions:
    """Write tokens whose change is refused, or that have none, as they stand in today's letters.

    `doubt` is the probability of the change where it is refused, and else NaN. In a modern
    sentence, words keep their case too.
    """
    (table, plain, types), is_refused = tokens, ~np.isnan(doubt)
    is_kept = is_refused | (types.plain_key[table.types] == proposed.keys[proposed.forms])
    news, olds, pair = proposed.pairs(plain, unsettled := is_modern & ~is_kept)
    is_kept[unsettled] = np.equal(*(text_keys([x.lower() for x in xs]) for xs in (news, olds)))[
        pair
    ]
    forms = np.where(is_kept, len(proposed.strings) + table.types, proposed.forms)
    # So is a name such as `Yıldız` in a modern sentence.
    forms[is_kept & is_modern & types.is_name[table.types]] += len(table.strings)
    confidences = np.where(is_refused, 1 - doubt, proposed.confidences)
    confidences[is_kept & types.has_unknown_letter[table.types]] = 0.0

    def alternatives(token: int) -> tuple[Alternative, ...]:
        if not is_refused[token]:
            return proposed.alternatives(token)
        word, same = proposed.word(token), plain.text(token).lower()
        if not word or (token + 1 < len(table) and not proposed.word(token + 1)):
            return ()  # An alternative stands for the same tokens as its word.
        first = Alternative(word, float(proposed.confidences[token]))
        others = (first, *(x for x in proposed.alternatives(token) if x.word.lower() != same))
        return _as_sure_as(Prediction(same, None, others), 1 - float(doubt[token])).alternatives

    strings = [*proposed.strings, *types.kept.tolist(), *table.strings]
    return Predictions(strings, forms, confidences, alternatives).without_unused_forms()
