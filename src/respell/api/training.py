"""`respell.train` and `respell.load_language`."""

import logging
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import cast

import numpy as np

from respell.api.model import Model
from respell.api.packs import MAX_MODERN_TOKENS, find_pack, ready
from respell.api.sources import (
    read_cased_modern,
    read_modern,
    read_training_data,
    require_modern_words,
    warn_of_few_words,
)
from respell.api.threads import usable_threads
from respell.documents.pairs import historical_side
from respell.documents.registry import Options, headings
from respell.errors import RespellError
from respell.files import StrPath, path_list
from respell.languages.built_in import require_built_in, resolve_language, warn_of_another_language
from respell.models.adaptive.model import AdaptiveModel
from respell.models.base import ADAPTIVE, Job, TrainingData
from respell.models.parts import ModelInParts, describe
from respell.models.registry import ModernSettings, System, SystemSettings, find_system
from respell.models.wrappers import TextAdapter
from respell.modern.collection import Collection, Kind, drop_rare_characters, files_under, recognize
from respell.modern.counts import ModernCounts, word_frequencies
from respell.text.tokens import is_spelled

_PIECE_WORDS = 25
_FEW_PAIRS = 5000
_ONE_PIECE_IN = 5
_MOST_HELD_OUT_PIECES = 50
_WITHOUT_DEV = {
    "baselines": "the default weights are used",
    "nmt": "training runs to its end, and the last network is kept",
    "noisy_channel": "the last iteration of EM is kept",
}

_log = logging.getLogger(__name__)


def train(
    lang: str,
    *,
    model: str = ADAPTIVE,
    text: StrPath | Iterable[StrPath] = (),
    labels: StrPath | Iterable[StrPath] = (),
    dev: StrPath | None = None,
    modern: StrPath | Iterable[StrPath] = (),
    pack: StrPath | bool = True,
    columns: str | Iterable[str] = (),
    encoding: str | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Callable[[str, float], None] | None = None,
    on_error: Callable[[RespellError], None] | None = None,
) -> Model:
    """Learn to normalize from historical text, from labels, or from both.

    Args:
        lang: The code of the modern language, such as `de` or `pt-BR`.
        model: The system: `adaptive`, or one of the papers', such as `hmm` or `att-lstm`.
        text: Historical documents in any format, or folders of them.
        labels: Tables of historical words and their modern forms: TSV, CSV or xlsx files.
        dev: One more such table. It only tunes the ranking, and chooses when to stop.
        modern: Modern text, word lists, frequency lists, Wikipedia dumps, or folders of them.
        pack: What the adaptive model starts from: by default all that respell knows of the
            language, or a file that `respell pack` wrote. With False, only a word list.
        columns: The headings of the columns that hold the text, in a table.
        encoding: Of text files that are not UTF-8. By default it is detected.
        seed: The same files and seed give the same model.
        threads: By default, every core that this process may use.
        progress: Is called with the name of a stage and the share of it that is done.
        on_error: Is called with the error of each document that cannot be read, and training
            goes on without that file. By default the error is raised.

    Raises:
        RespellError: A file or an argument cannot be used, or the system lacks what it needs.

    """
    system = find_system(model)
    language = resolve_language(lang)
    texts, label_files, modern_paths = path_list(text), path_list(labels), path_list(modern)
    options = Options(encoding=encoding, columns=headings(columns))
    own_pack = None if isinstance(pack, bool) else pack
    if model != ADAPTIVE and own_pack is not None:
        raise RespellError(f"{model} takes no pack", fix="Leave out --pack, or --model.")
    if model == ADAPTIVE and own_pack is None:
        require_modern_words(language, modern_paths, with_forms=pack is True)
    pack_file = find_pack(language, own_pack)
    if not texts and not label_files:
        raise RespellError(
            "there is nothing to learn from",
            fix="Give historical text with --text, labelled words with --labels, or both.",
        )
    if not 0 <= seed < 2**32:
        raise RespellError(f"the seed is {seed}", fix=f"Choose one from 0 to {2**32 - 1}.")
    threads = usable_threads(threads)
    progress = progress or _quiet
    if model != ADAPTIVE:
        files = texts, label_files, dev, modern_paths
        trained = train_system(
            system,
            language,
            *files,
            options=options,
            seed=seed,
            threads=threads,
            progress=progress,
            on_error=on_error,
        )
        return Model(trained, model)
    progress("Reading", 0.0)
    data = read_training_data(language, texts, label_files, dev, options=options, on_error=on_error)
    warn_of_another_language(language, data.unlabelled)
    given: dict[str, object]
    if pack is False:
        cased = read_cased_modern(modern_paths, language, MAX_MODERN_TOKENS)
        counts = ModernCounts.of(cased.collection)
        warn_of_few_words(language, len(counts.words))
        given = {"language": language, "counts.npz": counts, "cased": cased}
    else:
        progress("Preparing the language", 0.0)
        given = {"ready": ready(language, pack_file, modern_paths)}
    job = Job(data, system.settings_in(SystemSettings()), seed, progress=progress)
    adaptive = cast(AdaptiveModel, system.recipe(given, job, threads).assemble())
    # On a new install this compiles what only normalizing needs, so a saved model answers at once.
    sample = [*data.unlabelled[:20], *historical_side(data.labelled[:20])]
    adaptive.read(sample, [[True] * len(tokens) for tokens in sample])
    return Model(adaptive)


