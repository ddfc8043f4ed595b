"""The corpora and the models on which splits, merges and case are measured.

A corpus keeps its case and punctuation. Where its gold merges tokens, they are taken apart again.

`en` is the mirror's Shakespeare set, which is not published: Project Gutenberg's First Folio texts
of Julius Caesar (train), The Tempest (dev) and Macbeth (test), aligned automatically with its
modern editions. All six are in the public domain in the USA.
"""

import argparse
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import respell
from respell.documents.pairs import Pair, read_pairs, write_pairs
from respell.experiment.corpora import PARTS, load_part, read_corpora
from respell.experiment.splits import sample
from respell.models.adaptive.model import AdaptiveModel
from respell.text.tokens import plain_form

SHAKESPEARE = "en"


class Condition(NamedTuple):
    has_modern_text: bool
    labels: int
    """At most so many tokens of the training set."""
    is_modernized: bool = False
    """Whether the gold stands in for the historical text, so that nothing is to be done."""


CONDITIONS = {
    "wordfreq": Condition(False, 0),
    "wordfreq+2000": Condition(False, 2000),
    "text": Condition(True, 0),
    "text+all": Condition(True, 10**7),
    "modernized": Condition(False, 0, is_modernized=True),
}


class Bench(NamedTuple):
    mirror: Path
    models: Path

    def part(self, corpus, name):
        """Return the sentences of train, dev or test."""
        return _part(self.mirror, corpus, name)

    def model(self, corpus, condition):
        """Load a model, training it first if need be. Its text is that of all three parts."""
        folder = self.models / f"{corpus}-{condition}"
        if not folder.exists():
            with tempfile.TemporaryDirectory() as scratch:
                files = self._files(corpus, CONDITIONS[condition], Path(scratch))
                respell.train(corpus, pack=False, threads=1, **files).save(folder)
        return AdaptiveModel.load(folder)

    def _files(self, corpus, condition, scratch):
        train, dev, test = (self.part(corpus, name) for name in PARTS)
        labelled, rest = sample(train, condition.labels, "train 0")
        text = modernized(rest) if condition.is_modernized else rest + dev + test
        lines = ("\n".join(tokens) + "\n\n" for tokens in taken_apart(text))
        (scratch / "text.tsv").write_text("".join(lines), "utf-8")
        write_pairs(scratch / "labels.tsv", labelled)
        return {
            "text": scratch / "text.tsv",
            "labels": scratch / "labels.tsv" if labelled else (),
            "modern": self.mirror / "modern" / corpus if condition.has_modern_text else (),
        }


@cache
def _part(mirror, corpus, name):
    if corpus == SHAKESPEARE:
        sentences = read_pairs(mirror / f"english-shakespeare/{name}.tsv")
    else:
        row = read_corpora()[corpus]
        paths = [mirror / source.path for source in row.sources(name)]
        sentences = load_part(paths, row.segments, row.skipped(name), raw=True)
    return [[Pair(*map(plain_form, pair)) for pair in sentence] for sentence in sentences]


def taken_apart(sentences):
    """Return the historical tokens as they stood on the page."""
    return [[token for old, _ in pairs for token in old.split()] for pairs in sentences]


def modernized(sentences):
    """Return the modern side, labelled with itself."""
    return [[Pair(w, w) for _, new in pairs for w in new.split()] for pairs in sentences]


def all_joinable(sentences):
    return [[True] * len(tokens) for tokens in sentences]


def spans(sentences) -> Iterator[tuple[int, int, Pair]]:
    """Yield each pair, with its start and end among all the tokens that were taken apart."""
    end = 0
    for pairs in sentences:
        for pair in pairs:
            start, end = end, end + len(pair.historical.split())
            yield start, end, pair


def parser(description, *, with_choices=True):
    """Return a parser of the arguments that make a `Bench`, and choose what to measure."""
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("mirror", type=Path, help="the data mirror")
    arguments.add_argument("models", type=Path, help="a folder in which trained models are kept")
    if not with_choices:
        return arguments
    arguments.add_argument("--part", choices=["dev", "test"], default="dev")
    arguments.add_argument("--corpora", nargs="+", default=["de", SHAKESPEARE])
    arguments.add_argument("--conditions", nargs="+", choices=CONDITIONS, default=list(CONDITIONS))
    return arguments
