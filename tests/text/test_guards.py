import itertools
import json
import random

import pytest

from respell.text import latin
from respell.text.hyphens import Hyphens
from respell.text.latin import LatinFinder
from respell.text.numerals import find_numerals
from respell.text.table import TokenTable
from respell.text.tokens import Tokenizer, unbroken
from respell.text.word_lists import listed_frequency


def found(finder, text, language):
    tokens = [token.text for token in Tokenizer(language).tokens(text)]
    return " ".join(tokens[at] for at in finder(tokens))


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "He saith, qui bene amat bene castigat, and so left", "qui bene amat bene castigat"),
        ("en", "to be paid per annum vel aliter as he will", "per annum vel aliter"),
        ("de", "vnd ſpricht / quod ſit calidæ naturæ / das iſt warm", "quod ſit calidæ naturæ"),
        (
            "es",
            "y dixo: fiat voluntas tua sicut in caelo, y callo",
            "fiat voluntas tua sicut in caelo",
        ),
        ("fr", "il diſt nunc dimittis ſeruum tuum puis mourut", "nunc dimittis ſeruum tuum"),
        (
            "it",
            "e disse: quod scripsi scripsi, et ideo tacuit",
            "quod scripsi scripsi et ideo tacuit",
        ),
        ("oc", "e ditz, omnia tempus habent, a son paire", "omnia tempus habent"),
        ("en", "Item to the same man for his bonus", ""),
        ("es", "et non quiso el rey que se fiziesse tal cosa contra sus vassallos", ""),
        ("pt", "nam sam tam grandes as cousas que se dizem cum tanta pressa", ""),
        ("it", "et io non so se questa cosa sia uera, ma per la gratia di Dio spero bene", ""),
        ("it", "et cum questa conditione se parti da noi, et ando ad habitare in uilla", ""),
        ("fr", "et celuy qui est si sage ne se doit iamais plaindre de sa fortune", ""),
        ("en", "haue xiij, iiij, xvij", ""),
        ("la", "qui bene amat bene castigat", ""),
    ],
)
def test_runs_of_latin(language, text, expected):
    assert found(LatinFinder(language, listed_frequency(language)).runs, text, language) == expected


def test_the_best_path_equals_brute_force():
    rng = random.Random(0)
    for _ in range(100):
        odds = [rng.uniform(-5, 5) for _ in range(rng.randint(1, 7))]
        switches = [rng.uniform(1, 4) for _ in odds]
        costs = [*switches, latin._SWITCH_AT_PUNCTUATION]
        scores = {
            path: sum(itertools.compress(odds, path))
            - sum(
                c for c, a, b in zip(costs, (False, *path), (*path, False), strict=True) if a != b
            )
            for path in itertools.product([False, True], repeat=len(odds))
        }
        assert tuple(latin._best_path(odds, switches)) == max(scores, key=scores.get)


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("de", "nim j. pfund, j ſag", "j"),
        ("en", "xiij men, iiij Xij and MDCXII or CIↃIↃXX", "xiij iiij Xij MDCXII CIↃIↃXX"),
        ("en", "I did mix a mild, vivid, civil lid, said Mr. D and I", ""),
        ("en", "Henry VI paid vi pence and ij more", "VI vi ij"),
        ("de", "nim ij lot vnd di wurtz", "ij"),
        ("de", "Anno M. D. XII. starb Karl V.", "M D XII V"),
        ("es", "yo vi a mi padre, y di mil gracias al vil", ""),
        ("es", "en el cap. vi de la ley, y capitulo li.", "vi li"),
        ("it", "Il libro di Pietro vi piace", ""),
        ("it", "IL LIBRO DI PIETRO", ""),
        ("fr", "Dix ans, le livre dix fois, tome IX", "IX"),
        ("sv", "vi ha vårt liv och vij med", ""),
        ("is", "hann var ij husi med .ij. monnum", "ij"),
    ],
)
def test_roman_numerals(language, text, expected):
    def numerals(tokens):
        return find_numerals(
            TokenTable.of([tokens]), language, listed_frequency(language)
        ).nonzero()[0]

    assert found(numerals, text, language) == expected


@pytest.mark.parametrize(
    ("language", "token", "expected"),
    [
        ("en", "well-\nknown", "well - known"),
        ("en", "in-\nto", "into"),
        ("en", "col-\nor", "color"),
        ("en", "pre-\nand", "pre -  and"),
        ("en", "well\xad\nknown", "wellknown"),
        ("en", "for-\nsooth", "forsooth"),
        ("fr", "au¬\ntres", "autres"),
        ("fr", "dit¬\nelle", "dit - elle"),
        ("fr", "a-\nt", "a - t"),
        ("pt", "disse-\nlhe", "disse - lhe"),
        ("de", "heer⸗\nſpitzen", "heerſpitzen"),
        ("de", "Fre-\nund", "Freund"),
        ("de", "Nord-\nDeutsch-\nland", "Nord - Deutschland"),
        ("de", "DEUTSCH-\nLAND", "DEUTSCHLAND"),
        ("qaa", "well-\nknown", "wellknown"),
        ("qaa", "Nord-\nLand", "Nord - Land"),
    ],
)
def test_real_hyphens(language, token, expected):
    parts = Hyphens(language, listed_frequency(language), lambda word: False).split(token, {})
    assert " ".join(map(unbroken, parts)) == expected


@pytest.mark.parametrize("language", ["de", "pt"])
def test_the_shipped_counts_of_endings_are_those_of_the_word_list(language):
    shipped = json.loads(latin.ENDING_COUNTS.read_bytes())
    assert shipped[language] == latin.count_endings(language), "run benchmarks/latin_endings.py"
