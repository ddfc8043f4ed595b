"""The `hmm` cells: the neural HMM of Makarov & Clematide (2020)."""

import shutil
from dataclasses import dataclass

from respell.experiment.catalog import Catalog
from respell.experiment.config import Cell
from respell.experiment.steps.modern import SearchCandidates, TrainNgrams
from respell.experiment.steps.predict import Predict
from respell.models.base import Normalizer, TrainingData
from respell.models.noisy_channel.settings import HmmSettings


@dataclass(frozen=True)
class TrainHmm(Predict):
    """Train the channel by EM. A job that was killed goes on from its last iteration."""

    method = "hmm"
    candidates: SearchCandidates
    bigrams: TrainNgrams
    settings: HmmSettings

    def train(self, data: TrainingData) -> Normalizer:
        """Run EM, and keep the model that did best on dev."""
        from respell.models.noisy_channel.em import train_hmm
        from respell.modern.arpa import WordBigrams

        checkpoints = self.folder / "checkpoints"
        model = train_hmm(
            data,
            self.candidates.load(),
            WordBigrams.load(self.bigrams.bigram_arrays),
            self.settings,
            seed=self.split.seed,
            checkpoints=checkpoints,
            threads=1,
        )
        model.save(self.folder / "model.npz")
        # Left in place, they would let a forced rerun skip its training.
        shutil.rmtree(checkpoints, ignore_errors=True)
        return model


def plan_hmm(catalog: Catalog, cell: Cell) -> Predict:
    """Return the step of an `hmm` cell."""
    return TrainHmm(
        cell.label,
        catalog.split(cell.corpus, cell.n, cell.seed),
        catalog.candidates(cell.corpus),
        catalog.ngrams(cell.corpus, order=2),
        catalog.study.hmm,
    )
