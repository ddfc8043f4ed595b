import itertools
import logging
import math
import random
from collections import Counter
from dataclasses import replace

import kenlm
import numpy as np
import pytest

from respell.errors import RespellError
from respell.formats.pairs import Pair, historical_side
from respell.models.base import TrainingData
from respell.models.noisy_channel import em
from respell.models.noisy_channel.candidates import Candidates
from respell.models.noisy_channel.hmm import NeuralHmm
from respell.models.noisy_channel.progress import Iteration, Progress
from respell.models.noisy_channel.settings import CandidateSettings, HmmSettings
from respell.models.noisy_channel.word_pairs import spell_out
from respell.modern.arpa import read_arpa
from respell.modern.band_building import band_words
from respell.modern.kenlm_training import train_ngram_model

SCHEDULE = {"optimizer": "adam", "learning_rate": 0.03, "batch_size": 16, "patience": 9}
SETTINGS = {
    "network": {"embedding": 8, "encoder": 12, "decoder": 24},
    "pretraining": SCHEDULE | {"epochs": 4},
    "m_step": SCHEDULE | {"epochs": 4},
    "iterations": 2,
    "restarts": 0,
    "unlabelled_weight": 0.8,
    "min_weight": 0.01,
    "lm_weight": 0.8,
    "unknown_letter_cost": 2.0,
    "propose_unchanged": True,
    "pruning": {"keep": 3, "margin": 10, "warm_up_iterations": 1},
}
AS_PUBLISHED = {"pruning": None, "propose_unchanged": False, "unknown_letter_cost": 0}
NO_LEARNING = SCHEDULE | {"epochs": 1, "learning_rate": 1e-30}


class Language:
    """Old texts write v for u and y for i, so only the word before tells `vyr` from `vyr`."""

    def __init__(self, folder):
        self.rng = rng = random.Random(0)
        self.words = ["".join(rng.choices("aeiubdlmst", k=rng.randint(4, 6))) for _ in range(120)]
        modern = [[pair.modern for pair in sentence] for sentence in self.sentences(600)]
        (folder / "text").write_text("\n".join(map(" ".join, modern)))
        train_ngram_model(folder / "text", folder / "arpa", order=2, memory_mb=50)
        self.bigrams, self.kenlm = read_arpa(folder / "arpa"), kenlm.Model(str(folder / "arpa"))
        self.unsupervised = TrainingData(
            unlabelled=historical_side(self.sentences(100)), dev=self.sentences(10)
        )
        self.supervised = replace(self.unsupervised, labelled=self.sentences(15))
        self.test = self.sentences(40)
        self.candidates = Candidates.search(
            band_words(Counter(itertools.chain(*modern))),
            Counter(itertools.chain(*self.unsupervised.unlabelled)),
            CandidateSettings(count=5, frequency_log_base=200),
        )

    def sentences(self, count):
        old = str.maketrans("ui", "vy")
        phrases = [["da", "uir"], ["es", "vir"]]
        lines = [self.rng.choices(self.words, k=3) + self.rng.choice(phrases) for _ in range(count)]
        return [[Pair(word.translate(old), word) for word in line] for line in lines]

    def train(self, data, folder, seed=0, **changes):
        settings = HmmSettings(**SETTINGS | changes)
        resources = self.candidates, self.bigrams
        return em.train_hmm(data, *resources, settings, seed=seed, checkpoints=folder)


@pytest.fixture(scope="module")
def language(tmp_path_factory):
    return Language(tmp_path_factory.mktemp("language"))


@pytest.fixture(scope="module")
def model(language, tmp_path_factory):
    return language.train(language.supervised, tmp_path_factory.mktemp("checkpoints"))


def normalized(model, sentences):
    return [[prediction.word for prediction in line] for line in model.normalize(sentences)]


def same_parameters(first, second):
    ours, theirs = first.parameters(), second.parameters()
    # CUDA's kernels add in no fixed order.
    tolerance = 1e-2 if first.network.illegal.is_cuda else 0
    return all(np.allclose(ours[name], theirs[name], 0, tolerance) for name in ours)


@pytest.mark.parametrize("changes", [{}, AS_PUBLISHED])
@pytest.mark.parametrize("data", ["unsupervised", "supervised"])
def test_em_learns_the_spelling_and_uses_the_context(language, tmp_path, data, changes):
    model = language.train(getattr(language, data), tmp_path, **changes)
    predicted = itertools.chain(*normalized(model, historical_side(language.test)))
    gold = [pair.modern for pair in itertools.chain(*language.test)]
    assert np.mean(np.array(list(predicted)) == gold) > 0.93
    assert normalized(model, [["da", "vyr"], ["es", "vyr"]]) == [["da", "uir"], ["es", "vir"]]
    old, new = model.network.log_probabilities(
        spell_out(model.proposer.alphabet, [("mulit", "mvlyt"), ("mulit", "mulit")])
    )
    assert old > new


