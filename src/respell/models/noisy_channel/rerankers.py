"""The direct model (section 4.5), the reranker of its beam, and the reranker of whole sentences.

Both rerankers are linear models, trained by pairwise ranking optimization (Hopkins & May 2011) with
the averaged perceptron. Tables 7 and 8 of Makarov & Clematide (2020) list their features.
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from rapidfuzz.distance import LCSseq, Levenshtein
from rapidfuzz.process import cpdist

from respell.arrays import Bools, Doubles, Longs, gather_rows, row_of_each
from respell.documents.pairs import Pair, historical_side
from respell.files import StrPath
from respell.kernels import kernel
from respell.models.base import Prediction, TrainingData
from respell.models.noisy_channel.candidates import Proposals, is_number, types_of
from respell.models.noisy_channel.edits import alphabet_of, spell_out
from respell.models.noisy_channel.em import labelled_pairs, learnable, mix, portions
from respell.models.noisy_channel.generative import NoisyChannel
from respell.models.noisy_channel.settings import (
    AFFIX,
    DirectCandidateSettings,
    DirectSettings,
    GenerationSettings,
    NetworkSettings,
    ProSettings,
    RerankSettings,
)
from respell.models.noisy_channel.transducer import Transducer, fit, generate
from respell.modern.archive import load_archive, save_archive
from respell.modern.bands import LONGEST_QUERY
from respell.modern.lstm import LstmModel
from respell.search.paths import Hypotheses

Weights = dict[str, float]


class Lists(NamedTuple):
    """Up to k hypotheses for each input. Every array has the shape (inputs, k)."""

    features: Mapping[str, Doubles]
    exists: Bools
    """True for a list's first hypotheses, and at least for one."""

    def scores(self, weights: Weights) -> Doubles:
        """Return the linear model's score of each hypothesis, or -inf."""
        total = np.zeros(self.exists.shape)
        for name, weight in weights.items():
            total += weight * np.where(self.exists, self.features[name], 0.0)
        return np.where(self.exists, total, -np.inf)


def train_pro(
    lists: Lists,
    gains: Doubles,
    right: Doubles,
    start: Weights,
    settings: ProSettings,
    rng: np.random.Generator,
) -> Weights:
    """Learn to score the hypothesis with the higher gain higher.

    Return the weights of the epoch whose best hypotheses have the most tokens `right`, or `start`
    if none beats that. They are scaled to spread the hypotheses as widely as `start` does.
    """

    def accuracy(weights: Weights) -> float:
        chosen = lists.scores(weights).argmax(axis=1)
        return float(right[np.arange(len(chosen)), chosen].sum())

    names = list(lists.features)
    values = np.stack([lists.features[name] for name in names], axis=2)
    best, most = start, accuracy(start)
    current, total, scales = np.zeros(len(names)), np.zeros(len(names)), None
    for _ in range(settings.epochs):
        inputs, better, worse = sample_pairs(gains, lists.exists, settings, rng)
        if len(inputs) == 0:
            continue
        differences = values[inputs, better] - values[inputs, worse]
        if scales is None:
            # The perceptron has one rate for all features, so they need one scale.
            scales = np.sqrt((differences**2).mean(axis=0))
            scales[scales == 0] = 1.0
        _perceptron(rng.permutation(differences / scales), current, total)
        averaged = total / scales
        spread = np.linalg.norm(differences @ averaged) or 1.0
        averaged *= np.linalg.norm(differences @ [start.get(name, 0.0) for name in names]) / spread
        weights = dict(zip(names, averaged.tolist(), strict=True))
        if (reached := accuracy(weights)) > most:
            best, most = weights, reached
    return best


def sample_pairs(
    gains: Doubles, exists: Bools, settings: ProSettings, rng: np.random.Generator
) -> tuple[Longs, Longs, Longs]:
    """Draw pairs from each list, and keep the distinct ones whose gains differ most.

    Return each pair's input, its better hypothesis and its worse one.
    """
    size, width = gains.shape
    inputs = np.repeat(np.arange(size), settings.draws)
    one, other = rng.integers(exists.sum(axis=1)[inputs], size=(2, len(inputs)))
    swap = gains[inputs, one] < gains[inputs, other]
    codes = (inputs * width + np.where(swap, other, one)) * width + np.where(swap, one, other)
    inputs, better, worse = np.unravel_index(
        rng.permutation(np.unique(codes)), (size, width, width)
    )
    gaps = gains[inputs, better] - gains[inputs, worse]
    order = np.lexsort((-gaps, inputs))
    ranks = np.arange(len(order)) - np.searchsorted(inputs[order], inputs[order])
    kept = order[(ranks < settings.kept) & (gaps[order] > settings.min_gap)]
    return inputs[kept], better[kept], worse[kept]


