"""The `identity` and `lookup` cells."""

from dataclasses import dataclass
from itertools import chain

from respell.experiment.catalog import Catalog
from respell.experiment.config import Cell
from respell.experiment.steps.predict import Predict
from respell.models.base import Normalizer, TrainingData
from respell.models.baselines.lookup import Lookup


@dataclass(frozen=True)
class ApplyBaseline(Predict):
    """Leave words as they are, or look them up among the labels."""

    method = "baseline"
    use_labels: bool

    def train(self, data: TrainingData) -> Normalizer:
        """Memorize the labels, or none."""
        return Lookup(chain(*data.labelled, data.dictionary) if self.use_labels else ())


def plan_baseline(catalog: Catalog, cell: Cell, *, use_labels: bool) -> Predict:
    """Return the step of a baseline's cell."""
    return ApplyBaseline(cell.label, catalog.split(cell.corpus, cell.n, cell.seed), use_labels)
