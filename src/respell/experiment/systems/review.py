"""The `review` protocol: what the adaptive model gains from each way of spending a user's time.

In every cell the model has the text of the official training set, the same modern sources and
general weights, and no dev labels. Only what is labelled differs.
"""

import json
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain, islice

from respell.documents.pairs import Pair, historical_side
from respell.documents.passages import Passage
from respell.errors import RespellError
from respell.experiment.catalog import Catalog
from respell.experiment.config import SHEET_WORDS, Cell
from respell.experiment.splits import sample
from respell.experiment.step import IMPLIED
from respell.experiment.steps.data import Split
from respell.experiment.steps.predict import Predict, label_of
from respell.experiment.systems.adaptive import TrainAdaptive, plan_adaptive
from respell.experiment.versions import METHOD_VERSIONS
from respell.files import atomic_write
from respell.models.base import Normalizer, TrainingData
from respell.models.selection import Survey, by_expected_errors, by_frequency
from respell.text.tokens import Token

_ORDERS = {"expected errors": by_expected_errors, "frequency": by_frequency}


@dataclass(frozen=True)
class LabelTokens(Split):
    """Label n tokens of the training set, in random segments as under `makarov`."""

    method = "labelling"

    def draw(self) -> TrainingData:
        """Leave the other segments unlabelled."""
        train = self.corpus.load("train")
        if int(self.n) > (available := sum(map(len, train))):
            cause = f"n is {self.n}, but the training set has only {available} tokens"
            raise RespellError(cause, fix="Use a smaller n.")
        labelled, rest = sample(train, int(self.n), f"train {self.seed}")
        return TrainingData(labelled=labelled, unlabelled=historical_side(rest))


@dataclass(frozen=True)
class SurveyText(TrainAdaptive):
    """Train without labels, and choose words from the training text as `respell review` does."""

    method = "survey"
    adaptive_version: int
    words: int = field(default=SHEET_WORDS, kw_only=True, metadata=IMPLIED)

    def train(self, data: TrainingData) -> Normalizer:
        """Write a sheet in each order. A row is the tokens whose contexts it shows."""
        model, survey = super().train(data), Survey(self.language)
        predictions = list(chain.from_iterable(model.normalize(data.unlabelled)))
        survey.read(_token_a_line(list(chain.from_iterable(data.unlabelled))), predictions, "")
        sheets = {
            order: [
                [context.line - 1 for context in question.contexts]
                for question in survey.questions(self.words, value)
            ]
            for order, value in _ORDERS.items()
        }
        with atomic_write(self.folder / "sheets.json") as file:
            json.dump(sheets, file)
        return model

    def shown_tokens(self, order: str) -> list[list[int]]:
        """Return for each row of a sheet where in the training set its contexts are."""
        sheets: dict[str, list[list[int]]] = json.loads((self.folder / "sheets.json").read_bytes())
        return sheets[order]


@dataclass(frozen=True)
class AnswerSheet(Split):
    """Answer the first n rows of a sheet, with the gold standing in for the user."""

    method = "labelling"
    survey: SurveyText
    order: str
    one_form: bool
    """Whether every answer has to be a rule: the form that most of the contexts have."""

    def draw(self) -> TrainingData:
        """Give each word the forms that it has in its row's contexts, and know of no others."""
        train = self.corpus.load("train")
        gold = list(chain.from_iterable(train))
        dictionary: list[Pair] = []
        for shown in islice(self.survey.shown_tokens(self.order), int(self.n)):
            forms = Counter(gold[token] for token in shown)
            dictionary += [pair for pair, _ in forms.most_common(1 if self.one_form else None)]
        return TrainingData(unlabelled=historical_side(train), dictionary=dictionary)


def _token_a_line(texts: list[str]) -> Passage:
    starts = accumulate((len(text) + 1 for text in texts), initial=0)
    tokens = [Token(text, at, at + len(text)) for text, at in zip(texts, starts, strict=False)]
    return Passage("\n".join(texts), [tokens], 1, None)


def plan_random_tokens(catalog: Catalog, cell: Cell) -> TrainAdaptive:
    """Return the step of a `random` cell."""
    label = label_of(cell, with_system=False)
    split = LabelTokens(label, catalog.corpus(cell.corpus), cell.n, cell.seed)
    return replace(plan_adaptive(catalog, cell, use_dev=False), split=split)


def plan_answers(order: str, catalog: Catalog, cell: Cell, *, one_form: bool = False) -> Predict:
    """Return the step of a cell that answers a sheet. At n = 0, that is the first model."""
    first = plan_random_tokens(catalog, cell._replace(system="review", n="0"))
    settings = first.arguments()
    settings["label"] = f"{cell.corpus}/s{cell.seed}"
    survey = SurveyText(
        **settings, adaptive_version=METHOD_VERSIONS["adaptive"], words=catalog.study.sheet_words
    )
    if cell.n == "0":
        return survey
    label = label_of(cell)
    split = AnswerSheet(label, first.split.corpus, cell.n, cell.seed, survey, order, one_form)
    return replace(first, label=label, split=split)
