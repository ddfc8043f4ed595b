"""Measure the adaptive model's splits and merges, and its accuracy with and without them."""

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
