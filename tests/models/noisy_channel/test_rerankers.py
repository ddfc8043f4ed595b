import math
from collections import Counter
from dataclasses import replace
from functools import partial
from statistics import fmean

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from respell.documents.pairs import Pair
from respell.models.noisy_channel.edits import spell_out
from respell.models.noisy_channel.rerankers import (
    DirectModel,
    LanguageModels,
    SentenceReranker,
    WordReranker,
    search_direct,
    search_lexicon,
)
from respell.models.noisy_channel.settings import (
    DirectCandidateSettings,
    DirectSettings,
    GenerationSettings,
    RerankSettings,
)

PRO = {"draws": 500, "kept": 20, "min_gap": 0, "epochs": 5}
RERANK = RerankSettings(hypotheses=30, pro=PRO)
TOP_TWO = DirectCandidateSettings(count=2, ranking_weight=0)
LABELS = Counter({Pair("vyr", "uir"): 3, Pair("es", "es"): 1})
ODD = [[], ["1648", "", "x" * 100_000], []]


def words_of(predictions):
    return [[prediction.word for prediction in line] for line in predictions]


@pytest.fixture(scope="module")
def judges(language):
    return LanguageModels(language.contexts["rnn"].lstm, language.lstm("spellings"), language.kenlm)


@pytest.fixture(scope="module")
def direct(language, model):
    schedule = model.settings.m_step.model_copy(update={"epochs": 15})
    settings = DirectSettings(
        network=model.settings.network, schedule=schedule, unlabelled_weight=0.8, portion=None
    )
    return DirectModel.train(language.supervised, model, settings, seed=0)


@pytest.fixture(scope="module")
def words(language, direct, model, judges):
    settings = GenerationSettings(beam=8, pro=PRO)
    return WordReranker.train(language.supervised, direct, model, judges.characters, settings, 0)


def test_the_direct_model_learns_to_write_words_of_no_lexicon(direct, tmp_path):
    direct.save(tmp_path / "model")
    for model in (direct, DirectModel.load(tmp_path / "model")):
        assert next(iter(model.outputs(["mvltyd"], 4)[0])) == "multid"


def test_without_context_a_word_has_one_form(language, words):
    (_, first), (_, second) = words_of(words.normalize([["da", "vyr"], ["es", "vyr"]]))
    assert first == second in ("uir", "vir")
    assert language.accuracy(words) > 0.8


def test_the_joint_start_sums_the_scores_of_three_models(language, direct, model, judges):
    data, settings = replace(language.supervised, dev=[]), GenerationSettings(beam=8, pro=PRO)
    joint = WordReranker.train(data, direct, model, judges.characters, settings.joint(), 0)
    (forms,), lists = joint.describe(["vyr"])
    scores = sum(lists.features[name][0] for name in ("direct model", "channel", "unigram"))
    assert joint.best_forms(["vyr"], 8)["vyr"] == pytest.approx(
        dict(zip(forms, scores, strict=False))
    )


def test_word_features_are_those_of_table_8(language, words, judges, model):
    (forms,), lists = replace(words, labelled=LABELS).describe(["vyr"])
    found = {name: values[0, forms.index("uir")] for name, values in lists.features.items()}
    pair = spell_out(model.proposer.alphabet, [("uir", "vyr")])
    assert found == pytest.approx(
        {
            "unigram": language.kenlm.score("uir", bos=False, eos=False) * math.log(10),
            "character LSTM": judges.characters.text_scores(["uir"])[0],
            "channel": model.network.log_probabilities(pair)[0],
            "direct model": words.direct.outputs(["vyr"], 8)[0]["uir"],
            **{"edit distance": 2, "normalized edit distance": 2 / 3},
            **{"frequency in train": 0.75, "in train": 1, "same prefix": 0, "same suffix": 0},
            **{"word in hypothesis": 0, "hypothesis in word": 0},
        },
        abs=1e-4,
    )


@pytest.mark.parametrize("reads", ["spellings", "characters"])
def test_sentence_features_are_those_of_table_7(language, model, judges, reads):
    judges = judges._replace(characters=language.lstm(reads))
    model = replace(model, settings=language.settings(pruning=None))
    sentences = [["da", "vyr"], ["es", "vyr", "qat"]]
    proposals, paths = search_lexicon(model, sentences, 200)
    lists = SentenceReranker(None, judges, LABELS, 200, {}).describe(proposals, paths)
    assert lists.exists.sum(axis=1).tolist() == [25, 125]
    for rank in (0, 7, 124):
        old, new = sentences[1], proposals.chosen_words(paths.choices[:, rank])[2:]
        pairs, spelled = list(map(Pair, old, new)), new if reads == "spellings" else [" ".join(new)]
        found = {name: values[1, rank] for name, values in lists.features.items()}
        assert found == pytest.approx(
            {
                "word LSTM": judges.words.text_scores([new])[0] / 3,
                "character LSTM": judges.characters.text_scores(spelled).sum() / 3,
                "trigrams": language.kenlm.score(" ".join(new)) * math.log(10) / 3,
                "length": 3,
                "base model": paths.scores[1, rank] / 3,
                "edit distance": fmean(map(Levenshtein.distance, old, new)),
                "in vocabulary": fmean(word in language.kenlm for word in new),
                "frequency in train": fmean(LABELS[pair] / 4 for pair in pairs),
                "in train": fmean(pair in LABELS for pair in pairs),
                "same suffix": fmean(x[-2:] == y[-2:] for x, y in pairs),
                "same prefix": fmean(x[:2] == y[:2] for x, y in pairs),
            },
            abs=1e-4,
        )


def test_reranking_restores_the_context_that_a_base_model_ignores(language, model, judges):
    deaf = replace(model, settings=language.settings(lm_weight=1e-6))
    search = partial(search_lexicon, deaf)
    reranker = SentenceReranker.train(language.supervised, search, judges, RERANK, 0)
    assert language.accuracy(reranker) > max(language.accuracy(deaf) + 0.05, 0.95)


@pytest.mark.parametrize("system", ["hmm", "rnn"])
def test_context_chooses_between_the_direct_models_outputs(language, words, judges, system):
    proposer = replace(words.teacher.proposer, context=language.contexts[system])
    words = replace(words, teacher=replace(words.teacher, proposer=proposer))
    search = partial(search_direct, words, TOP_TWO)
    assert np.diff(search([["da", "vyr", "mvlyt"]], 1)[0].starts).tolist() == [2, 2, 2]
    reranker = SentenceReranker.train(language.supervised, search, judges, RERANK, 0)
    found = words_of(reranker.normalize([["da", "vyr"], ["es", "vyr"]]))
    assert found == [["da", "uir"], ["es", "vir"]]
    assert words_of(reranker.normalize(ODD)) == ODD
    assert reranker.normalize([]) == []


def test_without_dev_data_reranking_changes_nothing(language, model, judges):
    data = replace(language.supervised, dev=())
    reranker = SentenceReranker.train(data, partial(search_lexicon, model), judges, RERANK, 0)
    sentences = [*data.unlabelled[:20], *ODD]
    assert reranker.normalize(sentences) == model.normalize(sentences)
