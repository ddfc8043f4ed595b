"""The cells of the baselines and of the two papers' systems.

A step names the parts that earlier steps made, and the settings that its key covers. The system
itself is put together by its recipe in the registry of models.
"""

import json
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, cast

from respell.documents.pairs import Pair
from respell.experiment.catalog import Catalog
from respell.experiment.config import Cell
from respell.experiment.machine import Usage
from respell.experiment.step import Step
from respell.experiment.steps.modern import PrepareModern, SearchCandidates, TrainLstm, TrainNgrams
from respell.experiment.steps.predict import Predict, PredictWithNetwork, Train, label_of
from respell.files import atomic_write
from respell.models.base import Normalizer, TrainingData
from respell.models.baselines.lookup import Lookup
from respell.models.baselines.settings import CsmtSettings, NormaSettings
from respell.models.nmt.settings import Design
from respell.models.noisy_channel.settings import (
    ChannelSettings,
    DirectCandidateSettings,
    DirectSettings,
    GenerationSettings,
    RerankSettings,
    RnnSettings,
)
from respell.models.registry import SYSTEMS
from respell.models.wrappers import AsWritten, WordsOnly
from respell.modern.archive import checkpoints_in
from respell.modern.counts import word_list

if TYPE_CHECKING:
    from respell.models.nmt.model import NmtModel
    from respell.models.noisy_channel.recipe import NoisyChannelRecipe

Sections = SimpleNamespace
"""Stands in for a family's settings with only some sections, so that no other can be read."""


@dataclass(frozen=True)
class ApplyBaseline(Predict):
    """Leave words as they are, or look them up among the labels."""

    method = "baseline"
    use_labels: bool

    def train(self, data: TrainingData) -> Normalizer:
        """Memorize the labels, or none."""
        return self.recipe(
            "lookup", data if self.use_labels else TrainingData(), None, {}
        ).assemble()


@dataclass(frozen=True)
class BuildLexiconTrie(Step):
    """Build the trie of the modern word list, for every n and seed."""

    method = "trie"
    product_name = "lexicon.npz"
    modern: PrepareModern
    min_count: int

    def run(self) -> None:
        """Write the trie as arrays."""
        from respell.models.baselines.norma import build_lexicon, save_lexicon

        save_lexicon(self.product, build_lexicon(word_list(self.modern.load(), self.min_count)))


@dataclass(frozen=True)
class TrainNorma(Predict):
    """Learn the mapper, the rules and the edit costs."""

    method = "norma"
    lexicon: BuildLexiconTrie
    settings: NormaSettings

    def train(self, data: TrainingData) -> Normalizer:
        """Train the chain. Nothing is saved, as training takes no longer than loading would."""
        given = {"lexicon.npz": self.lexicon.product}
        return self.recipe("norma-style", data, Sections(norma=self.settings), given).assemble()


@dataclass(frozen=True)
class TrainWordListNgrams(Step):
    """Estimate a model of the letters of the modern word list, for every n and seed."""

    method = "letters"
    product_name = "model.npz"
    modern: PrepareModern
    min_count: int
    count_exponent: float
    order: int

    def run(self) -> None:
        """Write the model as arrays."""
        from respell.models.baselines.csmt import train_word_list_ngrams
        from respell.modern.letter_ngrams import save_letter_ngrams

        modern = self.modern.load()
        model = train_word_list_ngrams(modern, self.min_count, self.count_exponent, self.order)
        save_letter_ngrams(self.product, model)


@dataclass(frozen=True)
class TrainCsmt(Predict):
    """Learn the phrases and a language model, and tune the weights."""

    method = "csmt"
    word_list_ngrams: TrainWordListNgrams
    settings: CsmtSettings

    def train(self, data: TrainingData) -> Normalizer:
        """Train on the labels, and tune on dev."""
        given = {"word-list-letters.npz": self.word_list_ngrams.product}
        return self.recipe("csmt-style", data, Sections(csmt=self.settings), given).assemble()


