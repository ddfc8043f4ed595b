"""The step that every system's cell goes through: train, then normalize the test set."""

from abc import abstractmethod
from dataclasses import dataclass

from respell.experiment.step import Step
from respell.experiment.steps.data import Split
from respell.experiment.usage import Usage, current_commit
from respell.files import atomic_write, read_lines
from respell.formats.pairs import historical_side
from respell.models.base import Normalizer, Prediction, TrainingData


@dataclass(frozen=True)
class Predict(Step):
    """Train a system on a split. The test set is opened only once training has ended."""

    product_name = "predictions.tsv"
    split: Split

    @abstractmethod
    def train(self, data: TrainingData) -> Normalizer:
        """Train the system, and save what is worth keeping of it in `self.folder` as `model*`."""

    def run(self) -> None:
        """Write `historical<TAB>predicted<TAB>confidence` for each test token, and the cost."""
        commit = current_commit()
        model = self.train(self.split.load())
        sentences = historical_side(self.split.corpus.load("test"))
        predicted = model.normalize(sentences)
        with atomic_write(self.folder / "usage.json") as file:
            file.write(Usage.so_far(commit).model_dump_json())
        with atomic_write(self.product) as file:
            for tokens, predictions in zip(sentences, predicted, strict=True):
                for token, (word, confidence, _) in zip(tokens, predictions, strict=True):
                    file.write(f"{token}\t{word}\t{'' if confidence is None else confidence}\n")
                file.write("\n")

    def load(self) -> list[Prediction]:
        """Read the prediction for each test token."""
        rows = (line.split("\t") for line in read_lines(self.product) if line)
        return [Prediction(word, float(number) if number else None) for _, word, number in rows]

    def usage(self) -> Usage:
        """Read what the cell cost."""
        return Usage.model_validate_json((self.folder / "usage.json").read_bytes())