def load_language(lang: str, *, pack: StrPath | None = None, threads: int | None = None) -> Model:
    """Return the model that respell has ready for a language, with no training.

    `train` starts from the same model, and does better on a text of some pages or more.

    Args:
        lang: The code of the modern language, such as `de` or `pt-BR`.
        pack: A file that `respell pack` wrote, in place of the one that comes with respell.
        threads: By default, every core that this process may use.

    """
    language = resolve_language(lang)
    if pack is None:
        require_built_in(language, with_forms=True)
    model = ready(language, find_pack(language, pack))
    model.threads = usable_threads(threads)
    return Model(model)


def _quiet(stage: str, share: float) -> None:
    """Report no progress."""


def train_system(
    system: System,
    language: str,
    text: list[Path],
    labels: list[Path],
    dev: StrPath | None,
    modern: list[Path],
    *,
    options: Options,
    seed: int,
    threads: int,
    progress: Callable[[str, float], None],
    on_error: Callable[[RespellError], None] | None = None,
) -> ModelInParts:
    """Check that a system has what it needs, and train it."""
    _check_files(system, language, labels, modern)
    system.require_software(training=True)
    for option, given in {"--text": text, "--dev": dev, "--modern": modern}.items():
        if given and option not in system.reads:
            _log.warning("%s has no use for %s, which is not read", system.name, option)
    progress("Reading", 0.0)
    data = read_training_data(
        language,
        text if "--text" in system.reads else [],
        labels,
        dev if "--dev" in system.reads else None,
        options=options,
        on_error=on_error,
    )
    adapter = TextAdapter.of(data, language, keeps_case=system.family == "nmt")
    data = _complete(system, adapter.prepare(data))
    settings = SystemSettings()

    def read_modern_corpus(min_count: int) -> Collection:
        progress("Reading the modern language", 0.0)
        corpus = _modern_corpus(modern, language, settings.modern, min_count)
        progress("Reading the modern language", 1.0)
        return corpus

    with tempfile.TemporaryDirectory(prefix="respell-", ignore_cleanup_errors=True) as name:
        scratch, folder = Path(name), Path(name, "model")
        folder.mkdir()
        own = system.settings_in(settings)
        job = Job(data, own, seed, scratch, folder.joinpath, read_modern_corpus, progress)
        system.recipe({}, job, threads).assemble()
        describe(folder, system.name, adapter)
        # Read from its files, it is sure to answer as it will once it is saved.
        return ModelInParts(folder, threads, lasting=False)


