"""Language packs: choosing one, making it ready, and building one."""

import hashlib
import logging
import os
import shutil
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from itertools import chain
from pathlib import Path

import numpy as np

from respell.api.batches import check_outputs
from respell.api.sources import read_cased_modern, read_training_data, warn_of_few_words
from respell.errors import RespellError
from respell.files import StrPath, path_list
from respell.languages.built_in import resolve_language, word_forms
from respell.languages.pack import (
    BUILD,
    About,
    BuildSettings,
    CaseCounts,
    Pack,
    read_about,
    shipped_packs,
)
from respell.languages.spellings import (
    Attested,
    Labelled,
    Rule,
    archaic_forms,
    own_rules,
    read_rules,
    respelled,
    shared_rules,
)
from respell.models.adaptive.model import AdaptiveModel
from respell.models.adaptive.packs import count_cases, ready_model
from respell.models.adaptive.storage import prepared_models
from respell.modern.collection import files_under
from respell.modern.counts import ModernCounts, word_frequencies
from respell.text.tokens import is_spelled
from respell.version import __version__

MAX_MODERN_TOKENS = 50_000_000
"""Modern text is read up to here, so that a whole Wikipedia can be given as it is."""

_CACHED = 3
_LISTED_WORDS = 5000

_log = logging.getLogger(__name__)


def find_pack(language: str, pack: StrPath | None = None) -> Path | None:
    """Return the user's pack, which must be for the language, or else the one that is shipped."""
    if pack is None:
        return shipped_packs().get(language)
    if (its_own := read_about(Path(pack)).language) != language:
        cause = f"this pack is for {its_own}, not for {language}"
        raise RespellError(cause, path=pack, fix=f"Name the language {its_own}, or another pack.")
    return Path(pack)


def ready(language: str, pack: Path | None, modern: Sequence[Path] = ()) -> AdaptiveModel:
    """Return the model that knows a language and none of the user's old text.

    Indexing a million word forms takes seconds, so the result is kept in the user's cache folder.
    """
    if modern:
        return _indexed(language, pack, modern)
    digest = hashlib.sha256(_method().encode() + (pack.read_bytes() if pack else b"")).hexdigest()
    folder = prepared_models() / f"{language}-{digest[:16]}"
    with suppress(RespellError, OSError):
        return AdaptiveModel.load(folder, prepared=True)
    shutil.rmtree(folder, ignore_errors=True)
    _log.info("Preparing the language %s for this machine: some seconds, once", language)
    model = _indexed(language, pack, ())
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        if not folder.exists():  # Another process may have been quicker, and be using it.
            model.save(folder, prepared=True)
    except (RespellError, OSError):
        if not os.path.isdir(folder):  # noqa: PTH112 - Path.is_dir raises if it is shut
            _log.info("%s cannot be written, so the next run will prepare it again", folder.parent)
    with suppress(OSError):
        # Each takes up to 300 MB, and an upgrade or a rebuilt pack leaves one behind.
        for old in sorted(folder.parent.glob(f"{language}-*"), key=os.path.getmtime)[:-_CACHED]:
            shutil.rmtree(old, ignore_errors=True)
    return model


def build_pack(
    lang: str,
    output: StrPath,
    modern: Sequence[StrPath],
    labels: Sequence[StrPath] = (),
    rules: Sequence[StrPath] = (),
) -> Pack:
    """Write a user's own pack. Any rules that respell has for the language go in too."""
    language = resolve_language(lang)
    check_outputs([output], files_under(path_list([*modern, *labels, *rules])))
    all_rules = [*own_rules(language), *chain.from_iterable(read_rules(Path(x)) for x in rules)]
    data = read_training_data(language, (), labels, None)
    labelled = Labelled([*data.labelled, *([pair] for pair in data.dictionary)])
    pack = count_pack(About(language), path_list(modern), [labelled], all_rules)
    warn_of_few_words(language, len(pack.modern.words) + len(word_forms(language)))
    pack.save(Path(output))
    return pack


