"""The languages that respell knows: their codes, their word forms, and which one a text is in."""

import gzip
import logging
import re
import textwrap
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from itertools import chain, islice
from pathlib import Path

import langcodes
import msgpack

from respell.errors import RespellError
from respell.text.letters import modern_letters

_WITHOUT_SPACES = frozenset({"bo", "dz", "ja", "km", "lo", "lzh", "my", "th", "wuu", "yue", "zh"})
# wordfreq has one list for Bosnian, Croatian and Serbian, and that in Latin letters.
_WORDFREQ_NAMES = {"bs": "sh", "hr": "sh", "no": "nb", "sr-Latn": "sh"}
_CODE = re.compile(r"[a-z][a-z0-9-]{1,34}")
_NUMBER = re.compile(r"\d[\d.,]")

_FEWEST_WORDS, _MOST_WORDS = 20, 2000
_COMMON_WORDS = 500
# A text with this share of its language's common words is taken to be in it.
_FITTING_SHARE = 0.45
_BETTER_FIT = 1.4

_log = logging.getLogger(__name__)

# simplemma has one dictionary for Bosnian, Croatian and Serbian.
_SIMPLEMMA_NAMES = {"sh": "hbs", "fil": "tl"}


def resolve_language(code: str) -> str:
    """Return the short code of a language: `pt` for `pt-BR`, and `de` for `deu` or `ger`."""
    language = code.strip().lower().replace("_", "-")
    if not _CODE.fullmatch(language):
        raise RespellError(f"{code!r} is not a language code", fix=_choices())
    if langcodes.tag_is_valid(language):
        tag = langcodes.Language.get(language).prefer_macrolanguage()
        language = _WORDFREQ_NAMES.get(f"{tag.language}-{tag.script}", tag.language or language)
        language = _WORDFREQ_NAMES.get(language, language)
    if language in _WITHOUT_SPACES:
        raise RespellError(
            f"{code!r} is written without spaces between words, and respell works word by word"
        )
    return language


def built_in_languages(*, with_forms: bool = False) -> list[str]:
    """Return the languages that need no modern text: wordfreq's, and if asked simplemma's."""
    forms = languages_with_forms() if with_forms else set()
    return sorted({*_short_lists(), *forms} - _WITHOUT_SPACES)


def require_built_in(language: str, *, with_forms: bool = False) -> None:
    """Refuse a language that respell has no modern words of."""
    if language not in built_in_languages() and not (
        with_forms and language in built_in_languages(with_forms=True)
    ):
        cause = f"there is no built-in word list for {language!r}"
        if language in languages_with_forms():
            fix = "Give modern text with --modern, or use the adaptive model without --no-pack."
            raise RespellError(cause, fix=fix)
        raise RespellError(cause, fix=_choices(with_forms=with_forms))


def warn_of_another_language(language: str, sentences: Sequence[Sequence[str]]) -> None:
    """Warn if py3langid names another language, and its common words do fit the text better.

    Alone, an identifier takes much old spelling for a related language, or for Latin.
    """
    tokens = islice(filter(str.isalpha, chain.from_iterable(sentences)), _MOST_WORDS)
    words = [modern_letters(token, language).casefold() for token in tokens]
    if len(words) < _FEWEST_WORDS or language not in built_in_languages():
        return
    if (own_share := _common_share(words, language)) >= _FITTING_SHARE:
        return
    least = _BETTER_FIT * own_share
    if not (better := [one for one in built_in_languages() if _common_share(words, one) > least]):
        return
    import py3langid  # Its model takes half a second to load.

    other = py3langid.classify(" ".join(words))[0]
    if (other := _WORDFREQ_NAMES.get(other, other)) in better:
        _log.warning("the text does not look like %s: try --lang %s", language, other)


def _common_share(words: Sequence[str], language: str) -> float:
    return sum(map(common_words(language).__contains__, words)) / len(words)


def common_words(language: str) -> set[str]:
    """Return what `wordfreq.top_n_list` does, from the start of a list and not all of it."""
    with gzip.open(_short_lists()[language]) as file:
        unpacker = msgpack.Unpacker(file, read_size=1 << 13)
        ranks = islice(unpacker, 1, unpacker.read_array_header())  # A header comes first.
        words = (word for word in chain.from_iterable(ranks) if not _NUMBER.match(word))
        return set(islice(words, _COMMON_WORDS))


@cache
def _short_lists() -> dict[str, Path]:
    """Find wordfreq's files without importing it, which takes longer than a short text."""
    package = find_spec("wordfreq")
    assert package is not None
    files = Path(str(package.origin)).with_name("data").glob("small_*.msgpack.gz")
    return {file.name.removeprefix("small_").split(".")[0]: file for file in files}


def _choices(*, with_forms: bool = True) -> str:
    codes = " ".join(built_in_languages(with_forms=with_forms))
    return textwrap.fill(
        f"Name the modern language by one of these codes: {codes}. "
        "For any other, give `respell train` its modern text or a word list with --modern.",
        width=90,
    )


def languages_with_forms() -> set[str]:
    """Return the languages that simplemma has, by respell's codes."""
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    codes = {theirs: ours for ours, theirs in _SIMPLEMMA_NAMES.items()}
    return {codes.get(language, language) for language in SUPPORTED_LANGUAGES}


def word_forms(language: str) -> list[str]:
    """Return a language's forms with their capitals, or none if simplemma lacks it."""
    from simplemma.strategies import DefaultDictionaryFactory  # A ready model does without it.

    if language not in languages_with_forms():
        return []
    # A cache would keep the lemmas in memory too.
    factory = DefaultDictionaryFactory(cache_max_size=0)
    dictionary = factory.get_dictionary(_SIMPLEMMA_NAMES.get(language, language))
    return list(filter(str.isalpha, dictionary))