@kernel
def _perceptron(differences: Doubles, weights: Doubles, total: Doubles) -> None:
    """Update `weights` on each pair that they rank wrongly, and add every version to `total`."""
    for difference in differences:
        margin = 0.0
        for i in range(len(weights)):
            margin += weights[i] * difference[i]
        for i in range(len(weights)):
            if margin <= 0:
                weights[i] += difference[i]
            total[i] += weights[i]


def pair_features(
    historical: Sequence[str], modern: Sequence[str], labelled: Counter[Pair], affix: int
) -> dict[str, Doubles]:
    """Describe each pair by its spelling, and by how often it is among the labelled pairs."""
    pairs = list(zip(historical, modern, strict=True))
    counts = np.array([labelled.get(pair, 0) for pair in map(Pair._make, pairs)], np.float64)
    return {
        "edit distance": compare(historical, modern, Levenshtein.distance),
        "frequency in train": counts / max(labelled.total(), 1),
        "in train": np.minimum(counts, 1),
        "same prefix": np.array([x[:affix] == y[:affix] for x, y in pairs], np.float64),
        "same suffix": np.array([x[-affix:] == y[-affix:] for x, y in pairs], np.float64),
    }


def compare(first: Sequence[str], second: Sequence[str], scorer: Callable[..., float]) -> Doubles:
    """Apply one of rapidfuzz's scorers to each pair."""
    return np.asarray(cpdist(first, second, scorer=scorer, dtype=np.float64), np.float64)


_KIND = "direct model 1"


@dataclass(frozen=True)
class DirectModel:
    """q(y | x) of Eq. 6: a transducer from historical to modern words. It needs no lexicon."""

    size: NetworkSettings
    alphabet: str
    network: Transducer

    @classmethod
    def train(
        cls, data: TrainingData, teacher: NoisyChannel, settings: DirectSettings, seed: int
    ) -> Self:
        """Learn from the labels, and from the teacher's posteriors for the unlabelled words."""
        text = teacher.proposer.propose(portions(data.unlabelled, settings.portion)[0])
        proposals = teacher.prune(text)
        posteriors = teacher.posteriors(proposals, teacher.network.log_probabilities)
        limits = settings.unlabelled_weight, teacher.settings.min_weight, settings.count_exponent
        pairs, weights = mix(labelled_pairs(data), proposals, posteriors, *limits)
        alphabet, rng = alphabet_of(chain(*pairs)), np.random.default_rng(seed)
        network = Transducer.random(len(alphabet), settings.network, rng)
        dev = spell_out(alphabet, learnable(chain(*data.dev)))
        fit(network, spell_out(alphabet, pairs), weights, dev, settings.schedule, rng)
        return cls(settings.network, alphabet, network)

    def outputs(self, words: Sequence[str], beam: int) -> list[dict[str, float]]:
        """Return each word's outputs with ln q(y | x). A word that gets none is its own."""
        searched = [w for w in words if 0 < len(w) <= LONGEST_QUERY and not is_number(w)]
        beams = generate(self.network, self.alphabet, searched, beam)
        found = {
            word: {form: score for form, score in forms.items() if form.strip()}
            for word, forms in zip(searched, beams, strict=True)
        }
        return [found.get(word) or {word: 0.0} for word in words]

    def save(self, path: StrPath) -> None:
        """Write the model to one file."""
        header = {"size": self.size.model_dump(), "alphabet": self.alphabet}
        save_archive(path, _KIND, header, self.network.weights())

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read what `save` wrote."""
        header, weights = load_archive(path, _KIND)
        size = NetworkSettings(**header["size"])
        network = Transducer.random(len(header["alphabet"]), size, np.random.default_rng(0))
        network.set_weights(weights)
        return cls(size, header["alphabet"], network)


_DIRECT = "direct model"
_STARTS = {"direct": (_DIRECT,), "joint": (_DIRECT, "channel", "unigram")}


@dataclass(frozen=True)
class WordReranker:
    """Reranks the direct model's beam (Eq. 7), so every token of a word gets the same form."""

    direct: DirectModel
    teacher: NoisyChannel
    characters: LstmModel
    labelled: Counter[Pair]
    beam: int
    weights: Weights
    affix: int = AFFIX

    @classmethod
    def train(
        cls,
        data: TrainingData,
        direct: DirectModel,
        teacher: NoisyChannel,
        characters: LstmModel,
        settings: GenerationSettings,
        seed: int,
    ) -> Self:
        """Fit the weights to the distinct dev pairs. Without any, the first ranking stands."""
        labelled, start = Counter(labelled_pairs(data)), dict.fromkeys(_STARTS[settings.start], 1.0)
        model = cls(direct, teacher, characters, labelled, settings.beam, start, settings.affix)
        if not (dev := Counter(chain(*data.dev))):
            return model
        forms, lists = model.describe([pair.historical for pair in dev])
        gold = [pair.modern for pair, beam in zip(dev, forms, strict=True) for _ in beam]
        distances = compare(gold, list(chain(*forms)), Levenshtein.normalized_distance)
        right = _by_word(distances == 0, lists.exists)
        gains = right - _by_word(distances, lists.exists)
        tokens = np.array(list(dev.values()))[:, None]
        rng = np.random.default_rng(seed)
        weights = train_pro(lists, gains, right * tokens, model.weights, settings.pro, rng)
        return replace(model, weights=weights)

    def normalize(self, sentences: Sequence[Sequence[str]]) -> list[list[Prediction]]:
        """Return the best output for each token."""
        best = self.best_forms(types_of(sentences), 1)
        return [[Prediction(next(iter(best[word]))) for word in words] for words in sentences]

    def best_forms(self, words: Sequence[str], count: int) -> dict[str, dict[str, float]]:
        """Return each word's `count` best outputs in order, with their scores."""
        forms, lists = self.describe(words)
        scores = lists.scores(self.weights)
        orders = np.argsort(-scores, axis=1, kind="stable")[:, :count]
        return {
            word: {beam[i]: row[i] for i in order[: len(beam)]}
            for word, beam, row, order in zip(
                words, forms, scores.tolist(), orders.tolist(), strict=True
            )
        }

    def describe(self, words: Sequence[str]) -> tuple[list[list[str]], Lists]:
        """Return each word's beam, and the features of Table 8."""
        beams = self.direct.outputs(words, self.beam)
        historical = [word for word, beam in zip(words, beams, strict=True) for _ in beam]
        modern, teacher = list(chain(*beams)), self.teacher
        sizes = np.array(list(map(len, beams)), np.int64)
        # A word with one output needs no score, and may be far too long for the networks.
        contested = np.repeat(sizes > 1, sizes)
        rivals = [(modern[i], historical[i]) for i in np.flatnonzero(contested)]
        channel, spelling = np.zeros((2, len(modern)))
        pairs = spell_out(teacher.proposer.alphabet, rivals)
        channel[contested] = teacher.network.log_probabilities(pairs)
        spelling[contested] = self.characters.text_scores([form for form, _ in rivals])
        common = compare(historical, modern, LCSseq.similarity)
        features = pair_features(historical, modern, self.labelled, self.affix) | {
            _DIRECT: np.array([score for beam in beams for score in beam.values()]),
            "channel": channel,
            "unigram": teacher.context.unigram[teacher.context.ids_of(modern)],
            "character LSTM": spelling,
            "normalized edit distance": compare(
                historical, modern, Levenshtein.normalized_distance
            ),
            "word in hypothesis": common == list(map(len, historical)),
            "hypothesis in word": common == list(map(len, modern)),
        }
        exists = np.arange(self.beam) < sizes[:, None]
        lists = Lists({name: _by_word(values, exists) for name, values in features.items()}, exists)
        return list(map(list, beams)), lists


