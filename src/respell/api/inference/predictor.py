"""The way of a token table through the rules, the guards and the model, and who wins."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import chain, islice
from typing import Protocol, runtime_checkable

import numpy as np

from respell.api.inference.broken_words import BrokenWords
from respell.api.inference.case import case_override, case_predictions, case_verse
from respell.api.inference.marked_words import MarkedWords
from respell.api.inference.rules import Match, Rules, share_out
from respell.api.inference.unknown_letters import count_letters
from respell.api.threads import map_ahead, map_forked, may_fork
from respell.arrays import Bools
from respell.documents.passages import Divisible, Document, Part, Passage
from respell.models.base import Alternative, Normalizer, Prediction, Reader
from respell.models.predictions import Predictions, TableReader, predict
from respell.text.folding import changes_script
from respell.text.hyphens import Hyphens
from respell.text.latin import LatinFinder, with_final_m
from respell.text.letters import modern_letters, plain_letters
from respell.text.numerals import find_numerals, is_plain_numeral
from respell.text.sentences import within_limit
from respell.text.table import Flag, TokenTable, Trait, gather
from respell.text.tokens import MAX_WORD_CHARACTERS, Tokenizer, is_word, model_form, plain_form
from respell.text.typography import typeset_like
from respell.text.word_lists import Frequency, listed_frequency

# No edit suits a Greek quotation in a German text, so its best candidate is any short, common word.
# Only labels make a word in another script this likely.
_MIN_CONFIDENCE_ACROSS_SCRIPTS = 0.5
# As many as the model merges, and so as a row of a review sheet has.
_MOST_TOKENS_OF_AN_ENTRY = 3
_MOST_FORMS_ALONE = 1 << 14
# What a process learns of words ends with it, so fewer passages are better left to threads.
_LEAST_FORKED_PASSAGES = 2


@runtime_checkable
class Taught(Protocol):
    """A system that remembers its labels."""

    def has_label(self, token: str, word: str) -> bool:
        """Tell whether a label gave `word` for `token`, in whatever case."""
        ...

    def has_entry(self, text: str) -> bool:
        """Tell whether `text` has one form wherever it stands, as in a dictionary."""
        ...


@runtime_checkable
class _Threaded(Normalizer, TableReader, Protocol):
    """A system that does most of its work without the GIL, on as many threads as it is allowed."""

    threads: int


class _Untaught:
    def has_label(self, token: str, word: str) -> bool:
        return False

    def has_entry(self, text: str) -> bool:
        return False


class Predictor:
    """A system, with all that may overrule it. Any number of threads may share one."""

    def __init__(
        self,
        system: Normalizer,
        language: str,
        rules: Rules | None = None,
        min_confidence: float = 0.0,
        *,
        normalize_names: bool = False,
    ) -> None:
        self.language, self._keeps_names = language, not normalize_names
        self._system, self._min_confidence = system, min_confidence
        self._is_reader = isinstance(system, Reader)
        self._has_pack = getattr(system, "caution", None) is not None
        self._forms_alone: dict[str, str] = {}
        self._rules = rules or Rules(language)
        self._tokenizer = Tokenizer(language)
        self._frequency: Frequency = (
            system.frequency if isinstance(system, Reader) else listed_frequency(language)
        )
        self._labels = system if isinstance(system, Taught) else _Untaught()
        self._has_entry = lru_cache(maxsize=1 << 14)(partial(_has_entry, self._labels))
        self._latin = LatinFinder(language, self._frequency)

    def at_least(self, min_confidence: float) -> "Predictor":
        """Return one that holds back what is less likely, and shares what is known of words."""
        predictor = copy(self)
        predictor._min_confidence = min_confidence
        return predictor

    def tokens(self, sentences: Sequence[Sequence[str]]) -> list[list[Prediction]]:
        """Return a prediction for every token. None is merged."""
        table = TokenTable.of(sentences)
        predictions = self.table(table, {})
        if self._has_pack:
            count_letters(table, predictions)
        return table.by_sentence(list(predictions))

    def passages(
        self, document: Document, *, with_alternatives: bool = False
    ) -> Iterator[tuple[Passage, Predictions]]:
        """Yield each passage with its predictions. `with_alternatives` tells that all are used."""
        if isinstance(document, Divisible) and isinstance(self._system, _Threaded):
            answers = self._of_parts(document.parts(), self._system, with_alternatives)
        else:
            answers = ((passage, self.passage(passage)) for passage in document.passages())
        for passage, predictions in answers:
            if self._has_pack:
                count_letters(passage.columns, predictions)
            yield passage, predictions

    def _of_parts(
        self, parts: Iterator[Part], system: _Threaded, with_alternatives: bool
    ) -> Iterator[tuple[Passage, Predictions]]:
        """Give each thread, or each process, a passage at a time."""
        # The system's own threads share the first passage, which may be the only one.
        yield from map(self._part, islice(parts, 1 if system.threads > 1 else None))
        # A pool starts all its processes at once, so it gets no more than there is work for.
        worker, twin, ahead = copy(self), copy(system), list(islice(parts, system.threads))
        worker._system, twin.threads, parts = twin, 1, chain(ahead, parts)
        if may_fork() and len(ahead) >= _LEAST_FORKED_PASSAGES:
            sent = map_forked(partial(worker._to_send, with_alternatives), parts, len(ahead))
            yield from (self._received(*answer) for answer in sent)
        elif ahead:
            yield from map_ahead(worker._part, parts, system.threads)

    def _part(self, part: Part) -> tuple[Passage, Predictions]:
        passage = part.passage(self._tokenizer)
        return passage, self.passage(passage)

    def _to_send(
        self, with_alternatives: bool, part: Part
    ) -> tuple[Passage, Predictions, list[tuple[Alternative, ...]] | None]:
        """Return a part's predictions as plain data. Making the alternatives takes long."""
        passage, full = self._part(part)
        others = list(map(full.alternatives, range(len(full)))) if with_alternatives else None
        return passage, Predictions(full.strings, full.forms, full.confidences), others

    def _received(
        self, passage: Passage, bare: Predictions, others: list[tuple[Alternative, ...]] | None
    ) -> tuple[Passage, Predictions]:
        again = cache(partial(self.passage, passage))

        def alternatives(token: int) -> tuple[Alternative, ...]:
            return again().alternatives(token) if others is None else others[token]

        return passage, replace(bare, alternatives=alternatives)

    def passage(self, passage: Passage) -> Predictions:
        """Return a prediction for every token. One that was merged has an empty word."""
        table = passage.table(self._tokenizer)
        if passage.names and not self._keeps_names:
            table = table.with_flag(Flag.NAME, np.zeros(len(table), np.bool_))
        joined = self._broken_words().join(table, passage.text)
        given = np.flatnonzero(joined.table.starts_in(passage.given.keys()))
        forms = map(passage.given.__getitem__, joined.table.starts[given].tolist())
        predictions = self.table(joined.table, dict(zip(given.tolist(), forms, strict=True)))
        return case_verse(joined.spread(predictions), table, passage.text, self.language)

    def table(self, table: TokenTable, given: Mapping[int, str]) -> Predictions:
        """Return a prediction for every token. `given` has the document's own forms by token."""
        marks = MarkedWords(
            self.language, self._frequency, self._alone, self._labels.has_label, self._rules.covers
        )
        parted = self._broken_words().take_apart(marks.guard(table))
        given = {int(parted.starts[token]): form for token, form in given.items()}
        return parted.put_together(marks.predict(parted.table, given, self._choose))

    def _broken_words(self) -> BrokenWords:
        hyphens = Hyphens(self.language, self._frequency, self._is_listed)
        return BrokenWords(
            hyphens, self._alone, self._labels.has_label, self._is_reader, self._has_pack
        )

    def _alone(self, words: Sequence[str]) -> list[str]:
        """Return the system's form of each word out of context. A call of it is dear."""
        forms = {word: self._forms_alone.get(word, "") for word in words}
        if new := [word for word, form in forms.items() if not form]:
            found = self._model(TokenTable.of([[word] for word in new])).words()
            forms.update(zip(new, found, strict=True))
            if len(self._forms_alone) > _MOST_FORMS_ALONE:
                self._forms_alone.clear()
            self._forms_alone.update(forms)
        return [forms[word] for word in words]

    def _choose(self, table: TokenTable, given: Mapping[int, str]) -> Predictions:
        """Decide who wins. The first of these to speak of a token does.

        1. The document, with a form of its own or with markup that protects the token.
        2. The user's overrides and protect lists.
        3. The guard for the remains of elisions.
        4. The guards for marked names, Latin and numerals, unless labels speak of the token.
        5. The system, if it is sure enough. If not, the token is held back.

        With a pack, what a guard or a doubt keeps from the system still gets today's letters.
        """
        matches = list(self._rules.matches(table))
        latin = self._unless_listed(table, self._latin.find(table))
        numerals = self._unless_listed(table, find_numerals(table, self.language, self._frequency))
        names = self._unless_listed(table, table.has(Flag.NAME))
        is_settled, stubs = table.has(Flag.PROTECTED), table.has(Flag.STUB)
        for start, end, _ in matches:
            is_settled[start:end] = True

        # The system is shown all tokens, for their context, but merges only those that are its own.
        is_free = table.has(Trait.SPELLED) & ~(is_settled | stubs | names | latin | numerals)
        joinable = table.has(Flag.JOINABLE) & is_free & np.roll(is_free, 1)
        proposed = self._model(table.with_flag(Flag.JOINABLE, joinable))

        for token in _places(numerals):
            numerals[token] = not self._is_labelled_numeral(table.text(token), proposed.word(token))
        is_guarded = stubs | names | latin | numerals
        predictions = self._hold_back(table, proposed, ~(is_settled | is_guarded))
        # From the weakest voice to the strongest, which overwrites it.
        forms = {token: self._kept(table.text(token), is_latin=True) for token in _places(latin)}
        forms |= {token: self._kept(table.text(token)) for token in _places(stubs)}
        forms |= {token: self._in_todays_letters(table.text(token)) for token in _places(names)}
        forms |= {token: table.text(token) for token in _places(is_settled | numerals)}
        for match in matches:
            forms.update(enumerate(self._obey(match, table, proposed), match.start))
        forms |= given
        is_unread = table.has(Trait.UNKNOWN_LETTER) & ~is_settled & self._has_pack
        return predictions.updated(forms, np.where(is_unread[list(forms)], 0.0, 1.0))

    def _kept(self, token: str, *, is_latin: bool = False) -> str:
        """Return the form of a word that a guard or a low confidence keeps from the system."""
        return self._in_todays_letters(token, is_latin=is_latin) if self._has_pack else token

    def _in_todays_letters(self, token: str, *, is_latin: bool = False) -> str:
        if len(token) > MAX_WORD_CHARACTERS:
            return token
        plain = plain_form(token)
        word = modern_letters(with_final_m(plain) if is_latin else plain, self.language)
        # The tilde of `piñata` is no nasal bar.
        may_be_modern = not (is_latin or plain.isascii() or word.lower() == plain.lower())
        if (
            may_be_modern
            and plain_letters(plain, self.language) == plain
            and self._frequency(plain)
        ):
            return token
        return typeset_like(word, token)

    def _model(self, table: TokenTable) -> Predictions:
        """Return the system's predictions in their case. A token that is no word stays.

        Only a joinable token gets an empty word, and only when it was merged into the one before.
        """
        is_shown = (table.lengths > 0) & (table.lengths <= MAX_WORD_CHARACTERS)
        follows = np.roll(is_shown, 1) & table.has(Flag.JOINABLE)
        shown = table.with_flag(Flag.JOINABLE, follows).select(is_shown)
        if not np.array_equal(bounds := within_limit(shown.sentence_starts), shown.sentence_starts):
            shown = replace(shown, sentence_starts=bounds)
        joinable = shown.has(Flag.JOINABLE) & ~shown.opens_sentence() & self._is_reader
        shown = shown.with_flag(Flag.JOINABLE, joinable)

        if self._is_reader:
            answers = predict(self._system, shown.respelled(plain_form, shown.has(Trait.TYPESET)))
        else:
            answers = predict(self._system, shown.respelled(lambda x: model_form(x, self.language)))
        blank = ~answers.where(str.strip)
        answers = case_predictions(answers, shown, self.language, are_truecased=self._is_reader)
        forms = {token: "" if joinable[token] else shown.text(token) for token in _places(blank)}
        answers = answers.updated(forms, answers.confidences[blank])
        return answers.spread(table, is_shown)

    def _obey(self, match: Match, table: TokenTable, predictions: Predictions) -> list[str]:
        """Return a form for each token that a user's entry covers."""
        start, end, entry = match
        tokens = table.texts(start, end)
        if entry.modern is None:
            return tokens
        first = table.sentence_starts[bisect_right(table.sentence_starts, start) - 1]
        is_first = not any(is_word(table.text(token)) for token in range(start - 1, first - 1, -1))
        predicted = predictions.word(start)
        modern = case_override(entry, tokens, self.language, predicted, starts_sentence=is_first)
        return list(map(typeset_like, share_out(modern, table, match, self._tokenizer), tokens))

    def _hold_back(self, table: TokenTable, predictions: Predictions, tokens: Bools) -> Predictions:
        """Give back those of `tokens` that the system is not sure of, and all tokens of a merge."""
        is_merged = ~predictions.where(bool) & (table.lengths > 0)
        tokens = tokens & ~is_merged
        is_refused = tokens & (predictions.confidences < self._min_confidence)
        unsure = np.flatnonzero(tokens & (predictions.confidences < _MIN_CONFIDENCE_ACROSS_SCRIPTS))
        words = gather(predictions.strings, predictions.forms[unsure])
        sources = gather(table.strings, table.types[unsure])
        is_refused[unsure] |= np.fromiter(map(changes_script, sources, words), np.bool_)

        changes: dict[int, Prediction] = {}
        for start in _places(is_refused):
            end = start + 1
            while end < len(table) and is_merged[end]:
                end += 1
            kept = list(map(self._kept, table.texts(start, end)))
            if kept != [predictions.word(start)]:
                changes.update(enumerate(_held_back(kept, predictions[start]), start))
        return predictions.replaced(changes)

    def _unless_listed(self, table: TokenTable, guarded: Bools) -> Bools:
        """Return the guarded tokens that the system's dictionary lacks, alone and in a run."""
        longest = _MOST_TOKENS_OF_AN_ENTRY if self._is_reader else 1
        is_listed, joinable = np.zeros_like(guarded), table.has(Flag.JOINABLE)
        # Whether the `size` tokens from each start may be merged, and one of them is guarded.
        is_whole, is_asked = np.ones_like(guarded), guarded
        for size in range(1, longest + 1):
            for start in _places(is_whole & is_asked):
                if self._has_entry(tuple(table.texts(start, start + size))):
                    is_listed[start : start + size] = True
            is_whole, is_asked = is_whole[:-1] & joinable[size:], is_asked[:-1] | guarded[size:]
        return guarded & ~is_listed

    def _is_labelled_numeral(self, token: str, word: str) -> bool:
        # Labels in context may be for the word `vi`, but not those of `xiij` or a list's `vi.`.
        is_meant = is_plain_numeral(token) or "." in token
        return is_meant and self._labels.has_label(plain_form(token), word)

    def _is_listed(self, word: str) -> bool:
        # A dictionary's `to-day` is for one token, and would not apply to its halves.
        return self._rules.covers(word) or ("-" not in word and self._labels.has_entry(word))


def _has_entry(labels: Taught, tokens: Sequence[str]) -> bool:
    return labels.has_entry(" ".join(map(plain_form, tokens)))


def _places(tokens: Bools) -> list[int]:
    return list(np.flatnonzero(tokens).tolist())


def _held_back(kept: Sequence[str], refused: Prediction) -> list[Prediction]:
    """Return the predictions of tokens that stay. The change becomes the first alternative."""
    word, confidence, others = refused
    unchanged = (kept[0], " ".join(map(plain_form, kept)))
    share = sum((other.probability for other in others if other.word in unchanged), 0.0)
    others = (Alternative(word, confidence or 0.0), *(x for x in others if x.word not in unchanged))
    return [Prediction(kept[0], share, others), *(Prediction(token, share) for token in kept[1:])]
