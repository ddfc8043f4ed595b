"""Give each modern form its case.

The odds for a capital are the word's own, times its neighbours' effects, times what the case of its
source says. A word that is not known never loses a capital.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import chain
from math import inf
from typing import NamedTuple

import numpy as np

from respell.models.adaptive.alphabet import Alphabet
from respell.models.adaptive.capitals import NO_NEIGHBOUR, Capitals
from respell.models.adaptive.case_habits import CaseHabits, are_inside
from respell.models.adaptive.lexicon import Lexicon
from respell.models.adaptive.lookup import frequencies
from respell.models.adaptive.strings import keys_of, pack
from respell.models.base import Alternative, Prediction
from respell.text.casing import capitalized, lower, restore_case

_NEIGHBOUR_WEIGHT = 0.8
# The source's case stays unless the odds against it pass this, or this if only an ending speaks.
_MARGIN, _MARGIN_BY_ENDING = 0.5, 1.5
# A word this common gets no capital for emphasis: it starts a verse, or an unmarked sentence.
_FUNCTION_WORD = 5e-4
# Past these odds a word is not written both ways, so an entry without its capital means that.
_ALWAYS_CAPITAL = 3.0


class Word(NamedTuple):
    """What the modern language says of a word's case. The numbers are as in `Capitals`."""

    odds: float
    is_attested: bool
    is_function_word: bool
    following: float
    preceding: float


class Recaser(NamedTuple):
    """Sets lower-case predictions in their final case."""

    language: str
    alphabet: Alphabet
    lexicon: Lexicon
    capitals: Capitals
    habits: CaseHabits
    has_entry: Callable[[str], bool]

    def look_up(self, forms: Iterable[str]) -> dict[str, Word]:
        """Describe each word of the forms that the alphabet can spell."""
        words = set(" ".join(set(forms)).split())
        encoded = {word: symbols for word in words if (symbols := self.alphabet.encode(word))}
        strings = pack(list(encoded.values()))
        keys, odds = keys_of(strings), self.capitals.of(strings)
        columns = (
            odds,
            self.capitals.words.of(keys) != 0,
            frequencies(self.lexicon, strings) > _FUNCTION_WORD,
            *self.capitals.effects(keys, odds),
        )
        return dict(zip(encoded, map(Word, *(c.tolist() for c in columns)), strict=True))

    def recase(
        self, sentences: Sequence[Sequence[str]], predictions: Sequence[Sequence[Prediction]]
    ) -> list[list[Prediction]]:
        """Return the predictions for the sentences' tokens, with all their forms in case."""
        flat = list(chain.from_iterable(predictions))
        forms = {word for word, _, _ in flat} | {w for _, _, others in flat for w, _ in others}
        known = self.look_up(forms if self.capitals.knows_words else ())
        # Up to which context a form of a small source is sure to stay as it is.
        limits = dict.fromkeys(forms, inf)
        limits |= {w: _MARGIN - self.habits.if_small - word.odds for w, word in known.items()}
        limits |= {form: -inf for form in forms if " " in form or "σ" in form}
        none = np.array([NO_NEIGHBOUR])
        effects = (float(t.of(none)[0]) for t in (self.capitals.following, self.capitals.preceding))
        edge = Word(0.0, False, False, *effects)
        pairs = zip(sentences, predictions, strict=True)
        return [self._sentence(*pair, known, limits, edge) for pair in pairs]

    def _sentence(
        self,
        tokens: Sequence[str],
        predictions: Sequence[Prediction],
        known: dict[str, Word],
        limits: dict[str, float],
        edge: Word,
    ) -> list[Prediction]:
        result, entries = list(predictions), self.habits.entries
        inside: list[bool] = []
        heads = [i for i, (word, _, _) in enumerate(result) if word or not tokens[i] or not i]
        around = [edge, *[known.get(result[i].word, edge) for i in heads], edge]
        ends = [*heads[1:], len(tokens)]
        for start, end, before, after in zip(heads, ends, around, around[2:], strict=False):
            source = " ".join(tokens[start:end])
            context = _NEIGHBOUR_WEIGHT * (before.following + after.preceding)
            word, confidence, others = result[start]
            is_plain = source == source.lower() and source not in entries
            if (
                is_plain
                and context <= limits[word]
                and all(context <= limits[w] for w, _ in others)
            ):
                continue
            inside = inside or are_inside(tokens)
            place = source, inside[start], context, known
            others = tuple([Alternative(self._form(w, *place), p) for w, p in others])
            result[start] = Prediction(self._form(word, *place, is_best=True), confidence, others)
        return result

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
            if is_best and known[form].odds > _ALWAYS_CAPITAL and self._is_listed_small(written):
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
            margin = _MARGIN if word.is_attested and len(cased) > 1 else _MARGIN_BY_ENDING
            needs_capital = word.odds and word.odds + context + self.habits.if_small > margin
            return capitalized(cased, self.language) if needs_capital else cased
        # Printers doubled a first capital for ornament. An abbreviation (`MPs`) is not attested.
        if word.is_attested and cased[:2].isupper() and cased[2:].islower():
            cased = capitalized(lower(cased, self.language), self.language)
        if inside and word.is_attested and not word.is_function_word and cased[1:].islower():
            source = self.habits.if_capital + self.habits.names.get(written, 0.0)
            if word.odds + context + source < -_MARGIN:
                return lower(cased, self.language)
        return cased


@lru_cache(maxsize=1 << 17)
def _like_source(form: str, source: str, language: str) -> tuple[str, str]:
    """Return the source in lower case, and the form in the case of the source."""
    written = lower(source, language)
    if form in (written, source):
        return written, source
    if " " in source and " " not in form and not source.isupper():
        first, rest = source.split(" ", 1)
        source = f"{first} {lower(rest, language)}"
    return written, restore_case(form, source, language)
