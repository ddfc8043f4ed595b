"""Learn from the corrections so far, without losing what the opened model knew.

A saved model does not hold the labels and the modern text that it was trained on, so a new one
cannot be trained on those too. Instead the two vote, and at each word the surer one wins.
"""

import tempfile
from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from respell.api.audit import Normalized
from respell.api.model import Model
from respell.api.training import train
from respell.arrays import Bools, Doubles, Longs
from respell.documents.registry import Options
from respell.editor.edition import Edition, Json
from respell.editor.text import Text
from respell.languages.built_in import built_in_languages
from respell.models.predictions import Predictions
from respell.text.tokens import plain_form

Progress = Callable[[str, float | None], None]

# What the word of a model without confidences counts for. Such a model was trained on labels.
_ASSUMED_CONFIDENCE = 0.9


def train_on(
    corrections: Path,
    documents: Sequence[tuple[Path, Text]],
    options: Options,
    *,
    pack: Path | bool,
    seed: int,
    threads: int | None,
    progress: Progress,
) -> Model:
    """Train a model on the documents, with the corrections as labels."""
    language = documents[0][1].index.language
    with tempfile.TemporaryDirectory() as folder:
        modern = Path(folder, "modern.txt")
        is_known = isinstance(pack, Path) or language in built_in_languages(with_forms=bool(pack))
        if not is_known:
            # All that is known of this language is in the opened model, and so in what it wrote.
            lines = (line for _, text in documents for line in _modern_sentences(text))
            modern.write_text("\n".join(lines), "utf-8")
        return train(
            language,
            text=[path for path, _ in documents],
            labels=corrections,
            modern=[] if is_known else [modern],
            pack=pack,
            columns=options.columns,
            encoding=options.encoding,
            seed=seed,
            threads=threads,
            progress=progress,
        )


def _modern_sentences(text: Text) -> Iterator[str]:
    for start, end in pairwise([*np.flatnonzero(text.starts_sentence).tolist(), len(text)]):
        yield " ".join(plain_form(text.strings[form]) for form in text.forms[start:end].tolist())


def combined(opened: Text, learned: Normalized, taught: Container[str]) -> Normalized:
    """Yield the surer prediction for each word. For a word that was `taught`, the new one holds."""
    index, done = opened.index, 0
    is_taught = np.array([word in taught for word in index.words], np.bool_)[index.word_numbers]
    for passage, new in learned:
        tokens = slice(done, done := done + len(new))
        old = opened.predictions(tokens.start, tokens.stop)
        # Where either model merges tokens, they are chosen together.
        words = np.cumsum(old.where(bool) & new.where(bool), dtype=np.int64)
        is_surer = _log_confidences(old, words) > _log_confidences(new, words)
        stays = is_surer & (np.bincount(words, is_taught[tokens]) == 0)
        yield passage, _either(stays[words], old, new)


def _log_confidences(predictions: Predictions, words: Longs) -> Doubles:
    confidences = np.nan_to_num(predictions.confidences, nan=_ASSUMED_CONFIDENCE)
    with np.errstate(divide="ignore"):
        logs = np.log(np.where(predictions.where(bool), confidences, 1))
    return np.asarray(np.bincount(words, logs), np.float64)


def _either(is_first: Bools, first: Predictions, second: Predictions) -> Predictions:
    return Predictions(
        [*first.strings, *second.strings],
        np.where(is_first, first.forms, second.forms + len(first.strings)),
        np.where(is_first, first.confidences, second.confidences),
        lambda token: (first if is_first[token] else second).alternatives(token),
    )


def differences(editions: Sequence[Edition], texts: Sequence[Text]) -> list[Json]:
    """List the undecided words that have another form in `texts`, the most frequent first."""
    counts: Counter[tuple[str, str, str]] = Counter()
    places: dict[tuple[str, str, str], tuple[int, int]] = {}
    for file, (edition, new) in enumerate(zip(editions, texts, strict=True)):
        old = edition.text
        numbers = {form: number for number, form in enumerate(new.strings)}
        renumbered = np.array([numbers.get(form, -1) for form in old.strings])[old.forms]
        # A word is what both models take for one, and is reported at its first token.
        heads = np.union1d([0], np.flatnonzero((old.forms != 0) & (new.forms != 0)))
        changed = np.flatnonzero((renumbered != new.forms) & ~edition.is_decided)
        bounds = [*heads.tolist(), len(old)]
        for word in np.unique(np.searchsorted(heads, changed, "right")).tolist():
            start, end = bounds[word - 1], bounds[word]
            change = old.index.text(start, end), _forms(old, start, end), _forms(new, start, end)
            counts[change] += 1
            places.setdefault(change, (file, start))
    names = "old", "was", "modern", "file", "token", "count"
    rows = ((*change, *places[change], count) for change, count in counts.most_common())
    return [dict(zip(names, row, strict=True)) for row in rows]


def _forms(text: Text, start: int, end: int) -> str:
    return " ".join(plain_form(text.strings[form]) for form in text.forms[start:end] if form)