@dataclass(frozen=True)
class TrainCasedCsmt(TrainCsmt):
    """Under `tang`, train csmt-style on what its modern word list has too: lower-case words."""

    language: str

    def train(self, data: TrainingData) -> Normalizer:
        """Train on the labels, and tune on dev."""
        train = super().train
        return AsWritten(lambda lowered: WordsOnly(train, lowered), data, self.language)


def plan_baseline(catalog: Catalog, cell: Cell, *, use_labels: bool) -> Predict:
    """Return the step of a baseline's cell."""
    return ApplyBaseline(label_of(cell), catalog.split(cell.corpus, cell.n, cell.seed), use_labels)


def plan_norma(catalog: Catalog, cell: Cell) -> Predict:
    """Return the step of a `norma-style` cell."""
    corpus, settings = cell.corpus, catalog.study.norma
    lexicon = BuildLexiconTrie(corpus, catalog.modern(corpus), settings.min_count)
    label = label_of(cell, with_system=False)
    return TrainNorma(label, catalog.split(corpus, cell.n, cell.seed), lexicon, settings)


def plan_csmt(catalog: Catalog, cell: Cell) -> Predict:
    """Return the step of a `csmt-style` cell."""
    corpus, settings = cell.corpus, catalog.study.csmt
    ngrams = TrainWordListNgrams(
        corpus, catalog.modern(corpus), settings.min_count, settings.count_exponent, settings.order
    )
    label = label_of(cell, with_system=False)
    return TrainCsmt(label, catalog.split(corpus, cell.n, cell.seed), ngrams, settings)


def plan_cased_csmt(catalog: Catalog, cell: Cell) -> Predict:
    """Return the step of a `csmt-style` cell whose tokens keep case and punctuation."""
    arguments = plan_csmt(catalog, cell).arguments()
    arguments["split"] = catalog.raw_split(cell.corpus, cell.n, cell.seed)
    return TrainCasedCsmt(**arguments, language=catalog.corpora[cell.corpus].language)


@dataclass(frozen=True)
class TrainChannel(Predict):
    """Train the channel by EM. A job that was killed goes on from its last iteration."""

    candidates: SearchCandidates
    settings: ChannelSettings

    @property
    @abstractmethod
    def language_model(self) -> TrainNgrams | TrainLstm:
        """The step that trains the model of context."""

    @abstractmethod
    def _context(self) -> dict[str, Path]:
        """Name the file of the model of context."""

    def _shared_parts(self) -> dict[str, Path]:
        lexicon = self.candidates.bands.product
        return {"bands.npz": lexicon, "candidates.npz": self.candidates.product, **self._context()}

    def _own_part(self) -> dict[str, Path]:
        return {"channel.npz": self.folder / "model.npz"}

    def parts(self) -> dict[str, Path]:
        """Return the files of the trained model."""
        return self._shared_parts() | self._own_part()

    def sections(self, **others: object) -> Sections:
        """Return its settings, together with those of a step that builds on it."""
        return Sections(**{self.method: self.settings}, **others)

    def train(self, data: TrainingData) -> Normalizer:
        """Run EM, and keep the model that did best on dev."""
        with checkpoints_in(self.folder):
            parts = self._shared_parts(), self._own_part()
            return self.recipe(self.method, data, self.sections(), *parts).assemble()


@dataclass(frozen=True)
class TrainHmm(TrainChannel):
    """The neural HMM."""

    method = "hmm"
    bigrams: TrainNgrams

    @property
    def language_model(self) -> TrainNgrams:
        """The bigram model."""
        return self.bigrams

    def _context(self) -> dict[str, Path]:
        return {"bigrams.npz": self.bigrams.bigram_arrays}


@dataclass(frozen=True)
class TrainRnn(TrainChannel):
    """The RNN LM-based model."""

    method = "rnn"
    settings: RnnSettings
    lstm: TrainLstm

    @property
    def language_model(self) -> TrainLstm:
        """The word LSTM."""
        return self.lstm

    def _context(self) -> dict[str, Path]:
        return {"word-lstm.npz": self.lstm.product}


