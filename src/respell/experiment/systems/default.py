"""The `default` protocol: what a user gets from `respell normalize FILE --lang CODE`.

The model is made through the public API, and learns from the test text alone, with its case and
punctuation. Labels, if there are any, are of the training set.
"""

import csv
import hashlib
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Literal

import respell
from respell.documents.pairs import Pair, historical_side, write_pairs
from respell.documents.review_sheets import BETWEEN_FORMS, CONTEXTS, CORRECTION, WORD, unguarded
from respell.experiment.catalog import Catalog
from respell.experiment.config import REVIEWED_TOKENS, Cell
from respell.experiment.splits import cut
from respell.experiment.step import IMPLIED
from respell.experiment.steps.packs import BuildPack, plan_pack
from respell.experiment.steps.predict import Predict, label_of
from respell.experiment.systems.review import LabelTokens
from respell.models.base import Normalizer, Prediction, TrainingData
from respell.text.benchmark import lower

Pack = Literal["held out", "shipped", "none"]

_WEIGHTS = Path(respell.__file__).parent / "models" / "adaptive"


@dataclass(frozen=True)
class _Tokens:
    model: "respell.Model"

    def normalize(self, sentences: Sequence[Sequence[str]]) -> list[list[Prediction]]:
        return self.model.normalize_tokens(sentences)


@dataclass(frozen=True)
class TrainByDefault(Predict):
    """Train on a file of the test tokens, as the command does."""

    method = "default"
    language: str
    pack: BuildPack | None
    reviewed: int
    """So many rows of a review sheet of the training text are answered."""
    weights: str
    """A checksum of the package's networks that the model uses."""
    reviewed_tokens: int = field(default=REVIEWED_TOKENS, kw_only=True, metadata=IMPLIED)

    def train(self, data: TrainingData) -> Normalizer:
        """Train with any labelled tokens, and once more if there is a sheet to answer."""
        with tempfile.TemporaryDirectory() as name:
            folder, labels = Path(name), list[Path]()
            text = _write_tokens(folder / "text.tsv", self.split.corpus.load("test"))

            def train() -> "respell.Model":
                pack = self.pack.product if self.pack else False
                return respell.train(
                    self.language,
                    text=text,
                    labels=labels,
                    pack=pack,
                    seed=self.split.seed,
                    threads=1,
                )

            if data.labelled:
                labels.append(folder / "labels.tsv")
                write_pairs(labels[0], data.labelled)
            if self.reviewed:
                gold, _ = cut(self.split.corpus.load("train"), self.reviewed_tokens)
                other, sheet = _write_tokens(folder / "other.tsv", gold), folder / "sheet.csv"
                train().review(other, sheet, words=self.reviewed)
                _answer(sheet, chain(*gold))
                labels.append(sheet)
            return _Tokens(train())


def _write_tokens(path: Path, sentences: Sequence[Sequence[Pair]]) -> Path:
    rows = ("".join(f"{token}\t\n" for token in tokens) for tokens in historical_side(sentences))
    path.write_text("\n".join(rows), encoding="utf-8")
    return path


def _answer(sheet: Path, gold: Iterable[Pair]) -> None:
    """Give each word of a sheet the gold forms of as many of its tokens as a row shows."""
    forms = defaultdict(list)
    for old, new in gold:
        forms[lower(old)].append(lower(new))
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    for row in rows:
        seen = forms[lower(unguarded(row[header.index(WORD)]))]
        shown = Counter(seen[:: max(len(seen) // CONTEXTS, 1)][:CONTEXTS])
        row[header.index(CORRECTION)] = BETWEEN_FORMS.join(form for form, _ in shown.most_common())
    with sheet.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def plan_default(
    catalog: Catalog, cell: Cell, *, pack: Pack = "held out", review: bool = False
) -> TrainByDefault:
    """Return the step of a cell. With `review`, its n counts the words of a sheet."""
    language, tokens = catalog.corpora[cell.corpus].language, "0" if review else cell.n
    label = label_of(cell._replace(n=tokens), with_system=False)
    split = LabelTokens(label, catalog.raw_corpus(cell.corpus, "all"), tokens, cell.seed)
    without = cell.corpus if pack == "held out" else None
    built = None if pack == "none" else plan_pack(catalog, language, without=without)
    names = ("ranker.json", "caution.json") if built else ("ranker.json",)
    networks = b"".join((_WEIGHTS / name).read_bytes() for name in names)
    weights = hashlib.sha256(networks).hexdigest()
    words = review * int(cell.n)
    read = catalog.study.reviewed_tokens if words else REVIEWED_TOKENS
    return TrainByDefault(
        label_of(cell), split, language, built, words, weights, reviewed_tokens=read
    )
