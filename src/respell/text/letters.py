"""Letter forms: shapes, ligatures and signs that stand for today's letters whatever the word."""

import unicodedata
from functools import cache, lru_cache

import regex

NASAL_BAR = "\u0303"
"""A tilde stands for every stroke above a letter that replaces an n or an m."""
HOOK = "\u0315"
"""A comma above the right of a letter stands for every hook that replaces `er`."""

# Private-use code points of the Medieval Unicode Font Initiative and of the IMPACT project.
_PRIVATE_USE = """
    e1dc:Ñ e42c:ä e5b8:m̄ e5d2:m̄ e5dc:n̄ e644:ö e665:p̄ e681:q̄ e72b:ü e72d:uͦ e781:y e8b7:ß e8ba:ꝟ
    e8bf:que eada:ſt eba0:ſä eba1:ſh eba2:ſi eba3:ſl eba4:ſö eba5:ſp eba6:ſſ eba7:ſſi eba8:ſſl
    eba9:ſti ebaa:ſtr ebab:ſü ebac:ß eec4:ck eec5:ct eec9:fj eeca:fr eecb:ft eecd:fy eece:fft
    eecf:ffy eed6:pp eed7:pp eed9:tt eeda:tr eedb:ty eedc:tz efa1:æ f158:⁊ f1a6:us f219:e f220:i
    f223:m f4f9:ll f4fc:ſk f4ff:ſſt f501:c̄ f502:ch f505:ḡ f507:p̄ f509:que f50d:que f50f:q̄ f510:r̄
    f511:s̄ f517:c̄ f518:r̄ f519:m̄ f51b:d̕ f521:h f524:b̕ f525:h̕ f526:p̕ f527:v̕ f52c:sp f531:Ca
    f532:as f533:is f534:us f535:Qu f536:ra f537:ta
"""
_SHAPES = """
    ꝛ:r Ꝛ:R ꞃ:r ꞅ:s ꞇ:t ꝼ:f ꝺ:d Ꝺ:D ᵹ:g ƿ:w Ƿ:W Ʋ:U ʋ:v ẜ:ſ ẝ:ſ ﬀ:ff ﬁ:fi ﬂ:fl ﬃ:ffi ﬄ:ffl ﬅ:ſt ﬆ:st
    ĳ:ij Ĳ:IJ ꜩ:tz ꜳ:aa ꜵ:ao ꜷ:au ꜹ:av ꝏ:oo ꝡ:vy ȷ:j ꝰ:us ꝯ:con ꝑ:per Ꝑ:Per ꝓ:pro Ꝓ:Pro ꝝ:rum ꝟ:ver
    ʼ:'
"""
# These are letters of some alphabets, so only a language that is known to lack them loses them.
_OLD_IN = {
    "ʒ:z Ʒ:Z ı:i": "cs da de en es fr hu is it nl pl pt sl sv",
    "æ:ae Æ:Ae": "de en es it nl pt",
    "œ:oe Œ:Oe": "de en es it nl pt",
    "ů:u Ů:U": "de",
    "ѣ:е Ѣ:Е і:и І:И ѳ:ф Ѳ:Ф ѵ:и Ѵ:И": "ru",
}
# The letters with a tilde that are today's own, for the languages in which a macron is none.
_WITHOUT_TILDES = ("cs", "da", "de", "en", "fr", "hu", "is", "it", "nl", "pl", "sl", "sv")
_OWN_TILDES = dict.fromkeys(_WITHOUT_TILDES, "") | {"es": "ñ", "pt": "ãõ"}
_FOREIGN_NAME = regex.compile(r"\p{Lu}.*[ãõñāīōū]")
_BARS = str.maketrans(dict.fromkeys("\u0304\u0305", NASAL_BAR))
_HOOKS = str.maketrans(dict.fromkeys("\u0309\u0313\u035b\u1dce\u1de3", HOOK))
_VOWEL_ABOVE = regex.compile(r"(?<=[aouAOU])\u0364|(?<=[uU])\u0366")
_DROP_CAPITAL = regex.compile(r"^(\p{Lu})(\p{Lu})(?=\p{Ll}(?<!^..s$))")
_ABBREVIATED = regex.compile(rf"(\p{{L}})([{NASAL_BAR}{HOOK}])(?=([bmp]?))")
_UNKNOWN = regex.compile(r"[\p{Co}\ufffd]")


def plain_letters(token: str, language: str) -> str:
    """Return `token` with one shape for each letter, and one sign for each kind of abbreviation.

    The long s stays in Slovene, whose Bohorič alphabet has it as a letter of its own.
    """
    return token if token.isascii() else _plain_letters(token, language)


@lru_cache(maxsize=1 << 13)
def _plain_letters(token: str, language: str) -> str:
    plain = _reshaped(token, language)
    if language in _OWN_TILDES:
        plain = _composed(_with_one_sign(plain))
    return plain if language == "sl" else plain.replace("ſ", "s")


def modern_letters(token: str, language: str) -> str:
    """Return `token` in today's letters, with its spelling as it is.

    This is for a word that no model may change, so abbreviations get their commonest reading.
    Names such as `Muñoz` and `Tōkyō` keep their marks.
    """
    word = token if token.isascii() else _reshaped(token, language).replace("ſ", "s")
    if word[:2].lower() == "vv":
        word = ("W" if word[0] == "V" else "w") + word[2:]
    if word[:2].isupper():
        word = _DROP_CAPITAL.sub(lambda match: match[1] + match[2].lower(), word)
    if language in _OWN_TILDES and not word.isascii() and not _FOREIGN_NAME.match(word):
        own = _OWN_TILDES[language]
        word = _composed(_ABBREVIATED.sub(lambda at: _expanded(at, own), _with_one_sign(word)))
    if "ʼ" in token:
        word = word.replace("'", "ʼ")
    return token if word == _composed(token) else word


def unknown_letters(token: str) -> list[str]:
    """Return the private-use letters of `token` that respell has no reading of."""
    return [] if token.isascii() else _UNKNOWN.findall(token.translate(_shapes("")))


def _reshaped(token: str, language: str) -> str:
    if token == "ꝛc":  # The round r has the shape of the Tironian et.
        return "etc"
    word = token.translate(_shapes(language))
    if token.isupper() and len(token) > 1 and "ß" not in token:
        word = word.upper()
    return _composed(_VOWEL_ABOVE.sub(lambda mark: "\u0308" * (mark[0] == "\u0364"), word))


def _with_one_sign(word: str) -> str:
    return unicodedata.normalize("NFD", word).translate(_BARS).translate(_HOOKS)


def _expanded(match: regex.Match[str], own_tildes: str) -> str:
    letter, sign, following = match.groups()
    if sign == HOOK:
        return f"{letter}er"
    if _composed(letter + sign).lower() in own_tildes:
        return str(match[0])
    if letter.lower() == "q":
        return f"{letter}ue"
    return f"{letter}{'m' if following or letter == 'm' else 'n'}"


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


@cache
def _shapes(language: str) -> dict[int, str]:
    own = [shapes for shapes, languages in _OLD_IN.items() if language in languages.split()]
    table = {ord(entry[0]): entry[2:] for entry in " ".join([_SHAPES, *own]).split()}
    return table | {
        int(entry[:4], 16): entry[5:].translate(table) for entry in _PRIVATE_USE.split()
    }
