"""Give each modern form its case.

The odds for a capital are the word's own, times its neighbours' effects, times what the case of its
source says. A word that is not known never loses a capital.

Every value is the natural logarithm of odds for a capital, or of a factor on such odds.

A capital stays wherever its place may explain it: after any mark, on a very common word, and in
words or headings that are set in capitals on purpose. None is added for the start of a sentence.
Word lists and files in lower case tell nothing of case, so with only those the source's case stays.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from respell.arrays import Bools, Doubles, Longs, row_of_each
from respell.documents.pairs import Pair
from respell.kernels import leaf_kernel
from respell.models.adaptive.cache import Cache
from respell.models.adaptive.lexicon import Lexicon, frequencies
from respell.models.adaptive.settings import DEFAULTS, CaseSettings
from respell.models.adaptive.text import Alphabet
from respell.models.base import Alternative
from respell.models.predictions import Predictions
from respell.modern.cased_text import CAPITAL, CasedText
from respell.search.count_table import CountTable, count_keys, count_of, grouped, joined
from respell.search.strings import Strings, cut_out, key_of, keys_of, pack, select, span
from respell.text.casing import capitalized, lower, restore_case
from respell.text.table import TokenTable, gather, text_keys
from respell.text.tokens import is_spelled

NEIGHBOUR_CLASSES = NO_NEIGHBOUR, _SMALL_WORD, _CAPITALIZED_WORD = 0, 1, 2
"""The keys of classes of neighbours. A common word is a class of its own."""

_LONGEST_ENDING = 8
"""Part of the format of `Capitals`, which is saved without settings."""
_CERTAIN = 100.0
_MOST_REMEMBERED = 40_000


class Capitals(NamedTuple):
    """What cased text says of capitals, by key. What it does not know is 0."""

    words: CountTable
    endings: CountTable
    """For the words that it lacks: compounds and derivations have the case of their ends."""
    following: CountTable
    """What a word does to the odds of the next one."""
    preceding: CountTable

    @classmethod
    def empty(cls) -> "Capitals":
        """Return the knowledge of no text at all."""
        return cls._make([count_keys(np.zeros(0, np.int64))] * len(cls._fields))

    @property
    def knows_words(self) -> bool:
        """Whether any text told anything."""
        return len(self.words.keys) > 1

    def of(self, words: Strings) -> Doubles:
        """Return each word's odds, or else those of its longest known ending."""
        odds = self.words.of(keys_of(words))
        _fill_by_endings(self.endings, words, odds)
        return odds

    def effects(self, keys: Longs, odds: Doubles) -> tuple[Doubles, Doubles]:
        """Return what each of these words does to the word after it, and to the word before."""
        classes = _classes(odds)
        return (
            _first_known(self.following.of(keys), self.following.of(classes)),
            _first_known(self.preceding.of(keys), self.preceding.of(classes)),
        )


@leaf_kernel
def _fill_by_endings(endings: CountTable, words: Strings, odds: Doubles) -> None:
    for row in range(len(odds)):
        word = words.symbols[span(words, row)]
        length = min(len(word) - 1, _LONGEST_ENDING)
        while odds[row] == 0 and length > 0:
            odds[row], length = count_of(endings, key_of(word[len(word) - length :])), length - 1


class CaseCounts(NamedTuple):
    """How often words were small and capitalized. A word may be listed several times."""

    words: list[str]
    small: Doubles
    capital: Doubles


def learn_capitals(
    text: CasedText, others: CaseCounts, alphabet: Alphabet, settings: CaseSettings = DEFAULTS.case
) -> Capitals:
    """Count a modern text, and add the counts from `others` to those of its words."""
    small, capital = map(np.append, text.count_cases(), (others.small, others.capital))
    told = np.flatnonzero(small + capital)
    every_word = [*text.collection.words, *others.words]
    if not len(told):
        return Capitals.empty()
    encoded, kept = alphabet.encode_all(gather(every_word, told))
    told = told[kept]
    keys, firsts, index = grouped(keys_of(encoded))
    capitals, totals = (np.bincount(index, n[told]) for n in (capital, small + capital))
    endings, by_ending = _learn_endings(select(encoded, firsts), capitals / totals, settings)
    # Besides its own tokens, a word has one that follows its ending, and one that tells nothing.
    odds = _logit((capitals + by_ending + 0.5) / (totals + 2))

    odds_by_id, key_by_id = np.zeros(len(every_word)), np.zeros(len(every_word), np.int64)
    odds_by_id[told], key_by_id[told] = odds[index], keys[index]
    is_common = small + capital >= settings.common_neighbour
    effects = _learn_effects(text, odds_by_id, key_by_id, is_common, settings)
    return Capitals(_table(keys, odds), endings, *effects)


