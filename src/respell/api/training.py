"""`respell.train`."""

import logging
import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from respell.api.inputs import read_training_data
from respell.api.languages import built_in_languages, require_built_in, resolve_language
from respell.api.model import Model
from respell.api.threads import usable_threads
from respell.errors import RespellError
from respell.files import StrPath
from respell.formats.pairs import historical_side
from respell.models.adaptive.training import train as train_adaptive
from respell.modern.counts import count_modern
from respell.text.sentences import modern_sentences
from respell.text.tokens import Tokenizer

MAX_MODERN_TOKENS = 50_000_000
"""Modern text is read up to here, so that a whole Wikipedia can be given as it is."""

_FEW_WORDS = 1000

_log = logging.getLogger(__name__)


def train(
    lang: str,
    *,
    text: StrPath | Iterable[StrPath] = (),
    labels: StrPath | Iterable[StrPath] = (),
    dev: StrPath | None = None,
    modern: StrPath | Iterable[StrPath] = (),
    seed: int = 0,
    threads: int | None = None,
    progress: Callable[[str, float], None] | None = None,
) -> Model:
    """Learn to normalize from historical text, from labels, or from both.

    Args:
        lang: The code of the modern language, such as `de` or `pt-BR`.
        text: Historical text: plain text or token TSV files.
        labels: Tables of historical words and their modern forms: TSV, CSV or xlsx files.
        dev: One more such table. It tunes how candidates are ranked, and trains nothing else.
        modern: Modern text, word lists, frequency lists, Wikipedia dumps, or folders of them.
        seed: The same files and seed give the same model.
        threads: By default, every core that this process may use.
        progress: Is called with the name of a stage and the share of it that is done.

    Raises:
        RespellError: A file or an argument cannot be used.

    """
    language = resolve_language(lang)
    texts, label_files, modern_paths = _paths(text), _paths(labels), _paths(modern)
    if not modern_paths:
        require_built_in(language)
    elif language not in built_in_languages():
        _log.info("There is no built-in word list for %r: using the modern files alone", language)
    if not texts and not label_files:
        raise RespellError(
            "there is nothing to learn from",
            fix="Give historical text with --text, labelled words with --labels, or both.",
        )
    if not 0 <= seed < 2**32:
        raise RespellError(f"the seed is {seed}", fix=f"Choose one from 0 to {2**32 - 1}.")
    threads = usable_threads(threads)
    if progress:
        progress("Reading", 0.0)
    data = read_training_data(language, texts, label_files, dev)
    tokenize = partial(modern_sentences, Tokenizer(language))
    counts = count_modern(modern_paths, tokenize, MAX_MODERN_TOKENS)
    if modern_paths and not counts.words:
        raise RespellError(
            "found no modern words",
            path=", ".join(map(str, modern_paths)),
            fix="Give modern text, a word list, a frequency list or a Wikipedia dump.",
        )
    _warn_of_few_words(language, len(counts.words))
    system = train_adaptive(data, language, counts, seed=seed, threads=threads, progress=progress)
    # On a new install this compiles what only normalizing needs, so a saved model answers at once.
    system.normalize([*data.unlabelled[:20], *historical_side(data.labelled[:20])])
    return Model(system)


def _warn_of_few_words(language: str, given: int) -> None:
    """Warn where the model will change right words only because its lexicon lacks them."""
    # wordfreq's Korean list holds morphemes, not words.
    if given < _FEW_WORDS and (language == "ko" or language not in built_in_languages()):
        _log.warning(
            "too few modern words are known, so right words will be changed too: "
            "give more with --modern, or use --min-confidence"
        )


def _paths(paths: StrPath | Iterable[StrPath]) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
