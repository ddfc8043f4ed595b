"""Tell whether an `xml:lang` names the language that is being normalized."""

from functools import lru_cache

from langcodes import Language

_OLDER_STAGES = {
    "de": "gmh gml goh gsw nds",
    "el": "grc",
    "en": "ang enm sco",
    "es": "osp",
    "fr": "frm fro xno",
    "hu": "ohu",
    "is": "non",
    "nb": "no nn",
    "nl": "dum odt",
    "ru": "orv",
    "sh": "bs hr sr",
    "sv": "non",
}
_UNSPECIFIC = (None, "mis", "mul")


@lru_cache(maxsize=256)
def is_foreign(tag: str, language: str, declared: str) -> bool:
    """Tell whether text tagged `tag` is neither in `language`, nor in the one of its document.

    Latin is foreign even where the document says that it is in Latin.
    """
    code = _code(tag)
    if code in (*_UNSPECIFIC, language, *_OLDER_STAGES.get(language, "").split()):
        return False
    return code == "la" or code != _code(declared)


def _code(tag: str) -> str | None:
    try:
        return Language.get(tag.strip()).language
    except ValueError:
        return None
