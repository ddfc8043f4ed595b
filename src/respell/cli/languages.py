"""Languages by their names: the list that `respell languages` prints, and the code for a name."""

import textwrap
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from respell.errors import RespellError

# langcodes knows names only with a further, large package.
_LISTED = """ar Arabic, ast Asturian, bg Bulgarian, bn Bengali, ca Catalan, cs Czech, cy Welsh,
da Danish, de German, el Greek, en English, enm Middle English, eo Esperanto, es Spanish,
et Estonian, fa Persian, fi Finnish, fil Filipino, fr French, ga Irish, gd Scottish Gaelic,
gl Galician, grc Ancient Greek, gv Manx, he Hebrew, hi Hindi, hu Hungarian, hy Armenian,
id Indonesian, is Icelandic, it Italian, ka Georgian, ko Korean, la Latin, lb Luxembourgish,
lt Lithuanian, lv Latvian, mk Macedonian, ml Malayalam, ms Malay, nb Norwegian, nl Dutch,
nn Nynorsk, pl Polish, pt Portuguese, ro Romanian, ru Russian, se Northern Sami, sh Bosnian,
sh Croatian, sh Serbo-Croatian, sk Slovak, sl Slovene, sl Slovenian, sq Albanian, sv Swedish,
sw Swahili, ta Tamil, tr Turkish, uk Ukrainian, ur Urdu, vi Vietnamese"""
_CODES = {name: code for code, name in (x.split(maxsplit=1) for x in _LISTED.split(","))}
_NO_MEASUREMENT = "not measured"


@contextmanager
def suggesting_a_code(language: str | None) -> Iterator[None]:
    """If a language's name is refused as a code, say what its code is.

    It is not taken for the code, since with modern text any word may name a language of one's own.
    """
    try:
        yield
    except RespellError as error:
        name = (language or "").strip().title()
        if name not in _CODES or repr(language).lower() not in error.cause.lower():
            raise
        cause = f"{language!r} is the name of a language, and respell needs its code"
        raise RespellError(cause, fix=f"Write {_CODES[name]} for {name}.") from None


def list_languages(arguments: Namespace) -> None:
    """Print a line for each language, or for one with the sources of its pack."""
    from respell.languages.built_in import (
        built_in_languages,
        languages_with_forms,
        require_built_in,
        resolve_language,
    )
    from respell.languages.pack import measured_accuracy, read_about, shipped_packs

    packs = {language: read_about(path) for language, path in shipped_packs().items()}
    knowledge = {"pack": packs, "word forms": languages_with_forms()}
    knowledge["word list"] = set(built_in_languages())
    languages = sorted(built_in_languages(with_forms=True), key=lambda code: code not in packs)
    if arguments.lang is not None:
        languages = [resolve_language(arguments.lang)]
        require_built_in(languages[0], with_forms=True)
    accuracy = measured_accuracy()
    rows = [("code", "knows", "old spellings", "word accuracy")] + [
        (
            code,
            ", ".join(name for name, codes in knowledge.items() if code in codes),
            packs[code].period if code in packs else "-",
            accuracy.get(code, _NO_MEASUREMENT),
        )
        for code in languages
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    if arguments.lang is None:
        print(_names(languages))
    elif languages[0] in packs:
        print("\nThe pack was counted from:")
        for credit, licence in packs[languages[0]].sources:
            print(f"- {credit} ({licence})")


def _names(languages: Iterable[str]) -> str:
    """Return the names in alphabetical order, each on one line with its code."""
    known = set(languages)
    entries = (f"{name} ({code})" for name, code in sorted(_CODES.items()) if code in known)
    unbroken = ", ".join(entry.replace(" ", "_") for entry in entries)
    return textwrap.fill(f"Names: {unbroken}.", 80, break_on_hyphens=False).replace("_", " ")
