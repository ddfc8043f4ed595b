"""The small committed files that tables are built from. None of them holds corpus text."""

import base64
import json
import zlib
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import BaseModel, Field, model_validator

from respell.arrays import Bools
from respell.errors import RespellError
from respell.evaluation.breakdowns import ErrorCounts
from respell.evaluation.metrics import Calibration, Scores, percent
from respell.evaluation.symmetrised import WordAccuracy
from respell.experiment.machine import Usage
from respell.files import atomic_write

FORMAT_VERSION = 1


class Tally(BaseModel, frozen=True):
    """The counts behind accuracy and character error rate."""

    tokens: int
    right: int
    edits: int
    characters: int

    @classmethod
    def of(cls, scores: Scores) -> Self:
        """Add up the scores of some tokens."""
        return cls(
            tokens=scores.tokens,
            right=int(scores.correct.sum()),
            edits=int(scores.edits.sum()),
            characters=int(scores.lengths.sum()),
        )

    @property
    def accuracy(self) -> float | None:
        """In percent."""
        return percent(self.right, self.tokens)

    @property
    def cer(self) -> float | None:
        """In percent."""
        return percent(self.edits, self.characters)


class Outcome(BaseModel, frozen=True):
    """How a system did on a test set."""

    system: str
    n: str
    test: Tally
    bits: str
    """A bit for each test token, 1 if right: packed with the first on top, zlib, base64."""

    @property
    def correct(self) -> Bools:
        """Whether each test token is right."""
        return _unpack_bits(self.bits, self.test.tokens)

    @model_validator(mode="after")
    def _check_bits(self) -> Self:
        _check_counts(self.correct, self.test.tokens, self.test.right)
        return self


def pack_bits(flags: Bools) -> str:
    """Encode the `bits` of a record."""
    return base64.b64encode(zlib.compress(np.packbits(flags).tobytes(), 9)).decode()


def _unpack_bits(bits: str, tokens: int) -> Bools:
    packed = np.frombuffer(zlib.decompress(base64.b64decode(bits)), np.uint8)
    return np.unpackbits(packed)[:tokens].astype(np.bool_)


def _check_counts(flags: Bools, tokens: int, ones: int) -> None:
    if len(flags) != tokens or flags.sum() != ones:
        raise ValueError("the bits disagree with the counts")


class Stored(BaseModel, frozen=True):
    """A record on disk."""

    omitted_if_none: ClassVar[tuple[str, ...]] = ()
    format: int = Field(default=FORMAT_VERSION, le=FORMAT_VERSION)
    key: str
    corpus: str
    modern: str | None = None
    """The collection of modern text that it depends on, if any."""

    def save(self, path: Path) -> None:
        """Write the record with a field on each line."""
        omitted = {name for name in self.omitted_if_none if getattr(self, name) is None}
        fields = self.model_dump(mode="json", exclude=omitted)
        with atomic_write(path) as file:
            lines = (f'  "{name}": {_compact(value)}' for name, value in fields.items())
            file.write("{\n" + ",\n".join(lines) + "\n}\n")

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a record."""
        try:
            return cls.model_validate_json(path.read_bytes())
        except (ValueError, zlib.error):
            fix = "Restore it from git, or delete it so that it is computed again."
            cause = f"this is not an intact record of format {FORMAT_VERSION}"
            raise RespellError(cause, path=path, fix=fix) from None


class Record(Outcome, Stored, frozen=True):
    """The result of one cell."""

    omitted_if_none = ("freem",)
    protocol: str
    seed: int
    labelled_tokens: int
    """The real size of the sample, which can be a few tokens short, or of the dictionary."""
    seen: Tally
    """The test tokens whose historical form had a label in training."""
    unseen: Tally
    calibration: Calibration | None
    usage: Usage
    """Of training and decoding, with that of any system that this one builds on.

    Steps that a whole corpus shares are not counted, nor is the time before a resume.
    """
    freem: WordAccuracy | None = None
    """FreEMnorm's own measure, `freem.symmetrised`, in the `makarov` cells of that corpus.

    The predictions are put back into the old test sentences, whose case, spaces and punctuation
    stay, so even the gold tokens would score only 98.9.

    The best published figure is 97.24, of SMT with the Lefff lexicon, a mean of three seeds: Bawden
    et al. (2022), as github.com/rbawden/ModFr-Norm prints it. They used release 1.0.0 of the corpus
    and we use a later commit, with the same 5,706 old test sentences. Their released outputs score
    97.24 here as `by_reference` and 97.26 as `symmetrised`, because their script prints each of the
    two under the other's heading. So beating them takes more than 97.26.
    """


class Network(BaseModel, frozen=True):
    """The size of an NMT model, and how it did on the dev set."""

    parameters: int
    dev: Tally


class TangRecord(Record, frozen=True):
    """The result of one cell under the protocol of Tang et al. (2018)."""

    errors: ErrorCounts
    network: Network | None


class DefaultRecord(Record, frozen=True):
    """The result of one cell under the `default` protocol. Its other counts ignore case."""

    cased: Tally
    already_right: Tally
    """The test tokens that were their own modern form."""


class ReleasedRecord(Stored, frozen=True):
    """Our scoring of predictions that are not ours."""

    predicted_by: str = "Makarov & Clematide (2020)"
    outcomes: list[Outcome]


class CoverageRecord(Stored, frozen=True):
    """How well the modern corpus serves a historical one."""

    tokens: int
    types: int
    overlapping_lines: int
    coverage: dict[int, float]
    """By the number of candidates: the percentage of training tokens whose gold is among them."""
    perplexity: dict[int, float]
    """By n-gram order: of the modern side of the official dev set, unknown words included."""


class DescriptionRecord(Stored, frozen=True):
    """The size of a historical corpus, and how ambiguous its official training set is."""

    train_tokens: int
    dev_tokens: int
    test_tokens: int
    unchanged: float
    """I in Table 3 of Makarov & Clematide, in percent."""
    oracle_accuracy: float
    """Their NC, in percent."""
    entropy: float
    """Their H, in bits: the conditional entropy of the modern form, which yields their figures."""
    ambiguous_tokens: int
    bits: str
    """A bit for each test token, 1 if it is ambiguous, packed like an outcome's."""

    @property
    def ambiguous(self) -> Bools:
        """Whether each test token's historical form has several modern ones in training."""
        return _unpack_bits(self.bits, self.test_tokens)

    @model_validator(mode="after")
    def _check_bits(self) -> Self:
        _check_counts(self.ambiguous, self.test_tokens, self.ambiguous_tokens)
        return self


class RawDescriptionRecord(Stored, frozen=True):
    """A corpus with its case and punctuation, as Table 3 of Tang et al. (2018) describes it."""

    n: str
    train_tokens: int
    dev_tokens: int
    test_tokens: int
    unchanged: float
    """The percentage of test tokens that are their own modern form, case aside."""
    types: int
    """This and the following are of both sides of the training set, with their case."""
    characters: int
    longest: int
    mean_length: float


def _compact(value: Any) -> str:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[\n" + ",\n".join(f"    {json.dumps(item)}" for item in value) + "\n  ]"
    return json.dumps(value)
