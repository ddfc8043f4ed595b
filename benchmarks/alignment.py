"""Flatten gold pairs into two texts, damage them, and see how many pairs `align` recovers."""

# The texts get different lines and punctuation. At each word, one loses 20 to 200 words with a
# chance of 0.1%, a stretch is reworded with 0.3%, and the word is replaced, added or dropped with
# 1%. A pair counts as right as often as the undamaged gold has it. Precision / recall on the dev
# sets, in percent:
#
#       Gold pairs  All           Changed words  Splits and merges
#   de  7,814       99.9 / 99.5   99.9 / 99.2    99.1 / 91.0
#   es  10,093      100.0 / 98.8  100.0 / 97.4
#   pt  23,453      100.0 / 98.8  100.0 / 97.8
#   hu  15,069      100.0 / 99.3  100.0 / 99.2
#   is  4,940       100.0 / 99.5  99.9 / 99.2
#   sl  4,606       100.0 / 99.2  100.0 / 98.6
#   sv  1,952       99.9 / 99.3   99.9 / 98.4
#   en  13,258      100.0 / 99.9  100.0 / 99.7   97.3 / 97.3
#
# Empty cells have under 20 cases. The English gold was itself aligned by edit distance, so its row
# is optimistic. Rewording draws random words, which are easier to tell than an editor's near
# synonyms. With `--part train --languages pt --words N`, 50,000 words take about 3 CPU seconds and
# 200,000 about 11, on one core of an AMD EPYC.

import argparse
import random
import tempfile
import time
from collections import Counter
from itertools import chain
from pathlib import Path

from guards import CORPORA, sentences_of

import respell
from respell.documents.pairs import Pair, read_pairs
from respell.text.tokens import Tokenizer, is_word, plain_form

PASSAGE, STRETCH, WORD = 0.001, 0.003, 0.01
"""The chances at each word that a passage is left out, a stretch reworded, or a word changed."""


def usable(sentences, tokenizer):
    """Keep the pairs of words, since only those have a place that both texts agree on."""

    def is_words(form):
        return bool(form) and [t.text for t in tokenizer.tokens(form)] == form.split(" ")

    return [
        Pair(*map(plain_form, pair))
        for pair in chain(*sentences)
        if all(is_words(form) and all(map(is_word, form.split())) for form in pair)
    ]


def flatten(pairs, rng, damage):
    """Return two texts with their own lines and punctuation, and the pairs that both have."""
    texts, gold, at = ([], []), [], 0
    while at < len(pairs):
        chance = rng.random() / damage if damage else 1
        length = 1
        if chance < PASSAGE:
            side, length = rng.randrange(2), rng.randint(20, 200)
            texts[side].extend(pair[side] for pair in pairs[at : at + length])
        elif chance < PASSAGE + STRETCH:
            length = rng.randint(3, 15)
            texts[0].extend(pair.historical for pair in pairs[at : at + length])
            texts[1].extend(rng.choice(pairs).modern for _ in range(rng.randint(3, 15)))
        elif chance < PASSAGE + STRETCH + WORD:
            texts[0].extend([pairs[at].historical] * rng.randrange(2))
            texts[1].extend([rng.choice(pairs).modern] * rng.randrange(2))
        else:
            gold.append(pairs[at])
            for text, form in zip(texts, pairs[at], strict=True):
                text.append(form)
        at += length
    gaps = [" "] * 30 + [", ", ", ", "; ", ". ", "\n", "\n", "\n"]
    return *("".join(word + rng.choice(gaps) for word in text) for text in texts), gold


def recovered(old, modern, language):
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("old.txt", "modern.txt", "pairs.tsv")]
        for path, text in zip(paths, (old, modern), strict=False):
            path.write_text(text, encoding="utf-8")
        respell.align(*paths[:2], output=paths[2], lang=language)
        return [pair for pair in chain(*read_pairs(paths[2])) if is_word(pair.historical)]


def rates(found, gold, counts):
    """Return precision and recall. A pair is right as often as the gold has it."""
    found, gold = (Counter(filter(counts, pairs)) for pairs in (found, gold))
    right = (found & gold).total()
    if min(found.total(), gold.total()) < 20:
        return ""
    return f"{100 * right / found.total():.1f} / {100 * right / gold.total():.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mirror", type=Path, help="the data mirror")
    parser.add_argument("--part", choices=["train", "dev"], default="dev")
    parser.add_argument("--damage", type=float, default=1.0, help="a factor on the chances")
    parser.add_argument("--words", type=int, default=30_000, help="the most of each corpus")
    parser.add_argument("--languages", nargs="+", default=list(CORPORA))
    arguments = parser.parse_args()
    kinds = (
        lambda pair: True,
        lambda pair: pair.historical.lower() != pair.modern.lower(),
        lambda pair: pair.historical.count(" ") != pair.modern.count(" "),
    )
    recovered("to compile the kernel", "to compile the kernel", "en")
    print("| | pairs | all | changed | splits and merges | CPU seconds |")
    for language in arguments.languages:
        sentences = sentences_of(arguments.mirror, language, arguments.part)
        pairs = usable(sentences, Tokenizer(language))[: arguments.words]
        old, modern, gold = flatten(pairs, random.Random(0), arguments.damage)
        start = time.process_time()
        found = recovered(old, modern, language)
        cells = " | ".join(rates(found, gold, kind) for kind in kinds)
        print(f"| {language} | {len(gold):,} | {cells} | {time.process_time() - start:.1f} |")


if __name__ == "__main__":
    main()