def plan_hmm(catalog: Catalog, cell: Cell) -> TrainChannel:
    """Return the step of an `hmm` cell, or the one that another system's cell builds on."""
    return TrainHmm(
        label_of(cell, with_system=False),
        catalog.split(cell.corpus, cell.n, cell.seed),
        catalog.candidates(cell.corpus),
        catalog.study.hmm,
        catalog.ngrams(cell.corpus, order=2),
    )


def plan_rnn(catalog: Catalog, cell: Cell) -> TrainChannel:
    """Return the step of an `rnn` cell, or the one that another system's cell builds on."""
    return TrainRnn(
        label_of(cell, with_system=False),
        catalog.split(cell.corpus, cell.n, cell.seed),
        catalog.candidates(cell.corpus),
        catalog.study.rnn,
        catalog.word_lstm(cell.corpus),
    )


PlanBase = Callable[[Catalog, Cell], TrainChannel]


@dataclass(frozen=True)
class TrainDirect(Train):
    """Train the direct model on a generative model's posteriors."""

    method = "direct"
    product_name = "model.npz"
    teacher: TrainChannel
    settings: DirectSettings

    def run(self) -> None:
        """Write the network, and the cost."""
        teacher = self.teacher
        with self.measured():
            settings = teacher.sections(direct=self.settings)
            recipe = self.recipe(teacher.method, self.split.load(), settings, teacher.parts())
            model = cast("NoisyChannelRecipe", recipe).direct
        model.save(self.product)

    def parts(self) -> dict[str, Path]:
        """Return the files of the trained model and of its teacher."""
        return self.teacher.parts() | {"direct.npz": self.product}


@dataclass(frozen=True)
class RerankWords(Predict):
    """Rerank the direct model's beam, without context."""

    method = "rerank_words"
    direct: TrainDirect
    characters: TrainLstm
    settings: GenerationSettings

    def train(self, data: TrainingData) -> Normalizer:
        """Fit the reranker."""
        given = self.direct.parts() | {"character-lstm.npz": self.characters.product}
        settings = self.direct.teacher.sections(generation=self.settings)
        return self.recipe("direct", data, settings, given).assemble()


@dataclass(frozen=True)
class RerankSentences(Predict):
    """Rerank a generative model's best paths."""

    method = "rerank_sentences"
    base: TrainChannel
    words: TrainLstm
    characters: TrainLstm
    trigrams: TrainNgrams
    settings: RerankSettings

    def train(self, data: TrainingData) -> Normalizer:
        """Fit the reranker."""
        return self._assemble("+rerank", data, self.base.parts())

    def _assemble(
        self, ending: str, data: TrainingData, parts: dict[str, Path], **sections: object
    ) -> Normalizer:
        judges = {
            "word-lstm.npz": self.words.product,
            "character-lstm.npz": self.characters.product,
            "trigrams.bin": self.trigrams.product,
        }
        settings = self.base.sections(rerank=self.settings, **sections)
        return self.recipe(self.base.method + ending, data, settings, parts | judges).assemble()


@dataclass(frozen=True)
class RerankDirect(RerankSentences):
    """Do the same with the direct model's best outputs as the candidates."""

    direct: TrainDirect
    generation: GenerationSettings
    candidates: DirectCandidateSettings

    def train(self, data: TrainingData) -> Normalizer:
        """Fit both rerankers."""
        sections = {"generation": self.generation, "direct_candidates": self.candidates}
        return self._assemble("+direct+rerank", data, self.direct.parts(), **sections)


def plan_direct(plan_base: PlanBase, catalog: Catalog, cell: Cell) -> Predict:
    """Return the step of a cell of `direct`, or of its variant."""
    direct = _direct(catalog, cell, plan_base(catalog, cell))
    label, characters = label_of(cell, with_system=False), catalog.character_lstm(cell.corpus)
    generation = SYSTEMS[cell.system].settings_in(catalog.study).generation
    return RerankWords(label, direct.split, direct, characters, generation)


