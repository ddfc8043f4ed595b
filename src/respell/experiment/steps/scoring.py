"""Steps that end in a record: of a cell, of released predictions, or of a corpus."""

import json
import unicodedata
from abc import abstractmethod
from dataclasses import dataclass, field
from itertools import chain, compress
from pathlib import Path
from statistics import fmean

import numpy as np

from respell.documents.pairs import Pair
from respell.errors import RespellError
from respell.evaluation.breakdowns import ErrorCounts, Normalizations
from respell.evaluation.metrics import Calibration, Scores, seen_in
from respell.evaluation.symmetrised import WordAccuracy
from respell.experiment.config import Cell
from respell.experiment.corpora import PARTS, is_scored, put_back, read_freem_sentences
from respell.experiment.records import (
    CoverageRecord,
    DefaultRecord,
    DescriptionRecord,
    Network,
    Outcome,
    RawDescriptionRecord,
    Record,
    ReleasedRecord,
    Stored,
    Tally,
    TangRecord,
    pack_bits,
)
from respell.experiment.step import Step, with_ancestors
from respell.experiment.steps.data import PrepareCorpus, PrepareRawCorpus, Retrieve
from respell.experiment.steps.modern import PrepareModern, SearchCandidates, TrainNgrams
from respell.experiment.steps.predict import Predict, PredictWithNetwork
from respell.files import read_lines
from respell.models.base import Prediction
from respell.text.benchmark import is_word, lower

COVERAGE_AT = (50, 150)
# The authors' direct model writes this where the input word is to be copied.
_COPY_MARK = "\u0fcb"


@dataclass(frozen=True)
class WriteRecord(Step):
    """A step whose product is committed under `results/`, with its key in its name."""

    destination: Path = field(compare=False)

    @abstractmethod
    def measure(self) -> Stored:
        """Compute the record."""

    @property
    def product(self) -> Path:
        """The record."""
        return self.destination / f"{self.job}.json"

    @property
    def collection(self) -> str | None:
        """The modern corpus that the record depends on."""
        names = {s.collection for s in with_ancestors([self]) if isinstance(s, PrepareModern)}
        return " and ".join(sorted(names)) or None

    def run(self) -> None:
        """Write the record. Those of the same cell under other keys stay."""
        self.measure().save(self.product)


@dataclass(frozen=True)
class ScoreCell(WriteRecord):
    """Score a cell's predictions."""

    method = "record"
    cell: Cell
    predictions: Predict

    def measure(self) -> Record:
        """Compare the predictions with the test gold."""
        split = self.predictions.split
        gold, predictions = self._tokens()
        scores = self._scores([pair.modern for pair in gold], [one.word for one in predictions])
        data = split.load()
        labels = [pair.historical for pair in data.labels()]
        seen = seen_in(set(labels), [pair.historical for pair in gold])
        confidences = [entry.confidence for entry in predictions if entry.confidence is not None]
        confident = len(confidences) == len(predictions)
        return Record(
            key=self.key,
            **self.cell._asdict(),
            modern=self.collection,
            test=Tally.of(scores),
            bits=pack_bits(scores.correct),
            labelled_tokens=len(labels),
            seen=Tally.of(scores.among(seen)),
            unseen=Tally.of(scores.among(~seen)),
            calibration=Calibration.of(confidences, scores.correct) if confident else None,
            usage=self.predictions.usage(),
            freem=score_freem(split.corpus, [one.word for one in predictions]),
        )

    def _tokens(self) -> tuple[list[Pair], list[Prediction]]:
        step = self.predictions
        return list(chain.from_iterable(step.split.corpus.load("test"))), step.load()

    def _scores(self, gold: list[str], predicted: list[str]) -> Scores:
        return Scores.of(gold, predicted)


@dataclass(frozen=True)
class ScoreDefaultCell(ScoreCell):
    """Score the benchmark's tokens of a text that was normalized with case and punctuation."""

    method = "default_record"

    def measure(self) -> DefaultRecord:
        """Add to the usual record what a reader of the text notices."""
        gold, predictions = self._tokens()
        forms, words = [pair.modern for pair in gold], [one.word for one in predictions]
        were_right = np.array([lower(old) == lower(new) for old, new in gold])
        cased = ([unicodedata.normalize("NFC", word) for word in side] for side in (forms, words))
        return DefaultRecord(
            **dict(super().measure()),
            cased=Tally.of(Scores.of(*cased)),
            already_right=Tally.of(self._scores(forms, words).among(were_right)),
        )

    def _tokens(self) -> tuple[list[Pair], list[Prediction]]:
        gold, predictions = super()._tokens()
        is_kept = is_word if self.predictions.split.corpus.format == "pairs" else is_scored
        scored = [all(map(is_kept, pair)) for pair in gold]
        return list(compress(gold, scored)), list(compress(predictions, scored))

    def _scores(self, gold: list[str], predicted: list[str]) -> Scores:
        return Scores.of(list(map(lower, gold)), list(map(lower, predicted)))


@dataclass(frozen=True)
class ScoreTangCell(ScoreCell):
    """Score a cell's predictions as Tang et al. (2018) do, and count its kinds of error."""

    method = "tang_record"

    def measure(self) -> TangRecord:
        """Add what the paper's tables need to the usual record."""
        step, network = self.predictions, None
        if isinstance(step, PredictWithNetwork):
            gold = [pair.modern for pair in chain(*step.split.corpus.load("dev"))]
            dev = self._scores(gold, [pair.modern for pair in step.load_dev()])
            network = Network(parameters=step.parameters(), dev=Tally.of(dev))
        test = chain.from_iterable(step.split.corpus.load("test"))
        errors = ErrorCounts.of(test, [prediction.word for prediction in step.load()])
        return TangRecord(**dict(super().measure()), errors=errors, network=network)

    def _scores(self, gold: list[str], predicted: list[str]) -> Scores:
        return Scores.caseless(gold, predicted)