def test_posteriors_and_decoding_agree_with_enumeration_under_kenlm(language, model):
    model = replace(model, settings=HmmSettings(**SETTINGS | {"pruning": None}))
    sentence = ["vyr", "da", "vyr", "qat"]
    proposals = model.proposer.propose([sentence])
    pairs = [
        (proposals.words[source], proposals.words[target])
        for source, target in zip(proposals.pairs.sources, proposals.pairs.targets, strict=True)
    ]
    scores = model.network.log_probabilities(spell_out(model.proposer.alphabet, pairs))
    channel = dict(zip(pairs, scores, strict=True))

    def probability(path):
        modern = [word for word, _ in path]
        new_letters = sum(len(word) for word in modern if word not in language.kenlm)
        prior = language.kenlm.score(" ".join(modern)) * math.log(10) - 2.0 * new_letters
        return math.exp(0.8 * prior + sum(channel[pair] for pair in path))

    paths = list(itertools.product(*([p for p in pairs if p[1] == word] for word in sentence)))
    total = sum(map(probability, paths))
    expected = [
        sum(probability(path) * path.count(pair) for path in paths) / sentence.count(pair[1])
        for pair in pairs
    ]
    found = model.posteriors(proposals, model.network.log_probabilities)
    assert found == pytest.approx(np.array(expected) / total, rel=1e-3)
    assert model.decode(proposals) == [word for word, _ in max(paths, key=probability)]


def test_labels_lead_their_column_and_survive_pruning(model):
    proposer = replace(model.proposer, labels={"vyr": ["far off", "uir"]})
    proposals = proposer.propose([["vyr"]])
    column = [proposals.words[i] for i in proposals.pairs.sources]
    assert column[:4] == ["far off", "uir", "vyr", "vir"]
    assert proposals.invented.tolist() == [False, False, True, False, False]
    pruned = model.prune(proposals)
    assert "far off" in [pruned.words[i] for i in pruned.pairs.sources]
    scores = np.array([-9.0, 0.0, -1.0, -3.0, -2.0])
    assert np.flatnonzero(proposals.best(scores, 3, 99)).tolist() == [1, 2, 4]
    assert np.flatnonzero(proposals.best(scores, 9, 1.5)).tolist() == [1, 2]


def test_what_has_no_candidates_is_copied(model):
    sentences = [[], ["1648", "", "x" * 100_000], []]
    assert normalized(model, sentences) == sentences
    assert model.normalize([]) == []


def test_a_saved_model_predicts_the_same_a_sentence_at_a_time(language, model, tmp_path):
    model.save(tmp_path / "model")
    loaded = NeuralHmm.load(tmp_path / "model", language.candidates, language.bigrams)
    sentences = historical_side(language.test[:10])
    assert [loaded.normalize([line])[0] for line in sentences] == model.normalize(sentences)
    assert same_parameters(loaded, model)


def test_a_killed_job_resumes_to_the_same_model(language, model, tmp_path, monkeypatch):
    save, saved = Progress.save, []

    def save_and_die(progress, *arguments):
        save(progress, *arguments)
        saved.append(len(progress.history))
        raise KeyboardInterrupt

    monkeypatch.setattr(Progress, "save", save_and_die)
    for _ in range(3):
        with pytest.raises(KeyboardInterrupt):
            language.train(language.supervised, tmp_path)
    assert saved == [1, 2, 3]
    assert same_parameters(language.train(language.supervised, tmp_path), model)


def test_another_runs_checkpoint_or_a_damaged_one_is_ignored(language, model, tmp_path):
    assert not same_parameters(language.train(language.supervised, tmp_path, seed=1), model)
    assert same_parameters(language.train(language.supervised, tmp_path), model)
    (tmp_path / "checkpoint.npz").write_bytes(b"PK")
    assert same_parameters(language.train(language.supervised, tmp_path), model)


def test_a_useless_m_step_restarts_training_as_often_as_allowed(language, tmp_path, caplog):
    with caplog.at_level(logging.INFO, em.__name__):
        language.train(language.supervised, tmp_path, m_step=NO_LEARNING, iterations=3, restarts=2)
    assert [record.args[-1] for record in caplog.records] == [False, True, True, False]


def test_the_most_accurate_iteration_wins_and_ties_go_to_the_later():
    progress = Progress([], {}, {})
    for number, accuracy in enumerate([70, 80, 80, 75]):
        progress.add(Iteration(accuracy, 0.0, False), {"number": number})
    assert (progress.best, progress.last) == ({"number": 2}, {"number": 3})


def test_the_m_step_gets_the_terms_of_equation_5(language, tmp_path, monkeypatch):
    calls = []
    monkeypatch.setattr(em, "fit", lambda network, pairs, weights, *_: calls.append(weights))
    data = TrainingData(unlabelled=[["vyr", "vyr"]], dictionary=[Pair("vnd", "und")])
    for min_weight in (1e-30, 0.1):
        language.train(data, tmp_path, iterations=1, min_weight=min_weight, pruning=None)
    pretraining, every, _, heavy = calls
    assert pretraining.tolist() == [1]
    assert (every[0], every[1:].sum(), len(every)) == pytest.approx((1, 0.8, 6))
    assert heavy.tolist() == every[every >= 0.1].tolist() != every.tolist()


def test_labels_alone_are_enough_but_nothing_is_not(language, tmp_path):
    model = language.train(TrainingData(labelled=language.supervised.labelled), tmp_path)
    assert normalized(model, [["da", "vyr"]]) == [["da", "uir"]]
    with pytest.raises(RespellError, match="no historical text"):
        language.train(TrainingData(), tmp_path)
