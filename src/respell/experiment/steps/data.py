"""Steps that fetch files and turn historical corpora into training data."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from respell.documents.pairs import Pair, read_pairs, write_pairs
from respell.errors import RespellError
from respell.experiment import store
from respell.experiment.config import DEV_SAMPLE, PARAMS_FILE, Resplit
from respell.experiment.corpora import (
    LONGEST_SEGMENTS,
    PARTS,
    READERS,
    Corpus,
    Format,
    Part,
    Segments,
    is_scored,
    load_part,
    segment,
)
from respell.experiment.sheets import Source
from respell.experiment.splits import cut, split
from respell.experiment.step import IMPLIED, Step
from respell.files import atomic_write
from respell.models.base import TrainingData


@dataclass(frozen=True)
class Retrieve(Step):
    """Find or download files, and verify them. They are read in place, never copied."""

    method = "files"
    product_name = "verified.txt"
    sources: tuple[Source, ...]

    def run(self) -> None:
        """List where the files are."""
        places = self.paths()
        with atomic_write(self.product) as file:
            file.writelines(f"{place}\n" for place in places)

    def paths(self) -> list[Path]:
        """Return where the files are, verified anew: one may have been moved or edited since."""
        return [store.retrieve(source) for source in self.sources]


@dataclass(frozen=True)
class RetrieveCorpus(Retrieve):
    """Get a corpus that is not simply as many files of token pairs for each part."""

    sizes: dict[Part, int]
    """How many of the files each part has."""
    format: Format
    version: int
    """That of the format's reader."""


@dataclass(frozen=True)
class PrepareCorpus(Step):
    """Preprocess and segment the official training, dev and test sets."""

    method = "corpus"
    product_name = "test.tsv"
    files: Retrieve
    """The training files, then the dev files, then the test files."""
    segments: str
    skip_lines: dict[Part, tuple[int, ...]]
    limits: tuple[int, int] = field(default=LONGEST_SEGMENTS, kw_only=True, metadata=IMPLIED)

    def run(self) -> None:
        """Write a file of pairs for each part."""
        for part, segments in self._parts().items():
            write_pairs(self.folder / f"{part}.tsv", segments)

    def load(self, part: Part) -> Segments:
        """Read one part."""
        return read_pairs(self.folder / f"{part}.tsv")

    @property
    def format(self) -> Format:
        """How the files are read."""
        return self.files.format if isinstance(self.files, RetrieveCorpus) else "pairs"

    def paths(self) -> dict[Part, list[Path]]:
        """Return where the files of each part are."""
        sizes = dict.fromkeys(PARTS, len(self.files.sources) // len(PARTS))
        if isinstance(self.files, RetrieveCorpus):
            sizes = self.files.sizes
        paths = iter(self.files.paths())
        return {part: list(islice(paths, sizes[part])) for part in PARTS}

    def _parts(self) -> dict[Part, Segments]:
        return self._read(raw=False)

    def _read(self, *, raw: bool) -> dict[Part, Segments]:
        paths, parts = self.paths(), {}
        for part, files in paths.items():
            if self.format == "pairs":
                parts[part] = load_part(
                    files, self.segments, self.skip_lines[part], raw=raw, limits=self.limits
                )
            else:
                held_out = [] if part == "test" else paths["test"]
                pairs = list(READERS[self.format].read(files, held_out))
                parts[part] = segment(
                    pairs, self.segments, files[0], raw=raw, limits=self.limits, is_kept=is_scored
                )
        return parts


@dataclass(frozen=True)
class PrepareRawCorpus(PrepareCorpus):
    """Segment the official sets with their case and punctuation, as Tang et al. (2018) use them."""

    method = "raw_corpus"
    resplit: Resplit | None

    def _parts(self) -> dict[Part, Segments]:
        parts = self._read(raw=True)
        if self.resplit is None:
            return parts
        to_train, rest = cut(parts["test"], self.resplit.train)
        to_dev, test = cut(rest, self.resplit.dev)
        if not test:
            raise RespellError(
                f"{self.resplit.n} leaves nothing of the {sum(map(len, parts['test']))} test "
                f"tokens of {self.resplit.corpus}",
                path=PARAMS_FILE,
                fix="Move fewer tokens under `resplits`.",
            )
        return {"train": parts["train"] + to_train, "dev": parts["dev"] + to_dev, "test": test}


@dataclass(frozen=True)
class Split(Step):
    """Draw the labelled, unlabelled and dev data that the cells of one n and seed share."""

    method = "split"
    product_name = "split.json"
    corpus: PrepareCorpus
    n: str
    seed: int
    dev_sample: tuple[int, int] = field(default=DEV_SAMPLE, kw_only=True, metadata=IMPLIED)

    def run(self) -> None:
        """Write the training data, which holds no label of U and nothing of the test set."""
        with atomic_write(self.product) as file:
            file.write(json.dumps(vars(self.draw()), ensure_ascii=False))

    def draw(self) -> TrainingData:
        """Choose what is labelled."""
        train, dev = self.corpus.load("train"), self.corpus.load("dev")
        return split(train, dev, self.n, self.seed, self.dev_sample)

    def load(self) -> TrainingData:
        """Read the training data."""
        stored = json.loads(self.product.read_bytes())
        return TrainingData(
            labelled=[list(map(Pair._make, segment)) for segment in stored["labelled"]],
            unlabelled=stored["unlabelled"],
            dev=[list(map(Pair._make, segment)) for segment in stored["dev"]],
            dictionary=list(map(Pair._make, stored["dictionary"])),
        )


def plan_corpus(row: Corpus) -> PrepareCorpus:
    """Return the step that preprocesses the labelled files of a row."""
    if not row.files:
        raise RespellError(
            f"a study cannot use {row.corpus}, which has no labelled `files` to be scored on",
            path=row.sheet,
            fix="Take it out of params.yaml. `snakemake normalize` normalizes its documents.",
        )
    sources = {part: row.sources(part) for part in PARTS}
    files = plan_retrieval(row.corpus, chain.from_iterable(sources.values()))
    sizes = {part: len(sources[part]) for part in PARTS}
    if row.format != "pairs" or len(set(sizes.values())) > 1:
        version = READERS[row.format].version if row.format in READERS else 1
        files = RetrieveCorpus(row.corpus, files.sources, sizes, row.format, version)
    skipped = {part: row.skipped(part) for part in PARTS}
    return PrepareCorpus(row.corpus, files, row.segments, skipped)


def plan_retrieval(label: str, sources: Iterable[Source]) -> Retrieve:
    """Return the step that gets some files, each pinned to a checksum."""
    return Retrieve(label, tuple(map(store.pin, sources)))