def count_pack(
    about: About,
    modern: Sequence[Path],
    labelled: Sequence[Labelled],
    rules: Sequence[Rule],
    outdated: Collection[str] = (),
    settings: BuildSettings = BUILD,
) -> Pack:
    """Count modern text, and gather old spellings from labelled text and from rules."""
    language = about.language
    text = read_cased_modern(modern, language, MAX_MODERN_TOKENS)
    counts, cases = ModernCounts.of(text.collection), count_cases(text, language)
    attested = counts.in_text + settings.least_count * (counts.in_tables + counts.in_lists > 0)
    ranked = [n for n in np.argsort(-attested, kind="stable").tolist() if _is_word(counts.words[n])]
    common = [counts.words[n] for n in ranked if attested[n] >= settings.least_count]
    # Novels have dialect and old spellings in them, so a list of forms is the better judge.
    known = set(map(str.lower, set(word_forms(language)).difference(outdated)))
    known.update(common[: settings.surely_modern] if known else common)
    spellings = Attested(language, labelled, known, settings)
    # A short text has too few words to show the rules on, so wordfreq's make up the number.
    frequent = list(dict.fromkeys([*common, *_frequent_words(language)]))
    made = respelled(frequent, [*rules, *shared_rules(frequent)], settings)

    numbers = {counts.words[n]: n for n in ranked[: settings.most_words]}
    archaic = archaic_forms(common, rules)
    words = sorted({*numbers, *archaic})
    # A word that the text lacks takes the last row, which is of zeros.
    rows = np.array([numbers.get(word, -1) for word in words], np.int64)
    places = np.full(len(counts.words) + 1, -1)
    places[np.append(rows[rows >= 0], -1)] = np.flatnonzero(np.append(rows >= 0, True))
    pairs = places[counts.pairs]
    is_kept = (pairs >= 0).all(axis=1)
    falling = np.sort(np.append(counts.pair_counts[is_kept], 0))[::-1]
    is_kept &= counts.pair_counts > falling[: settings.most_pairs + 1][-1]
    order = np.lexsort(pairs[is_kept].T[::-1])

    def of_words(column: np.ndarray) -> np.ndarray:
        return np.asarray(np.append(column[: len(counts.words)], 0)[rows])

    is_listed = of_words(counts.in_tables + counts.in_lists) > 0
    kept = ModernCounts(
        words,
        of_words(counts.in_text),
        np.zeros(len(words)),
        (is_listed | np.array([word in archaic for word in words], np.bool_)).astype(np.int32),
        pairs[is_kept][order].astype(np.int32),
        counts.pair_counts[is_kept][order],
        is_pruned=True,
    )
    effects = (np.append(of_words(x), x[len(counts.words) :]) for x in cases[2:])
    cases = CaseCounts(of_words(cases.small), of_words(cases.capital), *effects)
    edits = [*spellings.edits(), *made]
    return Pack(about, kept, cases, sorted(outdated), spellings.usual(), edits, spellings.fixed())


def _is_word(word: str) -> bool:
    return len(word) <= 40 and is_spelled(word)


def _frequent_words(language: str) -> list[str]:
    return list(filter(str.isalpha, word_frequencies(language, ())[0][:_LISTED_WORDS]))


def _indexed(language: str, path: Path | None, modern: Sequence[Path]) -> AdaptiveModel:
    if path is not None:
        # Without a name here, the forms can be freed once they are indexed.
        return ready_model(
            Pack.load(path),
            word_forms(language),
            read_cased_modern(modern, language, MAX_MODERN_TOKENS),
        )
    forms = word_forms(language)
    text = read_cased_modern(modern, language, MAX_MODERN_TOKENS)
    warn_of_few_words(language, len(text.collection.words) + len(forms))
    # Without a pack, old spellings come from the rules that hold for a whole script.
    short = sorted(form.lower() for form in forms[::7] if len(form) < 8)
    words = _frequent_words(language) or [*filter(_is_word, text.collection.words), *short]
    edits = respelled(words, [*own_rules(language), *shared_rules(words)])
    nothing = np.zeros(0, np.int64)
    cases = CaseCounts(nothing, nothing, np.zeros(0), np.zeros(0))
    pack = Pack(About(language), ModernCounts.empty(), cases, [], [], edits, [])
    return ready_model(pack, forms, text)


@cache
def _method() -> str:
    """Name all that a ready model depends on besides its pack."""
    package = Path(__file__).parents[1]
    names = "models/adaptive", "search", "languages", "languages/spellings"
    folders = (package / name for name in names)
    files = sorted(path for folder in folders for path in folder.iterdir() if path.is_file())
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
    return " ".join([digest, __version__, *map(version, ("simplemma", "wordfreq"))])
