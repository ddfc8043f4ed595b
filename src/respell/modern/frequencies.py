"""Word frequencies from wordfreq, with the letters that its case folding took away."""

import re
from collections.abc import Mapping

import wordfreq

# German writes ß after a long vowel or a diphthong, unless the two s belong to two parts of a
# compound (aus-sehen, Kreis-stadt). The stems are few enough to list.
_STEM_WITH_SHARP_S = re.compile(
    r"""( (?: bei | hei | (?<![kp])rei | (?<!be)(?<!aus)wei | lei | mei | gei ) (?=ss(?!t[aäeoöruü]\w\w))
        | (?<!d)ie | drau | str[aä]u | scheu | preu | äu
        | au (?=ssen(?!d)(?!e\w) | sser(?!ie|vi))
        | gr[oö] | bl[oö] | st[oö] | kl[oö] | flö | so (?=ssen?$)
        | f[uü] (?!ssel) | gr[uü] | bü (?!ssel) | ^bu (?=sse$|ssgeld) | sü | mü (?=ssig)
        | stra | sp[aä] | mä | gefä | gesä | fr[aä] | verg[aä] | ^(?:be)?s[aä] (?=ss(?:en?|t)?$)
        | ^[aä] (?=ss(?:en)?$) | ma (?=ss(?![aeiy])) | (?:er|aus|an|mut)ma (?!ssiv|ssak)
        )ss""",
    re.VERBOSE,
)


def word_frequencies(language: str, attested: Mapping[str, float]) -> dict[str, float]:
    """Return wordfreq's words for the language with their frequencies, or none if it lacks it.

    wordfreq has `strasse` for `straße` and `λόγοσ` for `λόγος`. A word gets back the spelling
    that is commonest in `attested`, or else the one that the language's rules give.
    """
    if language not in wordfreq.available_languages():
        return {}
    frequencies: dict[str, float] = {}
    for centibels, words in enumerate(wordfreq.get_frequency_list(language)):
        frequencies.update(dict.fromkeys(words, 10 ** (-centibels / 100)))
    if language == "el":
        return {re.sub(r"(?<=\w)σ$", "ς", word): value for word, value in frequencies.items()}
    if language == "de":
        sharp = sorted((word for word in attested if "ß" in word), key=attested.__getitem__)
        unfolded = {word.casefold(): word for word in sharp}
        for folded in [word for word in frequencies if "ss" in word]:
            spellings = [word for word in (folded, unfolded.get(folded)) if word in attested]
            by_rule = restore_sharp_s(folded)
            best = max(filter(None, spellings), key=attested.__getitem__, default=by_rule)
            frequencies[best] = frequencies.pop(folded)
    return frequencies


def restore_sharp_s(word: str) -> str:
    """Write ß where German spelling since 1996 has it."""
    return _STEM_WITH_SHARP_S.sub(r"\1ß", word)
