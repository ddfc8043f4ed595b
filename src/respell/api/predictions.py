"""From tokens as they were written to predictions in the same case and typography."""

import json
import unicodedata
from collections.abc import Iterator, Sequence

from respell.api.inputs import is_readable, model_form
from respell.formats.passages import Passage, count_line_ends
from respell.models.base import Alternative, Normalizer, Prediction
from respell.text.sentences import MAX_SENTENCE_TOKENS
from respell.text.typography import set_like

_DECIMALS = 4
# No edit suits a Greek quotation in a German text, so its best candidate is any short, common word.
# Only labels make a word in another script this likely.
_MIN_CONFIDENCE_ACROSS_SCRIPTS = 0.5


def predict(
    normalizer: Normalizer, sentences: Sequence[Sequence[str]], language: str, min_confidence: float
) -> list[list[Prediction]]:
    """Return a prediction for every token, whether or not the normalizer was shown it."""
    shown = [[model_form(t, language) for t in tokens if is_readable(t)] for tokens in sentences]
    parts = [
        tokens[start : start + MAX_SENTENCE_TOKENS]
        for tokens in shown
        for start in range(0, len(tokens), MAX_SENTENCE_TOKENS)
    ]
    answers = (answer for part in normalizer.normalize(parts) for answer in part)
    return [
        [
            _finish(next(answers), token, language, min_confidence)
            if is_readable(token)
            else Prediction(token, 1.0)
            for token in tokens
        ]
        for tokens in sentences
    ]


def _finish(answer: Prediction, token: str, language: str, min_confidence: float) -> Prediction:
    word = set_like(answer.word, token, language)
    others = tuple(
        Alternative(set_like(other, token, language), probability)
        for other, probability in answer.alternatives
    )
    confidence = answer.confidence
    if word == token or confidence is None or _is_accepted(token, word, confidence, min_confidence):
        return Prediction(word, confidence, others)
    return Prediction(
        token,
        sum((other.probability for other in others if other.word == token), 0.0),
        (Alternative(word, confidence), *(other for other in others if other.word != token)),
    )


def _is_accepted(token: str, word: str, confidence: float, min_confidence: float) -> bool:
    if confidence < min_confidence:
        return False
    return confidence >= _MIN_CONFIDENCE_ACROSS_SCRIPTS or not changes_script(token, word)


def changes_script(token: str, word: str) -> bool:
    """Tell whether `token` has letters, and `word` has none in the same script."""
    scripts = _scripts(token)
    return bool(scripts) and scripts.isdisjoint(_scripts(word))


def _scripts(word: str) -> set[str]:
    """Return the first words of the letters' Unicode names, such as GREEK and LATIN."""
    return {unicodedata.name(letter, "").partition(" ")[0] for letter in word if letter.isalpha()}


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