def with_more_counts(
    capitals: Capitals, more: CaseCounts, alphabet: Alphabet, settings: CaseSettings = DEFAULTS.case
) -> Capitals:
    """Move the odds of some words by further counts."""
    if not more.words:
        return capitals
    encoded, kept = alphabet.encode_all(more.words)
    keys, firsts, index = np.unique(keys_of(encoded), return_index=True, return_inverse=True)
    small, capital = (np.bincount(index, n[kept], len(keys)) for n in (more.small, more.capital))
    before = settings.odds_strength / (1 + np.exp(-capitals.of(select(encoded, firsts))))
    odds = _logit((capital + before) / (small + capital + settings.odds_strength))
    old = capitals.words
    is_kept = (old.counts != 0) & ~np.isin(old.keys, keys)
    words = _table(np.append(old.keys[is_kept], keys), np.append(old.counts[is_kept], odds))
    return capitals._replace(words=words)


def _learn_endings(
    words: Strings, shares: Doubles, settings: CaseSettings
) -> tuple[CountTable, Doubles]:
    """Return the endings' odds, and each word's probability of a capital by its ending."""
    by_ending = np.full(len(shares), 0.5)
    all_keys, all_odds = [], []
    for rows, keys in _endings(words):
        keys, firsts, index = grouped(keys)
        sizes, shorter = np.bincount(index), by_ending[rows[firsts]]
        capitals = np.bincount(index, shares[rows]) + settings.ending_strength * shorter
        is_known = sizes >= settings.least_words
        smoothed = np.where(is_known, capitals / (sizes + settings.ending_strength), shorter)
        by_ending[rows] = smoothed[index]
        all_keys.append(keys[is_known])
        all_odds.append(_logit(np.clip(smoothed[is_known], 1e-3, 1 - 1e-3)))
    return _table(np.concatenate(all_keys), np.concatenate(all_odds)), by_ending


def _learn_effects(
    text: CasedText, odds: Doubles, keys: Longs, is_common: Bools, settings: CaseSettings
) -> list[CountTable]:
    """Compare the capitals beside each neighbour with those that the words' own odds foretell."""
    tokens = text.collection.tokens
    # The tokens that are no words have negative numbers, and their case is untold.
    is_undecided = np.append((odds != 0) & (np.abs(odds) < settings.undecided), [False, False])
    places = np.flatnonzero(is_undecided[tokens] & (text.cases != 0))
    seen, expected = text.cases[places] == CAPITAL, 1 / (1 + np.exp(-odds[tokens[places]]))
    key_or_class = np.where(is_common & (odds != 0), keys, _classes(odds))
    effects = []
    for neighbours in (tokens[places - 1], tokens[places + 1]):
        classes = np.where(neighbours < 0, NO_NEIGHBOUR, key_or_class[np.maximum(neighbours, 0)])
        distinct, _, index = grouped(classes)
        sizes = np.bincount(index) + 2 * settings.neighbour_strength
        found, foretold = (
            _logit((np.bincount(index, capitals) + settings.neighbour_strength) / sizes)
            for capitals in (seen, expected)
        )
        effects.append(_table(distinct, found - foretold))
    return effects


def _endings(words: Strings) -> Iterator[tuple[Longs, Longs]]:
    """For each length from 1 up, yield the longer words and the keys of their endings."""
    lengths = np.diff(words.starts)
    for length in range(1, _LONGEST_ENDING + 1):
        rows = np.flatnonzero(lengths > length)
        yield rows, keys_of(cut_out(words, rows, lengths[rows] - length, lengths[rows]))


def _classes(odds: Doubles) -> Longs:
    return np.where(odds > 0, _CAPITALIZED_WORD, _SMALL_WORD)


def _table(keys: Longs, odds: Doubles) -> CountTable:
    return count_keys(keys[odds != 0], odds[odds != 0])


def _first_known(first: Doubles, second: Doubles) -> Doubles:
    return np.where(first != 0, first, second)


def _logit(probability: Doubles) -> Doubles:
    return np.asarray(np.log(probability) - np.log1p(-probability))


