"""The step that describes a historical corpus."""

from dataclasses import dataclass
from itertools import chain

from respell.evaluation.ambiguity import Normalizations
from respell.experiment.corpora import PARTS
from respell.experiment.records import DescriptionRecord, pack_bits
from respell.experiment.steps.data import PrepareCorpus
from respell.experiment.steps.scoring import WriteRecord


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
