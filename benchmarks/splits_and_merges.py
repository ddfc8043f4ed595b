"""Measure the adaptive model's splits and merges, and its accuracy with and without them."""

# With `--part test`. A model learns from the unlabelled text of all three parts, with no pack, and
# its labels come from the training set. The gold has 76 merges and 65 splits in de, and 87 and 50
# in en. Precision / recall are of the tokens that are merged or split, whatever form they get.
# Accuracy is over the gold's words in lower case: one to one, with splits only, and with both. The
# last column counts merges and splits in 10,000 words of the gold's modern side.
#
#       Sources                  Merges    Splits    Accuracy             Mended  Broken  Modern
#   de  wordfreq                 60 / 4    100 / 5   80.80, 80.82, 80.82  5       3       2.1
#   de  wordfreq, 2,000 labels   47 / 9    71 / 15   85.23, 85.34, 85.27  16      13      3.1
#   de  Modern text              85 / 14   80 / 6    83.82, 83.85, 83.93  14      3       6.2
#   de  Modern text, all labels  66 / 33   83 / 54   91.31, 91.42, 91.44  31      19      14.5
#   en  wordfreq                 100 / 26  100 / 12  90.03, 90.07, 90.21  29      0       0.0
#   en  wordfreq, 2,000 labels   95 / 41   88 / 14   92.57, 92.60, 92.81  41      4       0.0
#   en  Modern text              100 / 29  100 / 12  91.28, 91.32, 91.48  31      0       0.0
#   en  Modern text, all labels  96 / 51   74 / 34   94.96, 94.95, 95.19  41      5       0.6
#
# The German gold leaves apart many words that are one today, such as `bey einander`, and the
# weights learn that caution from it. The dev sets of es and sl have no merge or split, so they can
# only lose. sl had no part in the fitting.
#
#       wordfreq: one to one  Both   Modern text: one to one  Both
#   es  89.71                 89.70  92.27                    92.22
#   sl  82.15                 82.10  88.74                    88.74

from itertools import chain, pairwise

from word_corpora import CONDITIONS, Bench, all_joinable, modernized, parser, spans, taken_apart

from respell.text.benchmark import is_word

COLUMNS = (
    *("Corpus", "Condition", "Merges", "P", "R", "Splits", "P", "R"),
    *("One to one", "Splits only", "Both", "Mended", "Broken", "Changes in 10,000 modern words"),
)


def words(predictions):
    return [prediction.word.lower() for prediction in chain.from_iterable(predictions)]


def rights(gold, found):
    """Tell for each word of the gold whether its tokens, and no others, gave its form."""
    found = [*found, "the end"]
    return [
        bool(found[start] and found[end])
        and " ".join(filter(None, found[start:end])) == modern.lower()
        for start, end, (historical, modern) in spans(gold)
        if is_word(historical) and is_word(modern)
    ]


def merges_and_splits(found):
    heads = [start for start, word in enumerate(found) if word]
    merges = {(start, end) for start, end in pairwise([*heads, len(found)]) if end - start > 1}
    return merges, {(start, start + 1) for start in heads if " " in found[start]}


def gold_merges_and_splits(gold):
    shapes = [((start, end), end - start > 1, " " in new) for start, end, (_, new) in spans(gold)]
    merges = {span for span, several, spaced in shapes if several and not spaced}
    return merges, {span for span, several, spaced in shapes if spaced and not several}


def percent(part, whole, decimals=0):
    return f"{100 * part / whole:.{decimals}f}" if whole else ""


def measure(model, gold):
    """Return the cells of a row, from `Merges` on."""
    tokens = taken_apart(gold)
    both = words(model.read(tokens, all_joinable(tokens)))
    only_splits = words(model.read(tokens, [[False] * len(each) for each in tokens]))
    scored = [rights(gold, found) for found in (words(model.normalize(tokens)), only_splits, both)]
    cells = []
    for wanted, found in zip(gold_merges_and_splits(gold), merges_and_splits(both), strict=True):
        hits = len(wanted & found)
        cells += [len(wanted), percent(hits, len(found)), percent(hits, len(wanted))]
    cells += [percent(sum(right), len(right), 2) for right in scored]
    changes = list(zip(scored[0], scored[-1], strict=True))
    return [*cells, changes.count((False, True)), changes.count((True, False)), damage(model, gold)]


def damage(model, gold):
    """Count the merges and splits that `read` adds in the gold's modern side."""
    tokens = taken_apart(modernized(gold))
    before = set.union(*merges_and_splits(words(model.normalize(tokens))))
    after = set.union(*merges_and_splits(words(model.read(tokens, all_joinable(tokens)))))
    return f"{10_000 * len(after - before) / sum(map(is_word, chain(*tokens))):.1f}"


def main():
    options = parser(__doc__).parse_args()
    bench = Bench(options.mirror, options.models)
    print("|", " | ".join(COLUMNS), "|")
    for corpus in options.corpora:
        for condition in options.conditions:
            gold = bench.part(corpus, options.part)
            gold = modernized(gold) if CONDITIONS[condition].is_modernized else gold
            cells = corpus, condition, *measure(bench.model(corpus, condition), gold)
            print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