def plan_rerank(plan_base: PlanBase, catalog: Catalog, cell: Cell) -> Predict:
    """Return the step of a `+rerank` cell."""
    base = plan_base(catalog, cell)
    judges = _judges(catalog, cell.corpus)
    return RerankSentences(label_of(cell), base.split, base, *judges, catalog.study.rerank)


def plan_direct_rerank(plan_base: PlanBase, catalog: Catalog, cell: Cell) -> Predict:
    """Return the step of a `+direct+rerank` cell."""
    base, study = plan_base(catalog, cell), catalog.study
    return RerankDirect(
        label_of(cell),
        base.split,
        base,
        *_judges(catalog, cell.corpus),
        study.rerank,
        _direct(catalog, cell, base),
        study.generation,
        study.direct_candidates,
    )


def _direct(catalog: Catalog, cell: Cell, teacher: TrainChannel) -> TrainDirect:
    label = label_of(cell._replace(system=teacher.method))
    return TrainDirect(label, teacher.split, teacher, catalog.study.direct)


def _judges(catalog: Catalog, corpus: str) -> tuple[TrainLstm, TrainLstm, TrainNgrams]:
    return catalog.word_lstm(corpus), catalog.character_lstm(corpus), catalog.ngrams(corpus, 3)


@dataclass(frozen=True)
class TrainNmt(PredictWithNetwork):
    """Train one architecture. A job that was killed goes on from its last checkpoint."""

    method = "nmt"
    design: Design
    system: str = field(compare=False)
    """The name of the design, which two designs that are alike need not share."""

    def train(self, data: TrainingData) -> Normalizer:
        """Train, and keep the checkpoint with the lowest dev perplexity."""
        with checkpoints_in(self.folder):
            kept = {"network.npz": self.folder / "model.npz"}
            recipe = self.recipe(self.system, data, self.design, {}, kept)
            model = cast("NmtModel", recipe.assemble())
            with atomic_write(self.folder / "size.json") as file:
                file.write(json.dumps({"parameters": model.parameters}))
            self._predict_dev(model, data)
        return model

    def parameters(self) -> int:
        """Return how many weights the network has, without loading torch."""
        return int(json.loads((self.folder / "size.json").read_bytes())["parameters"])

    def replay(self) -> Normalizer:
        """Return the model's answers for dev and test words, which depend on no context."""
        test = chain.from_iterable(self.split.corpus.load("test"))
        forms = {pair.historical: one.word for pair, one in zip(test, self.load(), strict=True)}
        return Lookup(map(Pair._make, (dict(self.load_dev()) | forms).items()))


@dataclass(frozen=True)
class ApplyHybrid(PredictWithNetwork):
    """Copy the words that training mostly left unchanged, and keep a model's other predictions."""

    method = "hybrid"
    base: TrainNmt

    def train(self, data: TrainingData) -> Normalizer:
        """List the words to copy."""
        given = {"network.npz": self.base.replay()}
        model = self.recipe(f"{self.base.system}+hybrid", data, None, given).assemble()
        self._predict_dev(model, data)
        return model

    def parameters(self) -> int:
        """Return how many weights the base model has."""
        return self.base.parameters()

    def usage(self) -> Usage:
        """Name the processor that trained the model, as nearly all of the cost is from there."""
        return super().usage().model_copy(update={"processor": self.base.usage().processor})


def plan_nmt(architecture: str, catalog: Catalog, cell: Cell) -> TrainNmt:
    """Return the step of an architecture's cell, which its hybrid builds on."""
    return TrainNmt(
        label_of(cell._replace(system=architecture)),
        catalog.raw_split(cell.corpus, cell.n, cell.seed),
        SYSTEMS[architecture].settings_in(catalog.study),
        architecture,
    )


def plan_hybrid(architecture: str, catalog: Catalog, cell: Cell) -> ApplyHybrid:
    """Return the step of a `+hybrid` cell."""
    base = plan_nmt(architecture, catalog, cell)
    return ApplyHybrid(base.label, base.split, base)
