"""Measure the guards for Latin, Roman numerals and real hyphens. No model is trained."""

# The rows are the dev sets, and `fr` is Ellain's treatise of 1606 from FreEMnorm, as `align` pairs
# it. Changes of case and of the long s alone are not counted. In brackets are the held words that
# the gold changes. Most are Latin or numerals that it respells, which `--show` lists.
#
#       Gold changes  Held as Latin  Held as numerals  Prose recall  Verse recall
#   de  4,387         43 (5)         18 (8)            74, 95, 99    44, 75, 94
#   es  3,234         4 (0)          4 (1)             44, 75, 89    25, 52, 80
#   pt  9,341         11 (5)         3 (2)             37, 65, 88    27, 55, 78
#   hu  14,166        6 (1)          7 (6)             53, 81, 95    31, 58, 86
#   is  3,191         0 (0)          13 (10)           73, 94, 97    43, 72, 90
#   sl  2,919         15 (3)         5 (1)             60, 84, 96    41, 67, 86
#   sv  906           3 (1)          2 (0)             66, 89, 97    41, 72, 87
#   en  2,979         0 (0)          2 (0)             71, 94, 99    43, 76, 91
#   fr  854           9 (0)          0 (0)             58, 84, 98    24, 56, 77
#
# Recall is the percentage of Latin words that are held, for runs of 3, 5 and 10 words at random
# places with no punctuation around them. The prose is 142 words composed for this script. The verse
# is 163 words of Filelfo's satires, from OCR-D's page `petrarca_psalmi_1506_0012`. The costs of
# changing language were chosen on these two and on the training sets.
#
#   Kept at a line end  Real hyphens of modern novels  A printer's hyphens in old dev words
#   en                  64.4% of 5,125                 0.5% of 3,187
#   pt                  71.2% of 12,958                1.4% of 9,111
#
# The thresholds were chosen on the same novels. The commonest English misses are words that are now
# written as one, such as `to-morrow`.

import argparse
import random
import re
from itertools import chain, islice
from pathlib import Path

from respell.documents.pairs import read_pairs
from respell.files import read_lines
from respell.text.folding import round_letters
from respell.text.hyphens import Hyphens
from respell.text.latin import LatinFinder
from respell.text.numerals import roman_numerals
from respell.text.tokens import Tokenizer, is_spelled
from respell.text.word_lists import listed_frequency

CORPORA = {
    "de": "histnorm/datasets/historical/german/*.{part}.txt*",
    "es": "histnorm/datasets/historical/spanish/*.{part}.txt*",
    "pt": "histnorm/datasets/historical/portuguese/*.{part}.txt*",
    "hu": "histnorm/datasets/historical/hungarian/*.{part}.txt*",
    "is": "histnorm/datasets/historical/icelandic/*.{part}.txt*",
    "sl": "histnorm/datasets/historical/slovene/*.{part}.txt*",
    "sv": "histnorm/datasets/historical/swedish/*.{part}.txt*",
    "en": "english-shakespeare/{part}.tsv*",
}
MALFORMED_LINES = {("de", "train"): (16413,)}
MODERN = {"en": "modern/en/eltec.txt.xz", "pt": "modern/pt/eltec-respelled.txt.xz"}
RUN_LENGTHS = (3, 5, 10)
TRIALS = 300

# Composed for this benchmark: a charter, a herbal, a sermon and a letter.
LATIN = """
Nouerint vniuersi praesentes literas inspecturi quod nos abbas et conuentus monasterij vendidimus
honesto viro molendinum nostrum situm iuxta fluuium cum pratis pascuis et siluis ad idem
pertinentibus pro quadraginta florenis quos in parata pecunia recepimus. In cuius rei testimonium
sigillum nostrum duximus apponendum. Haec herba nascitur in locis humidis et vmbrosis folia habet
oblonga florem luteum radicem vero crassam et amaram. Succus eius cum melle mixtus oculorum
caliginem discutit vulnera recentia glutinat et dolorem capitis mitigat. Qui diuitias congregat
nescit cui eas relinquat nam vita hominis velut vmbra transit nec quisquam horam mortis suae
praeuidere potest. Vigilate ergo fratres carissimi et pauperibus dum tempus superest subuenite.
Literas tuas heri accepi ex quibus intellexi te iam conualuisse quod mihi gratissimum fuit. Libros
quos petieras proximo nuncio mittam si modo bibliopola promissa seruauerit. Interim cura vt valeas
et amicos communes meo nomine diligenter saluta.
"""