class CaseHabits(NamedTuple):
    """Each number is ln of a factor on a word's odds for a capital."""

    if_capital: float
    """If the source has one inside a sentence."""
    if_small: float
    names: dict[str, float]
    """Besides that, for the historical words that are never written small."""
    entries: dict[str, str]
    """The modern forms of the dictionary's words, where it changes their case."""

    def withholds_capital(self, word: str) -> bool:
        """Tell whether the dictionary has capitals, but none in this word's entry."""
        return self.names.get(word) != _CERTAIN and _CERTAIN in self.names.values()


def are_inside(tokens: TokenTable, settings: CaseSettings, shapes: Bools | None = None) -> Bools:
    """Tell for each token whether its place in its sentence gives no reason for a capital.

    Any mark may be one: old texts start sentences after virgules, and verses after commas.
    """
    shapes = _shapes(tokens.strings, settings) if shapes is None else shapes
    is_long, is_small, is_word = (column[tokens.types] for column in shapes.T)
    sentence = row_of_each(tokens.sentence_starts)
    is_title = np.bincount(sentence, is_long) >= settings.least_title_words
    is_title &= np.bincount(sentence, is_long & is_small) == 0
    return np.asarray(np.roll(is_word, 1) & ~tokens.opens_sentence() & ~is_title[sentence])


def _shapes(tokens: Sequence[str], settings: CaseSettings) -> Bools:
    """Tell for each token whether it is longer than a particle, is small, and is a word."""
    shapes = [
        [len(token) > settings.longest_particle and token[0].isalpha() for token in tokens],
        [token[:1].islower() for token in tokens],
        list(map(is_spelled, tokens)),
    ]
    return np.array(shapes, np.bool_).T


def weigh_sources(
    settled: Iterable[tuple[bool, bool]], settings: CaseSettings = DEFAULTS.case
) -> tuple[float, float]:
    """Return `if_capital` and `if_small`, given whether modern words and sources have capitals."""
    counts = Counter(settled)

    def share_wrong(modern: bool) -> float:
        wrong, right = counts[modern, not modern], counts[modern, modern]
        tokens = settings.doubt_tokens
        return (wrong + settings.doubt * tokens) / (wrong + right + tokens)

    needless, missing = share_wrong(False), share_wrong(True)
    return max(log((1 - missing) / needless), 0.0), min(log(missing / (1 - needless)), 0.0)


def find_names(
    tokens: TokenTable, dictionary: Iterable[Pair], language: str, settings: CaseSettings
) -> dict[str, float]:
    """Find the words that have a capital again and again, or by the dictionary."""
    is_capital = tokens.where(lambda token: token[:1].isupper())
    inside = tokens.select(are_inside(tokens, settings) & is_capital)
    capitals = Counter(inside.respelled(lambda token: lower(token, language)).texts())
    small = set(tokens.strings)
    names = {w: settings.name_weight * n for w, n in capitals.items() if n > 1 and w not in small}
    return names | {lower(old, language): _CERTAIN for old, new in dictionary if new[:1].isupper()}


def cased_entries(dictionary: Sequence[Pair], language: str) -> dict[str, str]:
    """Return the entries that change their words' case. With no capital at all, none means to."""
    if all(modern == lower(modern, language) for _, modern in dictionary):
        return {}
    return {
        lower(old, language): new
        for old, new in dictionary
        if new != old and new != restore_case(lower(new, language), old, language)
    }


class Word(NamedTuple):
    """What the modern language says of a word's case. The odds are as in `Capitals`."""

    odds: float
    is_attested: bool
    is_function_word: bool


class _Forms(NamedTuple):
    """A row for each modern form. The numbers are as in `Capitals`."""

    odds: Doubles
    following: Doubles
    preceding: Doubles
    is_empty: Bools
    is_odd: Bools
    """It may need more than a capital."""


class _Sources(NamedTuple):
    """A row for each token, or run of merged tokens."""

    shapes: Bools
    is_empty: Bools
    is_plain: Bools
    """It has no capital, and no entry."""
    as_name: Doubles


class CaseCaches:
    """What one `Truecaser` has worked out."""

    def __init__(self) -> None:
        self.forms, self.sources = (
            Cache[_Forms](_MOST_REMEMBERED),
            Cache[_Sources](_MOST_REMEMBERED),
        )
        self.words: dict[str, Word | None] = {}
        self.cased = Cache[NDArray[np.object_]](_MOST_REMEMBERED)


