"""How many words of modern text `--lang` changes. The target is at most 1 in 2,000.

    ./run python benchmarks/modern_text.py [LANGUAGE=FILE ...]

The texts are the second halves of the `held-out` collection, which neither the packs nor the
caution's weights have seen, and any files that are named. A change of case counts too.
"""

# These words are changed, of 8,000 to 11,500 a language. Beside the PUD treebanks, the texts are
# UD_Hungarian-Szeged, the transcribed speech of UD_Slovenian-SST, and Dutch statutes.
#
#                       de  en  es  fr  hu  is  it  nl  pl  pt  ru  sl  sv
#   With --lang         0   0   0   3   0   0   0   0   0   0   0   0   0
#   With load_language  1   2   1   5   13  3   0   6   2   2   0   11  0
#
# `load_language` has not read the text. Some of its changes are misprints, and four of the Dutch
# ones are old spellings in an old statute.

import sys
import tempfile
from difflib import SequenceMatcher
from pathlib import Path

import respell
from respell.experiment.steps.packs import halves, held_out_texts

MOST = 1 / 2000


def changes(model: respell.Model, lines: list[str]) -> list[str]:
    found = []
    for line, result in zip(lines, model.normalize("\n\n".join(lines)).split("\n\n"), strict=True):
        old, new = line.split(), result.split()
        for kind, start, end, _, _ in SequenceMatcher(None, old, new, False).get_opcodes():
            found += old[start:end] if kind != "equal" else []
    return found


def main() -> None:
    texts = {}
    for language, text in held_out_texts().items():
        for step in (*text.needs, text):
            if not step.product.exists():
                step.run()
        texts[language] = halves(text)[1]
    for language, _, path in (argument.partition("=") for argument in sys.argv[1:]):
        texts[language] = list(filter(None, Path(path).read_text("utf-8").splitlines()))

    print("language\twords\tchanged as it comes\tchanged by --lang\twhich")
    worst = 0.0
    for language, lines in sorted(texts.items()):
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "text.txt")).write_text("\n\n".join(lines), "utf-8")
            models = respell.load_language(language), respell.train(language, text=file)
        ready, trained = (changes(model, lines) for model in models)
        words = sum(len(line.split()) for line in lines)
        print(language, words, len(ready), len(trained), *sorted({*ready, *trained}), sep="\t")
        worst = max(worst, len(ready) / words, len(trained) / words)
    sys.exit(worst > MOST)


if __name__ == "__main__":
    main()