def _check_files(system: System, language: str, labels: list[Path], modern: list[Path]) -> None:
    if system.family == "noisy_channel":
        if {Kind.TEXT, Kind.WIKIPEDIA_DUMP}.isdisjoint(map(recognize, files_under(modern))):
            raise RespellError(
                f"{system.name} needs running modern text for its language model",
                fix="Give a text or a Wikipedia dump with --modern. A word list is not enough.",
            )
    elif not labels:
        raise RespellError(
            f"{system.name} learns from labels alone",
            fix="Give them with --labels. The default model, adaptive, needs none.",
        )
    elif "--modern" in system.reads:
        require_modern_words(language, modern)


def _complete(system: System, data: TrainingData) -> TrainingData:
    """Refuse data without words, and say or settle what happens without a dev set."""
    if not (data.labelled or data.dictionary or data.unlabelled):
        raise RespellError(
            "there are no historical words to learn from",
            fix="The files hold only numbers and punctuation.",
        )
    if system.family == "nmt" and (pairs := len(set(data.labels()))) < _FEW_PAIRS:
        _log.warning(
            "an NMT model garbles words unless it has thousands of different labels, "
            "and there are %d: the adaptive model needs far fewer",
            pairs,
        )
    if data.dev or "--dev" not in system.reads:
        return data
    if system.reranks:
        return _hold_out(system, data)
    _log.info("Without --dev, %s", _WITHOUT_DEV[system.family])
    return data


def _hold_out(system: System, data: TrainingData) -> TrainingData:
    """Make a dev set of evenly spaced labels, since a reranker without one changes nothing."""
    pieces = [
        sentence[start : start + _PIECE_WORDS]
        for sentence in data.labelled
        for start in range(0, len(sentence), _PIECE_WORDS)
    ]
    step = max(_ONE_PIECE_IN, len(pieces) // _MOST_HELD_OUT_PIECES)
    if not (dev := pieces[step - 1 :: step]):
        raise RespellError(
            f"{system.name} needs labelled sentences to fit its reranker",
            fix=f"Give them with --dev, or {_ONE_PIECE_IN} or more with --labels. "
            "hmm and rnn need none.",
        )
    del pieces[step - 1 :: step]
    _log.info("Without --dev, %d labels are held out to fit the reranker", sum(map(len, dev)))
    unlabelled = [*data.unlabelled, *historical_side(dev)]
    return replace(data, labelled=pieces, unlabelled=unlabelled, dev=dev)


def _modern_corpus(
    paths: list[Path], language: str, settings: ModernSettings, min_count: int
) -> Collection:
    """Read the modern language, for a system that ignores words rarer than `min_count`.

    The settings were chosen for a text of `max_tokens`, so wordfreq's words count as often as they
    would occur in one. A word in one of the user's lists is never too rare.
    """
    own = read_modern(paths, language, settings.max_tokens)
    in_text = np.bincount(own.tokens[own.tokens >= 0], minlength=len(own.words))
    in_lists = min_count * (own.in_lists + (own.in_tables > 0))
    counts = in_text + in_lists
    warn_of_few_words(language, int(np.count_nonzero(counts >= min_count)))
    attested = zip(own.words, counts.tolist(), strict=True)
    words, frequencies = word_frequencies(language, attested)
    listed = dict(zip(own.words, in_lists.tolist(), strict=True))
    for word, count in zip(words, (frequencies * settings.max_tokens).tolist(), strict=True):
        if count >= 1 and is_spelled(word):
            listed[word] = listed.get(word, 0) + int(count)
    merged = replace(
        own,
        words=list(listed),
        in_tables=np.zeros(len(listed)),
        in_lists=np.array(list(listed.values()), np.int32),
    )
    spared = "".join(compress(own.words, in_lists))
    return drop_rare_characters(merged, settings.rare_character, spared)[0]