class Truecaser(NamedTuple):
    """Sets lower-case predictions in their final case."""

    language: str
    alphabet: Alphabet
    lexicon: Lexicon
    capitals: Capitals
    habits: CaseHabits
    has_entry: Callable[[str], bool]
    settings: CaseSettings
    caches: CaseCaches

    def look_up(self, forms: Iterable[str]) -> dict[str, Word]:
        """Describe each word of the forms that the alphabet can spell."""
        words = list(set(" ".join(forms).split())) if self.capitals.knows_words else []
        spelled = {word: symbols for word in words if (symbols := self.alphabet.encode(word))}
        if not spelled:
            return {}
        strings = pack(list(spelled.values()))
        keys, odds = keys_of(strings), self.capitals.of(strings)
        columns = (
            odds,
            self.capitals.words.of(keys) != 0,
            frequencies(self.lexicon, strings) > self.settings.function_word,
        )
        described = map(Word._make, zip(*(column.tolist() for column in columns), strict=True))
        return dict(zip(spelled, described, strict=True))

    def _recall(self, forms: Iterable[str]) -> dict[str, Word]:
        """Do what `look_up` does, for a few forms at a time."""
        met = self.caches.words
        words = {word: met.get(word, False) for word in " ".join(forms).split()}
        if new := [word for word, found in words.items() if found is False]:
            if len(met) > _MOST_REMEMBERED:
                met.clear()
            met |= (found := dict.fromkeys(new) | self.look_up(new))
            words |= found
        return {word: found for word, found in words.items() if isinstance(found, Word)}

    def truecase(self, tokens: TokenTable, predictions: Predictions) -> Predictions:
        """Return the predictions for the tokens, with all their forms in case."""
        predictions, opens = predictions.without_unused_forms(), tokens.opens_sentence()
        forms = self.caches.forms.of_texts(predictions, self._describe_forms)
        sources = self.caches.sources.of_texts(tokens, self._describe_sources)
        # The other tokens are merged into the head before them.
        is_head = ~forms.is_empty[predictions.forms] | sources.is_empty[tokens.types] | opens
        heads = np.flatnonzero(is_head)
        form, inside = (
            predictions.forms[heads],
            are_inside(tokens, self.settings, sources.shapes)[heads],
        )
        merged, source = _spans(tokens, heads)
        texts, context = [*tokens.strings, *merged], self._context(forms, form, opens[heads])
        more = self._describe_sources(merged)
        is_plain = np.append(sources.is_plain, more.is_plain)[source]
        kinds = self._kinds(
            forms.odds[form] + context, np.append(sources.as_name, more.as_name)[source]
        )
        changed = np.flatnonzero(~is_plain | forms.is_odd[form] | (kinds > 1))

        def place(head: int) -> tuple[str, bool, float]:
            return texts[source[head]], bool(inside[head]), float(context[head])

        def in_case(new: Longs) -> NDArray[np.object_]:
            at = changed[new]
            words = gather(predictions.strings, form[at])
            places = gather(texts, source[at]), inside[at].tolist(), context[at].tolist()
            in_its_place = partial(self._form, known=self.look_up(words), is_best=True)
            return np.array(list(map(in_its_place, words, *places)), object)

        # Tokens that agree in all that decides their case are set together.
        keys = np.append(tokens.keys, text_keys(merged))[source[changed]]
        keys = joined(predictions.keys[form[changed]], keys) + (2 * kinds + inside)[changed]
        cased, entries = self.caches.cased.find(keys, in_case)
        entries, index = np.unique(entries, return_inverse=True)
        numbers = predictions.forms.copy()
        numbers[heads[changed]] = len(predictions.strings) + index
        head_of = np.cumsum(is_head) - 1

        def alternatives(token: int) -> tuple[Alternative, ...]:
            others = predictions.alternatives(token)
            if not others or not is_head[token]:
                return others
            here, words = place(head_of[token]), self._recall([word for word, _ in others])
            return tuple(Alternative(self._form(word, *here, words), p) for word, p in others)

        strings = [*predictions.strings, *cased[entries].tolist()]
        return Predictions(strings, numbers, predictions.confidences, alternatives)

    def _describe_forms(self, forms: list[str]) -> _Forms:
        numbers = np.tile([0.0, *self._edge()], (len(forms), 1))
        words = np.flatnonzero([form.split() == [form] for form in forms])
        if self.capitals.knows_words and len(words):
            strings, kept = self.alphabet.encode_all(gather(forms, words))
            odds = self.capitals.of(strings)
            numbers[words[kept]] = np.c_[odds, *self.capitals.effects(keys_of(strings), odds)]
        is_empty = np.array([not form for form in forms], np.bool_)
        is_odd = np.array([" " in form or "σ" in form for form in forms], np.bool_)
        return _Forms._make([*numbers.T, is_empty, is_odd])

    def _describe_sources(self, sources: list[str]) -> _Sources:
        habits, as_name = self.habits, np.zeros(len(sources))
        is_plain = np.array([s == s.lower() and s not in habits.entries for s in sources], np.bool_)
        for number in np.flatnonzero(~is_plain).tolist():
            as_name[number] = habits.names.get(lower(sources[number], self.language), 0.0)
        is_empty = np.array([not source for source in sources], np.bool_)
        return _Sources(_shapes(sources, self.settings), is_empty, is_plain, as_name)

    def _edge(self) -> list[float]:
        """Return what the lack of a neighbour does to the word after it, and to the word before."""
        tables = self.capitals.following, self.capitals.preceding
        return [float(table.of(np.array([NO_NEIGHBOUR]))[0]) for table in tables]

    def _context(self, forms: _Forms, form: Longs, opens: Bools) -> Doubles:
        """Return what its neighbours add to the odds of each token's form."""
        following, preceding = self._edge()
        before = np.where(opens, following, np.roll(forms.following[form], 1))
        after = np.roll(np.where(opens, preceding, forms.preceding[form]), -1)
        return np.asarray(self.settings.neighbour_weight * (before + after))

    def _kinds(self, odds: Doubles, as_name: Doubles) -> Longs:
        """Note which margins the odds of each token pass."""
        habits, settings = self.habits, self.settings
        return np.asarray(
            4 * (odds + habits.if_small > settings.margin)
            + 2 * (odds + habits.if_small > settings.margin_by_ending)
            + (odds + (habits.if_capital + as_name) < -settings.margin)
        )

    def _form(
        self,
        form: str,
        source: str,
        inside: bool,
        context: float,
        known: dict[str, Word],
        *,
        is_best: bool = False,
    ) -> str:
        written, like_source = _like_source(form, source, self.language)
        if is_best and (entry := self.habits.entries.get(written)):
            if source.isupper() and len(source) > 1:
                return like_source
            is_initial = source[0].isupper() and not inside
            return capitalized(entry, self.language) if is_initial else entry
        if form in known:
            # Such a word is not written both ways, so an entry without its capital means that.
            is_always_capital = known[form].odds > self.settings.undecided
            if is_best and is_always_capital and self._is_listed_small(written):
                return like_source
            return self._word(like_source, known[form], written, inside, context)
        if " " not in form:
            return like_source
        parts = zip(form.split(" "), like_source.split(" "), strict=True)
        return " ".join(
            self._word(cased, known[word], written, inside or n > 0, 0.0)
            if word in known
            else cased
            for n, (word, cased) in enumerate(parts)
        )

    def _is_listed_small(self, written: str) -> bool:
        return self.has_entry(written) and self.habits.withholds_capital(written)

    def _word(self, cased: str, word: Word, written: str, inside: bool, context: float) -> str:
        if cased.islower():
            is_sure = word.is_attested and len(cased) > 1
            margin = self.settings.margin if is_sure else self.settings.margin_by_ending
            needs_capital = word.odds and word.odds + context + self.habits.if_small > margin
            return capitalized(cased, self.language) if needs_capital else cased
        # Printers doubled a first capital for ornament. An abbreviation (`MPs`) is not attested.
        if word.is_attested and cased[:2].isupper() and cased[2:].islower():
            cased = capitalized(lower(cased, self.language), self.language)
        if inside and word.is_attested and not word.is_function_word and cased[1:].islower():
            source = self.habits.if_capital + self.habits.names.get(written, 0.0)
            if word.odds + context + source < -self.settings.margin:
                return lower(cased, self.language)
        return cased


def _spans(tokens: TokenTable, heads: Longs) -> tuple[list[str], Longs]:
    """Return the texts of the merges, and each head's number among the types and those texts."""
    ends, numbers = np.append(heads[1:], len(tokens)), tokens.types[heads]
    merges = np.flatnonzero(ends - heads > 1)
    numbers[merges] = len(tokens.strings) + np.arange(len(merges))
    return [" ".join(tokens.texts(heads[merge], ends[merge])) for merge in merges], numbers


@lru_cache(maxsize=1 << 12)
def _like_source(form: str, source: str, language: str) -> tuple[str, str]:
    """Return the source in lower case, and the form in the case of the source."""
    written = lower(source, language)
    if form in (written, source):
        return written, source
    if " " in source and " " not in form and not source.isupper():
        first, rest = source.split(" ", 1)
        source = f"{first} {lower(rest, language)}"
    return written, restore_case(form, source, language)
