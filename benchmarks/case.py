"""Measure case-sensitive accuracy, beside that of giving each word the case of its source."""

# With `--part test`, and the models of splits_and_merges.py. The last column counts the changes of
# case in 10,000 words of the gold's modern side.
#
#       Sources                  In any case  Source's case  Restored  Mended  Broken  Modern
#   de  wordfreq, 2,000 labels   85.75        72.19          76.60     434     11      14
#   de  Modern text              84.17        70.98          78.87     791     34      76
#   de  Modern text, all labels  91.91        76.59          86.35     964     28      53
#   en  wordfreq, 2,000 labels   92.96        81.93          82.41     132     56      39
#   en  Modern text              91.61        80.53          85.30     901     152     122
#   en  Modern text, all labels  95.27        83.77          88.79     953     163     119
#
# The German gold mostly writes a sentence's first word small, and respell keeps its capital. In the
# English dev set, most broken words start a line of verse, which a list of tokens does not show.

from itertools import chain

from word_corpora import CONDITIONS, Bench, modernized, parser

from respell.documents.pairs import historical_side
from respell.text.benchmark import is_word
from respell.text.typography import set_like

COLUMNS = (
    *("Corpus", "Condition", "In any case", "Source's case", "Restored case", "Mended", "Broken"),
    "Changes in 10,000 modern words",
)


def read(model, gold):
    """Return each word of the gold with its prediction, in the source's case and as it is."""
    tokens = historical_side(gold)
    predictions = model.read(tokens, [[False] * len(each) for each in tokens])
    return [
        (modern, set_like(word.lower(), historical, model.language), word)
        for (historical, modern), (word, *_) in zip(chain(*gold), chain(*predictions), strict=True)
        if is_word(historical) and is_word(modern)
    ]


def measure(model, gold):
    """Return the cells of a row, from `In any case` on."""
    words = read(model, gold)
    in_any_case = [modern.lower() == restored.lower() for modern, _, restored in words]
    rights = [(modern == by_source, modern == restored) for modern, by_source, restored in words]
    columns = in_any_case, *zip(*rights, strict=True)
    accuracies = [f"{100 * sum(right) / len(words):.2f}" for right in columns]
    changes = [by_source != restored for _, by_source, restored in read(model, modernized(gold))]
    damage = f"{10_000 * sum(changes) / len(changes):.0f}"
    return [*accuracies, rights.count((False, True)), rights.count((True, False)), damage]


def main():
    options = parser(__doc__).parse_args()
    bench = Bench(options.mirror, options.models)
    print("|", " | ".join(COLUMNS), "|")
    for corpus in options.corpora:
        for condition in options.conditions:
            if not CONDITIONS[condition].is_modernized:
                model, gold = bench.model(corpus, condition), bench.part(corpus, options.part)
                cells = corpus, condition, *measure(model, gold)
                print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
