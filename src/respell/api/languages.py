"""Language codes."""

import re
import textwrap

import langcodes
import wordfreq

from respell.errors import RespellError

_WITHOUT_SPACES = frozenset({"bo", "dz", "ja", "km", "lo", "lzh", "my", "th", "wuu", "yue", "zh"})
# wordfreq has one list for Bosnian, Croatian and Serbian, and that in Latin letters.
_WORDFREQ_NAMES = {"bs": "sh", "hr": "sh", "no": "nb", "sr-Latn": "sh"}
_CODE = re.compile(r"[a-z][a-z0-9-]{1,34}")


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


def built_in_languages() -> list[str]:
    """Return the languages that need no modern text, because wordfreq has their words."""
    return sorted(set(wordfreq.available_languages()) - _WITHOUT_SPACES)


def require_built_in(language: str) -> None:
    """Refuse a language that respell has no modern words of."""
    if language not in built_in_languages():
        raise RespellError(f"there is no built-in word list for {language!r}", fix=_choices())


def _choices() -> str:
    return textwrap.fill(
        f"Name the modern language by one of these codes: {' '.join(built_in_languages())}. "
        "For any other, give `respell train` its modern text or a word list with --modern.",
        width=90,
    )
