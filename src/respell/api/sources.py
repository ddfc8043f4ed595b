"""A user's text, labels and modern files, as a model learns from them."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from respell.api.labels import read_label_files
from respell.documents.labels import Label
from respell.documents.pairs import Pair
from respell.documents.registry import DEFAULTS, OnError, Options, each_document, open_document
from respell.errors import RespellError
from respell.files import StrPath
from respell.languages.built_in import built_in_languages, require_built_in
from respell.models.base import TrainingData
from respell.modern.cased_text import CasedText, collect_cased
from respell.modern.collection import Collection, collect
from respell.text.marks import bare, ends_raised, is_opaque, may_have_marks
from respell.text.sentences import MAX_SENTENCE_TOKENS, modern_sentences
from respell.text.tokens import Tokenizer, has_word_length, is_spelled, model_form, unbroken

MAX_TRAINING_TOKENS = 1_000_000
"""Of more unlabelled text than this, evenly spaced sentences are used."""


_FEW_WORDS = 1000

_log = logging.getLogger(__name__)


def read_training_data(
    language: str,
    text: Sequence[StrPath],
    labels: Sequence[StrPath],
    dev: StrPath | None,
    *,
    options: Options = DEFAULTS,
    on_error: OnError | None = None,
) -> TrainingData:
    """Read all files and folders. A file that goes to `on_error` contributes nothing."""
    read = partial(
        read_label_files, language=language, on_error=on_error, encoding=options.encoding
    )
    given, held = read(labels), read([] if dev is None else [dev], as_dev=True)
    dev_sentences = [*held.sentences, *([label] for label in held.dictionary(language))]
    return TrainingData(
        labelled=list(_sentences(given.sentences, language)),
        unlabelled=_sample(text, language, options, on_error),
        dev=list(_sentences(dev_sentences, language)),
        dictionary=_pairs(given.dictionary(language), language),
    )


def _pairs(labels: Iterable[Label], language: str) -> list[Pair]:
    return [
        Pair(model_form(label.historical, language), model_form(label.modern, language))
        for label in labels
    ]


def _sentences(runs: Iterable[Sequence[Label]], language: str) -> Iterator[list[Pair]]:
    for rows in runs:
        for start in range(0, len(rows), MAX_SENTENCE_TOKENS):
            yield _pairs(rows[start : start + MAX_SENTENCE_TOKENS], language)


@dataclass
class _Sample:
    """Every sentence, or every second, fourth and so on: as many as the limit allows."""

    kept: list[list[str]] = field(default_factory=list)
    step: int = 1
    sentences: int = 0
    tokens: int = 0

    def extend(self, sentences: Iterable[list[str]]) -> None:
        """Go on with more sentences. If reading them fails, the sample stays as it was."""
        kept, step, number, tokens = self.kept, self.step, self.sentences, self.tokens
        before = len(kept)
        try:
            for sentence in sentences:
                if number % step == 0:
                    kept.append(sentence)
                    tokens += len(sentence)
                    if tokens > MAX_TRAINING_TOKENS:
                        kept, step = kept[::2], 2 * step
                        tokens = sum(map(len, kept))
                number += 1
        except RespellError:
            del self.kept[before:]
            raise
        self.kept, self.step, self.sentences, self.tokens = kept, step, number, tokens


def _sample(
    paths: Sequence[StrPath], language: str, options: Options, on_error: OnError | None
) -> list[list[str]]:
    sample, tokenizer = _Sample(), Tokenizer(language)

    def read(path: Path) -> None:
        sample.extend(_unlabelled(path, tokenizer, options))

    for _ in each_document(paths, read, on_error):
        pass
    if sample.step > 1:
        _log.info("The text is long: learning from one sentence in %d", sample.step)
    return sample.kept


def _unlabelled(path: Path, tokenizer: Tokenizer, options: Options) -> Iterator[list[str]]:
    for passage in open_document(path, tokenizer, options).passages():
        # What markup protects is in another language, or no text. An elision is neither.
        foreign = passage.protected and passage.protected - tokenizer.stubs(passage.text)
        for sentence in passage.sentences:
            texts = (_letters(token.text) for token in sentence if token.start not in foreign)
            if tokens := [model_form(t, tokenizer.language) for t in texts if has_word_length(t)]:
                yield tokens


def _letters(token: str) -> str:
    """Return a word without its transcriber's marks. A code or an abbreviation teaches nothing."""
    if not has_word_length(token) or not may_have_marks(token):
        return token
    word = unbroken(token)
    return "" if is_opaque(word) or ends_raised(word) else bare(word)


def require_modern_words(language: str, paths: Sequence[Path], *, with_forms: bool = False) -> None:
    """Refuse a language that has neither a built-in word list nor modern files."""
    if not paths:
        require_built_in(language, with_forms=with_forms)
    elif language not in built_in_languages(with_forms=with_forms):
        _log.info("There is no built-in word list for %r: using the modern files alone", language)


def read_modern(paths: Sequence[Path], language: str, max_tokens: int) -> Collection:
    """Read the files with the tokenizer of historical text."""
    collection = collect(paths, partial(modern_sentences, Tokenizer(language)), max_tokens)
    _require_words(collection, paths)
    return collection


def read_cased_modern(paths: Sequence[Path], language: str, max_tokens: int) -> CasedText:
    """Like `read_modern`, with the case of the running text."""
    text = collect_cased(paths, Tokenizer(language), max_tokens)
    _require_words(text.collection, paths)
    return text


def _require_words(collection: Collection, paths: Sequence[Path]) -> None:
    if paths and not any(map(is_spelled, collection.words)):
        raise RespellError(
            "found no modern words",
            path=", ".join(map(str, paths)),
            fix="Give modern text, a word list, a frequency list or a Wikipedia dump.",
        )


def warn_of_few_words(language: str, given: int) -> None:
    """Warn where the model will change right words only because its lexicon lacks them."""
    # wordfreq's Korean list holds morphemes, not words.
    if given < _FEW_WORDS and (language == "ko" or language not in built_in_languages()):
        _log.warning(
            "too few modern words are known, so right words will be changed too: "
            "give more with --modern, or use the adaptive model with --min-confidence"
        )
