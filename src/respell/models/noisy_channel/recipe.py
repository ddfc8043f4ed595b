"""The systems of Makarov & Clematide (2020). `direct` is the one that `rnn` teaches."""

from collections import Counter
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any

import torch

from respell.documents.pairs import Pair, historical_side
from respell.files import read_lines
from respell.models.base import Normalizer, Recipe
from respell.models.noisy_channel.candidates import Candidates
from respell.models.noisy_channel.em import learnable, train_channel
from respell.models.noisy_channel.generative import (
    BigramContext,
    Context,
    NoisyChannel,
    RecurrentContext,
)
from respell.models.noisy_channel.rerankers import (
    DirectModel,
    LanguageModels,
    Search,
    SentenceReranker,
    WordReranker,
    search_direct,
    search_lexicon,
)
from respell.models.noisy_channel.settings import DirectCandidateSettings, NoisyChannelSettings
from respell.modern.arpa import WordBigrams, build_binary, read_bigrams, train_ngram_model
from respell.modern.bands import Bands, build_bands
from respell.modern.collection import Collection, write_sentences
from respell.modern.counts import ModernCounts
from respell.modern.lstm import LstmModel, train_lstm

_VALUES = "decoding values 1"


class NoisyChannelRecipe(Recipe[NoisyChannelSettings]):
    """A generative model, and on top of it a direct model, a reranker of sentences, or both."""

    def assemble(self) -> Normalizer:
        """Return the system."""
        torch.set_num_threads(self.threads)
        if self.name.endswith("+rerank"):
            return self._sentence_reranker()
        return self._word_reranker() if self.name.startswith("direct") else self._channel

    @cached_property
    def direct(self) -> DirectModel:
        """The direct model, which learns from the generative one."""

        def train() -> DirectModel:
            job, teacher = self.job, self._channel
            with job.stage("Training the direct model"):
                return DirectModel.train(job.data, teacher, job.settings.direct, job.seed)

        return self.part("direct.npz", DirectModel.load, train)

    @property
    def _is_hmm(self) -> bool:
        return self.name.startswith("hmm")

    @cached_property
    def _modern(self) -> Collection:
        return self.job.modern()

    @cached_property
    def _modern_text(self) -> Path:
        write_sentences(path := self.job.scratch / "modern.txt", self._modern)
        return path

    def _count_ngrams(self, order: int, name: str) -> Path:
        text, arpa = self._modern_text, self.job.scratch / f"{name}.arpa"
        with self.job.stage(f"Counting {name}"):
            train_ngram_model(text, arpa, order=order)
        return arpa

    def _trigrams(self) -> Path:
        """Return KenLM's binary file, which is what it reads a model from."""

        def train() -> Path:
            binary = self.job.destination("trigrams.bin") or self.job.scratch / "trigrams.bin"
            build_binary(self._count_ngrams(3, "trigrams"), binary)
            return binary

        return self.part("trigrams.bin", Path, train, lambda *_: None)

    def _lstm(self, unit: str) -> LstmModel:
        def train() -> LstmModel:
            job, lines = self.job, read_lines(self._modern_text)
            with job.stage(f"Training the {unit} LSTM", train_lstm):
                return train_lstm(lines, getattr(job.settings, f"{unit}_lstm"), job.seed)

        return self.part(f"{unit}-lstm.npz", LstmModel.load, train)

    @cached_property
    def _words(self) -> LstmModel:
        return self._lstm("word")

    @cached_property
    def _characters(self) -> LstmModel:
        return self._lstm("character")

    @cached_property
    def _search_settings(self) -> dict[str, Any]:
        def choose() -> dict[str, Any]:
            settings, values = self.job.settings, dict[str, Any]()
            if not self._is_hmm:
                values |= {"beam": settings.rnn.beam, "candidates": settings.rnn.candidates}
            if "+direct" in self.name:
                values["direct_candidates"] = settings.direct_candidates.model_dump()
            return values

        return self.values("search.npz", _VALUES, choose)

    def _candidates(self) -> Candidates:
        def build() -> Bands:
            modern = ModernCounts.of(self._modern)
            with self.job.stage("Building the lexicon"):
                return build_bands(modern, self.job.settings.candidates.band_limits)

        def search() -> Candidates:
            data = self.job.data
            labelled = historical_side([*data.labelled, data.dictionary, *data.dev])
            with self.job.stage("Searching for candidates"):
                words = Counter(chain(*data.unlabelled, *labelled))
                return cut(Candidates.search(bands, words, self.job.settings.candidates))

        def cut(found: Candidates) -> Candidates:
            return found.first(self._search_settings.get("candidates", found.settings.count))

        bands = self.part("bands.npz", Bands.load, build)
        return self.part("candidates.npz", lambda path: cut(Candidates.load(path, bands)), search)

    def _context(self) -> Context:
        if not self._is_hmm:
            return RecurrentContext(self._words, self._search_settings["beam"])
        bigrams = self.part(
            "bigrams.npz", WordBigrams.load, lambda: read_bigrams(self._count_ngrams(2, "bigrams"))
        )
        return BigramContext(bigrams)

    @cached_property
    def _channel(self) -> NoisyChannel:
        def train() -> NoisyChannel:
            job = self.job
            settings = job.settings.hmm if self._is_hmm else job.settings.rnn
            with job.stage("Training the channel", train_channel, settings.iterations):
                return train_channel(
                    job.data,
                    candidates,
                    context,
                    settings,
                    seed=job.seed,
                    checkpoints=job.scratch,
                    threads=self.threads,
                )

        context, candidates = self._context(), self._candidates()
        return self.part(
            "channel.npz", lambda path: NoisyChannel.load(path, candidates, context), train
        )

    @cached_property
    def _labelled(self) -> Counter[Pair]:
        return Counter(learnable(self.labels.elements()))

    def _word_reranker(self) -> WordReranker:
        def fit() -> dict[str, Any]:
            job, settings = self.job, self.job.settings.generation
            with job.stage("Fitting the reranker of words"):
                fitted = WordReranker.train(job.data, direct, teacher, letters, settings, job.seed)
            return {"beam": fitted.beam, "weights": fitted.weights, "affix": fitted.affix}

        direct, teacher, letters = self.direct, self._channel, self._characters
        values = self.values("word-reranker.npz", _VALUES, fit)
        return WordReranker(direct, teacher, letters, self._labelled, **values)

    def _search(self) -> Search:
        if "+direct" not in self.name:
            return partial(search_lexicon, self._channel)
        settings = DirectCandidateSettings(**self._search_settings["direct_candidates"])
        return partial(search_direct, self._word_reranker(), settings)

    def _sentence_reranker(self) -> SentenceReranker:
        def fit() -> dict[str, Any]:
            job = self.job
            with job.stage("Fitting the reranker"):
                fitted = SentenceReranker.train(
                    job.data, search, judges, job.settings.rerank, job.seed
                )
            return {
                "hypotheses": fitted.hypotheses,
                "weights": fitted.weights,
                "affix": fitted.affix,
            }

        judges = LanguageModels.with_trigrams(self._words, self._characters, self._trigrams())
        search = self._search()
        values = self.values("sentence-reranker.npz", _VALUES, fit)
        return SentenceReranker(search, judges, self._labelled, **values)