@dataclass(frozen=True)
class ScoreReleased(WriteRecord):
    """Score the predictions that Makarov & Clematide released for one corpus."""

    method = "released"
    corpus: PrepareCorpus
    files: Retrieve
    runs: tuple[tuple[str, str], ...]
    """The system and n of each file."""

    def measure(self) -> ReleasedRecord:
        """Compare each file with the test gold."""
        gold = list(chain.from_iterable(self.corpus.load("test")))
        outcomes = []
        for (system, n), path in zip(self.runs, self.files.paths(), strict=True):
            scores = Scores.of([pair.modern for pair in gold], _read_released(path, gold))
            bits = pack_bits(scores.correct)
            outcomes.append(Outcome(system=system, n=n, test=Tally.of(scores), bits=bits))
        return ReleasedRecord(key=self.key, corpus=self.label, outcomes=outcomes)


@dataclass(frozen=True)
class MeasureCoverage(WriteRecord):
    """Measure candidates as Table 3 of Makarov & Clematide does, and the language models."""

    method = "coverage"
    candidates: SearchCandidates
    language_models: tuple[TrainNgrams, ...]

    def measure(self) -> CoverageRecord:
        """Use the official training set for coverage, and the dev set for perplexity."""
        from respell.models.noisy_channel.candidates import coverage

        corpus, lists = self.candidates.corpus, self.candidates.load()
        train = list(chain.from_iterable(corpus.load("train")))
        dev = [" ".join(pair.modern for pair in segment) for segment in corpus.load("dev")]
        report = json.loads((self.candidates.bands.modern.folder / "report.json").read_bytes())
        sizes = [size for size in COVERAGE_AT if size <= self.candidates.settings.count]
        return CoverageRecord(
            key=self.key,
            corpus=self.label,
            modern=self.collection,
            tokens=report["tokens"],
            types=report["types"],
            overlapping_lines=report["overlapping_lines"],
            coverage={size: round(coverage(lists, train, at=size), 2) for size in sizes},
            perplexity={lm.order: _perplexity(lm.product, dev) for lm in self.language_models},
        )


def score_freem(corpus: PrepareCorpus, words: list[str]) -> WordAccuracy | None:
    """Put a word for each test token into the old sentences, if the corpus is FreEMnorm's."""
    if corpus.format != "freem" or isinstance(corpus, PrepareRawCorpus):
        return None
    old, modern = zip(*read_freem_sentences(corpus.paths()["test"]), strict=True)
    return WordAccuracy.of(modern, put_back(old, words))


def _read_released(path: Path, gold: list[Pair]) -> list[str]:
    rows = [line.replace("÷", " ").split("\t") for line in read_lines(path) if line.strip()]
    if [row[0] for row in rows] != [pair.historical for pair in gold]:
        raise RespellError("these predictions are not for the tokens of the test set", path=path)
    return [row[0] if row[1] == _COPY_MARK else row[1] for row in rows]


def _perplexity(binary: Path, sentences: list[str]) -> float:
    import kenlm

    model = kenlm.Model(str(binary))
    events = sum(len(sentence.split()) + 1 for sentence in sentences)
    return round(float(10 ** (-sum(map(model.score, sentences)) / events)), 1)


@dataclass(frozen=True)
class DescribeCorpus(WriteRecord):
    """Measure a corpus as Tables 2 and 3 and Figure 1 of Makarov & Clematide do."""

    method = "description"
    corpus: PrepareCorpus

    def measure(self) -> DescriptionRecord:
        """Take all statistics from the official training set."""
        pairs = {part: list(chain.from_iterable(self.corpus.load(part))) for part in PARTS}
        train = Normalizations(pairs["train"])
        ambiguous = train.ambiguous([pair.historical for pair in pairs["test"]])
        return DescriptionRecord(
            key=self.key,
            corpus=self.label,
            train_tokens=len(pairs["train"]),
            dev_tokens=len(pairs["dev"]),
            test_tokens=len(pairs["test"]),
            unchanged=round(train.unchanged, 4),
            oracle_accuracy=round(train.oracle_accuracy, 4),
            entropy=round(train.entropy, 6),
            ambiguous_tokens=int(ambiguous.sum()),
            bits=pack_bits(ambiguous),
        )


@dataclass(frozen=True)
class DescribeRawCorpus(WriteRecord):
    """Measure a corpus as Table 3 of Tang et al. does."""

    method = "raw_description"
    name: str
    n: str
    corpus: PrepareRawCorpus

    def measure(self) -> RawDescriptionRecord:
        """Count words and characters over both sides, which yields the paper's vocabularies."""
        pairs = {part: list(chain.from_iterable(self.corpus.load(part))) for part in PARTS}
        words = list(chain.from_iterable(pairs["train"]))
        unchanged = fmean(lower(pair.historical) == lower(pair.modern) for pair in pairs["test"])
        return RawDescriptionRecord(
            key=self.key,
            corpus=self.name,
            n=self.n,
            train_tokens=len(pairs["train"]),
            dev_tokens=len(pairs["dev"]),
            test_tokens=len(pairs["test"]),
            unchanged=round(100 * unchanged, 4),
            types=len(set(words)),
            characters=len(set("".join(words))),
            longest=max(map(len, words)),
            mean_length=round(fmean(map(len, words)), 4),
        )