def _by_word(values: Doubles | Bools, exists: Bools) -> Doubles:
    table = np.zeros(exists.shape)
    table[exists] = values
    return table


def search_lexicon(
    model: NoisyChannel, sentences: Sequence[Sequence[str]], most: int
) -> tuple[Proposals, Hypotheses]:
    """Decode among each word's nearest modern words."""
    proposals = model.prune(model.proposer.propose(sentences))
    emissions = model.emissions(proposals, model.network.log_probabilities)
    return proposals, model.context.paths(
        proposals.layout, emissions, model.settings.lm_weight, most
    )


def search_direct(
    direct: WordReranker,
    settings: DirectCandidateSettings,
    sentences: Sequence[Sequence[str]],
    most: int,
) -> tuple[Proposals, Hypotheses]:
    """Decode among the direct model's best outputs, with the generative model that taught it."""
    model, forms = direct.teacher, direct.best_forms(types_of(sentences), settings.count)
    proposals = model.proposer.offer(sentences, {word: list(best) for word, best in forms.items()})
    emissions = model.emissions(proposals, model.network.log_probabilities)
    ranking = np.array([score for best in forms.values() for score in best.values()])
    emissions += settings.ranking_weight * ranking
    return proposals, model.context.paths(
        proposals.layout, emissions, model.settings.lm_weight, most
    )


Search = Callable[[Sequence[Sequence[str]], int], tuple[Proposals, Hypotheses]]
"""Gives at most so many paths through each sentence."""

_BASE = "base model"


class LanguageModels(NamedTuple):
    """The models that judge a whole hypothesis."""

    words: LstmModel
    characters: LstmModel
    trigrams: Any

    @classmethod
    def with_trigrams(cls, words: LstmModel, characters: LstmModel, path: Path) -> Self:
        """Read the trigrams from KenLM's binary file."""
        import kenlm  # `direct` runs without it.

        return cls(words, characters, kenlm.Model(bytes(path)))