def sentences_of(mirror, language, part):
    paths = sorted(mirror.glob(CORPORA[language].format(part=part)))
    skipped = MALFORMED_LINES.get((language, part), ())
    sentences = (sentence for path in paths for sentence in read_pairs(path, skipped))
    return [s[start : start + 200] for s in sentences for start in range(0, len(s), 200)]


def is_changed(pair):
    """Case and the shapes of s and r aside: the German gold rounds them in Latin too."""
    historical, modern = (round_letters(word.lower()) for word in pair)
    return is_spelled(pair.historical) and bool(modern) and historical != modern


def held_back(sentences, guard, show):
    """Count the words that a guard holds, and those of them that the gold changes."""
    held = wrongly = 0
    for sentence in sentences:
        pairs = [sentence[at] for at in guard([pair.historical for pair in sentence])]
        held, wrongly = held + len(pairs), wrongly + sum(map(is_changed, pairs))
        if show and any(map(is_changed, pairs)):
            print("   ", *(">".join(p) if is_changed(p) else p.historical for p in pairs))
    return f"{held} | {wrongly}"


def recall(finder, sentences, latin, length):
    """Put runs of Latin words, with no mark around them, at random places in the sentences."""
    rng, found = random.Random(0), 0
    for _ in range(TRIALS):
        tokens = [pair.historical for pair in rng.choice(sentences)]
        at, start = rng.randrange(len(tokens) + 1), rng.randrange(len(latin) - length)
        tokens[at:at] = latin[start : start + length]
        found += sum(at <= place < at + length for place in finder.runs(tokens))
    return f"{100 * found / TRIALS / length:.0f}"


def words_of(text):
    return [token.text for token in Tokenizer("la").tokens(text) if is_spelled(token.text)]


def hyphen_rates(mirror, language, sentences):
    """Break modern compounds at their hyphens, and old words before a consonant and a vowel."""
    hyphens = Hyphens(language, listed_frequency(language), lambda word: False)
    text = " ".join(islice(read_lines(mirror / MODERN[language]), 20_000))
    real = re.findall(r"(?<![\w-])([^\W\d_]+)-([^\W\d_]+)(?![\w-])", text)
    printed = [
        (pair.historical[: cut.start()], pair.historical[cut.start() :])
        for pair in chain(*sentences)
        if pair.historical.isalpha() and pair.modern.isalpha()
        for cut in re.finditer("(?<=..)[b-df-hj-np-tv-xz](?=[aeiouy].)", pair.historical)
    ]
    for name, halves in (("real hyphens", real), ("printer's hyphens", printed)):
        kept = sum(len(hyphens.split("-\n".join(pair), {})) > 1 for pair in halves)
        print(f"{language}: {100 * kept / len(halves):.1f}% of {len(halves):,} {name} are kept")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mirror", type=Path, help="the data mirror")
    parser.add_argument("--part", choices=["train", "dev"], default="dev")
    parser.add_argument("--latin", type=Path, help="a text file of more Latin")
    parser.add_argument("--french", type=Path, help="pairs of old and modern French")
    parser.add_argument("--show", action="store_true", help="print what is wrongly held back")
    arguments = parser.parse_args()
    samples = [words_of(LATIN)]
    if arguments.latin:
        samples.append(words_of("\n".join(read_lines(arguments.latin))))
    print("words of Latin:", *map(len, samples))
    print(f"| | changed | Latin | wrongly | numerals | wrongly | recall at {RUN_LENGTHS} words |")
    corpora = {x: sentences_of(arguments.mirror, x, arguments.part) for x in CORPORA}
    if arguments.french:
        corpora["fr"] = read_pairs(arguments.french)
    for language, sentences in corpora.items():
        frequency = listed_frequency(language)
        finder = LatinFinder(language, frequency)

        def numerals(tokens, language=language, frequency=frequency):
            return roman_numerals(tokens, language, frequency)

        cells = [
            language,
            f"{sum(map(is_changed, chain(*sentences))):,}",
            *(held_back(sentences, guard, arguments.show) for guard in (finder.runs, numerals)),
            *(", ".join(recall(finder, sentences, x, n) for n in RUN_LENGTHS) for x in samples),
        ]
        print(f"| {' | '.join(cells)} |")
    for language in MODERN:
        hyphen_rates(arguments.mirror, language, corpora[language])


if __name__ == "__main__":
    main()
