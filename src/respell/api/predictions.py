"""What each token becomes: the document's and the user's word first, and then the system's."""

import json
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, islice, pairwise
from typing import NamedTuple

from respell.api.asking import ask
from respell.api.overriding import cased_like, share_out
from respell.api.rules import Match, Rules
from respell.formats.passages import Passage, count_line_ends
from respell.models.base import Alternative, Normalizer, Prediction
from respell.text.tokens import Tokenizer, is_spelled, is_word, plain_form
from respell.text.typography import typeset_like

_DECIMALS = 4
# No edit suits a Greek quotation in a German text, so its best candidate is any short, common word.
# Only labels make a word in another script this likely.
_MIN_CONFIDENCE_ACROSS_SCRIPTS = 0.5


class _Slot(NamedTuple):
    """A token, and what its document says of it."""

    text: str
    settled: str | None = None
    """The form that it gets, whatever else is said."""
    is_stub: bool = False
    spaced: bool = False
    joinable: bool = False


class Predictor:
    """A system, with all that may overrule it."""

    def __init__(
        self,
        system: Normalizer,
        language: str,
        rules: Rules | None = None,
        min_confidence: float = 0.0,
    ) -> None:
        self.language = language
        self._system, self._min_confidence = system, min_confidence
        self._rules = rules or Rules(language)
        self._tokenizer = Tokenizer(language)

    def tokens(self, sentences: Sequence[Sequence[str]]) -> list[list[Prediction]]:
        """Return a prediction for every token. None is merged."""
        predictions = iter(self._predict([list(map(_Slot, tokens)) for tokens in sentences]))
        return [list(islice(predictions, len(tokens))) for tokens in sentences]

    def passage(self, passage: Passage) -> list[Prediction]:
        """Return a prediction for every token. One that was merged has an empty word."""
        stubs, end = self._tokenizer.stubs(passage.text), 0
        sentences: list[list[_Slot]] = []
        for tokens in passage.sentences:
            sentences.append([])
            for text, start, stop in tokens:
                is_kept = start in passage.protected
                settled = passage.given.get(start, text if is_kept and start not in stubs else None)
                joinable = start in passage.joinable
                spaced = start > end and (joinable or passage.text[end:start] != "\n")
                sentences[-1].append(_Slot(text, settled, is_kept, spaced, joinable))
                end = stop
        return self._predict(sentences)

    def _predict(self, sentences: Sequence[Sequence[_Slot]]) -> list[Prediction]:
        slots = list(chain.from_iterable(sentences))
        spans = [range(*ends) for ends in pairwise(accumulate(map(len, sentences), initial=0))]
        tokens = [slot.text for slot in slots]
        fixed = {i: slot.text for i, slot in enumerate(slots) if slot.is_stub}
        fixed |= {i: slot.settled for i, slot in enumerate(slots) if slot.settled is not None}
        firsts = {next((i for i in span if is_word(tokens[i])), -1) for span in spans}
        spaced, is_open = [slot.spaced for slot in slots], [slot.settled is None for slot in slots]
        for match in self._rules.matches(tokens, spaced, is_open):
            forms = self._obey(match, slots[match.start : match.end], match.start in firsts)
            fixed.update(enumerate(forms, match.start))
        free = [i not in fixed and is_spelled(token) for i, token in enumerate(tokens)]
        joinable = [slot.joinable and free[i] and free[i - 1] for i, slot in enumerate(slots)]
        predictions = ask(self._system, self.language, tokens, spans, joinable)
        heads = [i for i, prediction in enumerate(predictions) if prediction.word or not tokens[i]]
        for start, end in pairwise([*heads, len(tokens)]):
            if start in fixed:
                predictions[start] = Prediction(fixed[start], 1.0)
            elif not self._accepts(tokens[start], predictions[start]):
                predictions[start:end] = _held_back(tokens[start:end], predictions[start])
        return predictions

    def _obey(self, match: Match, slots: Sequence[_Slot], starts_sentence: bool) -> list[str]:
        tokens, entry = [slot.text for slot in slots], match.entry
        if entry.modern is None:
            return tokens
        written = " ".join(map(plain_form, tokens))
        modern = cased_like(
            entry.modern, entry.historical, written, self.language, starts_sentence=starts_sentence
        )
        spaced, joinable = [slot.spaced for slot in slots], [slot.joinable for slot in slots]
        forms = share_out(modern, tokens, spaced, joinable, self._tokenizer)
        return list(map(typeset_like, forms, tokens))

    def _accepts(self, token: str, prediction: Prediction) -> bool:
        word, confidence, _ = prediction
        if confidence is None:
            return True
        if confidence < self._min_confidence:
            return False
        return confidence >= _MIN_CONFIDENCE_ACROSS_SCRIPTS or not changes_script(token, word)


def _held_back(tokens: Sequence[str], refused: Prediction) -> list[Prediction]:
    """Give a token back, or all those of a merge. The change becomes the first alternative."""
    word, confidence, others = refused
    if [word] == tokens:
        return [refused]
    unchanged = (tokens[0], " ".join(map(plain_form, tokens)))
    kept = sum((other.probability for other in others if other.word in unchanged), 0.0)
    others = (Alternative(word, confidence or 0.0), *(x for x in others if x.word not in unchanged))
    return [Prediction(tokens[0], kept, others), *(Prediction(token, kept) for token in tokens[1:])]


def changes_script(token: str, word: str) -> bool:
    """Tell whether `token` has letters, and `word` has none in the same script."""
    scripts = _scripts(token)
    return bool(scripts) and scripts.isdisjoint(_scripts(word))


def _scripts(word: str) -> set[str]:
    """Return the first words of the letters' Unicode names, such as GREEK and LATIN."""
    return {unicodedata.name(letter, "").partition(" ")[0] for letter in word if letter.isalpha()}


def predict(
    normalizer: Normalizer, sentences: Sequence[Sequence[str]], language: str, min_confidence: float
) -> list[list[Prediction]]:
    """Return a prediction for every token, whether or not the normalizer was shown it."""
    return Predictor(normalizer, language, None, min_confidence).tokens(sentences)


def json_lines(file: str, passage: Passage, predictions: Sequence[Prediction]) -> Iterator[str]:
    """Yield a line of JSON for each token of a passage."""
    line, position = passage.line, 0
    for token, (word, confidence, others) in zip(passage.tokens(), predictions, strict=True):
        line += count_line_ends(passage.text[position : token.start])
        position = token.start
        record: dict[str, object] = {"file": file, "line": line}
        if passage.start is not None:
            record |= {"start": passage.start + token.start, "end": passage.start + token.end}
        record |= {
            "token": token.text,
            "word": word,
            "confidence": None if confidence is None else round(confidence, _DECIMALS),
            "alternatives": [
                {"word": other, "probability": round(probability, _DECIMALS)}
                for other, probability in others
            ],
        }
        yield json.dumps(record, ensure_ascii=False) + "\n"