@dataclass(frozen=True)
class SentenceReranker:
    """Rescores whole sentences with non-local features: lines 8 to 11 of Algorithm 2."""

    search: Search
    judges: LanguageModels
    labelled: Counter[Pair]
    hypotheses: int
    weights: Weights
    affix: int = AFFIX

    @classmethod
    def train(
        cls,
        data: TrainingData,
        search: Search,
        judges: LanguageModels,
        settings: RerankSettings,
        seed: int,
    ) -> Self:
        """Fit the weights to the dev sentences under Hamming loss. Without any, nothing moves."""
        labelled = Counter(labelled_pairs(data))
        model = cls(search, judges, labelled, settings.hypotheses, {_BASE: 1.0}, settings.affix)
        proposals, paths = search(historical_side(data.dev), settings.hypotheses)
        gold = np.array([pair.modern for pair in chain(*data.dev)], object)
        modern = np.array(proposals.spelled_pairs()[1], object)
        right = _sums(modern[_candidates(proposals, paths)] == gold[:, None], proposals)
        lists, rng = model.describe(proposals, paths), np.random.default_rng(seed)
        gains = right / _lengths(proposals)
        weights = train_pro(lists, gains, right, model.weights, settings.pro, rng)
        return replace(model, weights=weights)

    def normalize(self, sentences: Sequence[Sequence[str]]) -> list[list[Prediction]]:
        """Return the hypothesis with the best score for each sentence."""
        proposals, paths = self.search(sentences, self.hypotheses)
        ranks = self.describe(proposals, paths).scores(self.weights).argmax(axis=1)
        of_token = ranks[row_of_each(proposals.sentence_starts)]
        return proposals.predictions(paths.choices[np.arange(len(of_token)), of_token])

    def describe(self, proposals: Proposals, paths: Hypotheses) -> Lists:
        """Return the features of Table 7. All but the length are divided by it."""
        historical, modern = proposals.spelled_pairs()
        words, characters, trigrams = self.judges
        chosen, exists = _candidates(proposals, paths), paths.scores > -np.inf
        ids = words.ids_of(modern)
        local = pair_features(historical, modern, self.labelled, self.affix)
        local["in vocabulary"] = (ids != words.unknown).astype(np.float64)
        if by_word := characters.settings.reads == "spellings":
            local["character LSTM"] = spelling = np.zeros(len(modern))
            rivals = np.intersect1d(chosen, np.flatnonzero(proposals.contested()))
            spelling[rivals] = characters.text_scores([modern[i] for i in rivals])
        totals = {name: _sums(values[chosen], proposals) for name, values in local.items()}

        sequences, starts = _sequences(chosen, exists, proposals.sentence_starts)
        tokens = np.array(modern, object)[sequences].tolist()
        texts = [" ".join(tokens[start:stop]) for start, stop in pairwise(starts.tolist())]
        whole = {
            _BASE: paths.scores[exists],
            "word LSTM": words.sequence_scores(ids[sequences], starts),
            "trigrams": np.array(list(map(trigrams.score, texts))) * math.log(10),
        }
        if not by_word:
            whole["character LSTM"] = characters.text_scores(texts)
        for name, values in whole.items():
            totals[name] = np.zeros(exists.shape)
            totals[name][exists] = values
        lengths = _lengths(proposals)
        features = {name: values / lengths for name, values in totals.items()}
        return Lists(features | {"length": lengths * np.ones(exists.shape)}, exists)


def _candidates(proposals: Proposals, paths: Hypotheses) -> Longs:
    """Return the candidate that each path takes at each token, in the shape (tokens, k)."""
    return np.asarray(proposals.starts[proposals.token_columns, None] + paths.choices)


def _lengths(proposals: Proposals) -> Longs:
    return np.maximum(np.diff(proposals.sentence_starts), 1)[:, None]


def _sums(values: Doubles | Bools, proposals: Proposals) -> Doubles:
    """Add up values (tokens, k) over each sentence."""
    bounds = list(pairwise(proposals.sentence_starts.tolist()))
    sums = np.array([values[start:stop].sum(axis=0) for start, stop in bounds], np.float64)
    return sums.reshape(len(bounds), values.shape[1])


def _sequences(chosen: Longs, exists: Bools, sentence_starts: Longs) -> tuple[Longs, Longs]:
    """Return the candidates of one hypothesis after another, and where each begins."""
    sentences, ranks = np.nonzero(exists)
    tokens, starts = gather_rows(sentence_starts, sentences)
    return chosen[tokens, ranks[row_of_each(starts)]], starts
