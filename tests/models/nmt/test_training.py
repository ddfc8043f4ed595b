import json
import logging
import random
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest
import torch

from respell.documents.pairs import Pair
from respell.errors import RespellError
from respell.experiment.config import parse_studies, read_params
from respell.models.base import TrainingData
from respell.models.baselines.lookup import Lookup
from respell.models.nmt import training
from respell.models.nmt.model import NmtModel
from respell.models.nmt.network import new_network
from respell.models.nmt.recipe import Hybrid, mostly_unchanged
from respell.models.nmt.training import Muon, learning_rate, train_nmt


def toy_data():
    """Old texts write v for u, and double a final t. No word is in two parts."""
    rng = random.Random(0)
    words = dict.fromkeys("".join(rng.choices("aubtA", k=rng.randint(2, 4))) for _ in range(1500))
    pairs = [Pair(word.replace("u", "v") + "t" * word.endswith("t"), word) for word in words]
    return TrainingData(labelled=[pairs[:-100]], dev=[pairs[-100:-60]]), pairs[-60:]


DATA, TEST = toy_data()


def accuracy(model):
    forms = model.translate(pair.historical for pair in TEST)
    return fmean(forms[pair.historical] == pair.modern for pair in TEST)


def same_weights(first, second):
    ours, theirs = first.network.weights(), second.network.weights()
    # CUDA's kernels add in no fixed order.
    tolerance = 1e-2 if first.network.bias.is_cuda else 0
    return all(np.allclose(ours[name], theirs[name], 0, tolerance) for name in ours)


@pytest.mark.parametrize(
    "architecture",
    ["noatt-rnn", "noatt-gru", "noatt-lstm", "att-rnn", "att-gru", "att-lstm", "transformer"],
)
def test_each_architecture_learns_a_toy_task(design, architecture, tmp_path):
    slower = {"learning_rate": 0.005, "epochs": 50} if architecture == "noatt-rnn" else {}
    settings = design(architecture, **slower)
    assert accuracy(train_nmt(DATA, settings, seed=0, checkpoints=tmp_path)) > 0.8


@pytest.mark.parametrize("architecture", ["att-lstm", "transformer"])
def test_it_is_learned_in_mixed_precision(design, architecture, tmp_path):
    settings = design(architecture, mixed_precision=True)
    assert accuracy(train_nmt(DATA, settings, seed=0, checkpoints=tmp_path)) > 0.8


@pytest.mark.parametrize("architecture", ["noatt-rnn", "noatt-gru@strict", "transformer"])
def test_muon_learns_it(design, architecture, tmp_path):
    muon = {"optimizer": "muon", "learning_rate": 0.005, "epochs": 24, "sort_by": "longer"}
    settings = design(architecture, {"decoder_depth": 2}, True, fixed_context=True, **muon)
    assert accuracy(train_nmt(DATA, settings, seed=0, checkpoints=tmp_path)) > 0.8


@pytest.mark.parametrize("shape", [(48, 16), (16, 48)])
def test_muon_takes_the_steps_that_torchs_takes(design, shape):
    generator = torch.Generator().manual_seed(0)
    start = torch.randn(shape, generator=generator)
    ours, theirs = (torch.nn.Parameter(start.clone()) for _ in range(2))
    muon = Muon({"matrix": ours}, design("att-rnn", weight_decay=0.3).training)
    oracle = torch.optim.Muon([theirs], lr=0.1, weight_decay=0.3, adjust_lr_fn="match_rms_adamw")
    for _ in range(4):
        ours.grad = torch.randn(shape, generator=generator)
        theirs.grad = ours.grad.clone()
        muon.step(0.1)
        oracle.step()
    # torch orthogonalizes in bfloat16.
    assert (ours - theirs).norm() < 0.02 * (theirs - start).norm()


@pytest.mark.parametrize("repeats", ["logarithm", "root"])
def test_damped_repeats_keep_the_proportions_of_a_words_labels(design, repeats, tmp_path):
    labels = [Pair("a", "b")] * 30 + [Pair("a", "c")] * 15  # They come 4 + 4 or 5 + 4 times.
    settings = design("att-rnn", epochs=150, label_smoothing=0, repeats=repeats)
    model = train_nmt(TrainingData(labelled=[labels]), settings, seed=0, checkpoints=tmp_path)
    source, target = (model.network.padded([model.vocabulary.encode(word)]) for word in "ab")
    assert np.exp(-model.network.losses(source, target).item()) == pytest.approx(2 / 3, abs=0.02)


@pytest.mark.parametrize(("least_steps", "steps"), [(0, 4), (8, 8), (600, 16)])
def test_few_labels_get_smaller_batches(design, least_steps, steps, tmp_path, caplog):
    schedule = {"batch_size": 128, "epochs": 2, "least_steps": least_steps}
    data = TrainingData(labelled=[DATA.labelled[0][:256]])
    with caplog.at_level(logging.INFO, training.__name__):
        train_nmt(data, design("att-rnn", **schedule), seed=0, checkpoints=tmp_path)
    assert caplog.records[-1].args[:2] == (steps, steps)


def test_progress_is_reported_between_checkpoints(design, tmp_path, caplog):
    settings = design("att-rnn", epochs=120, checkpoint_steps=1500)
    data = TrainingData(labelled=[[Pair("a", "b")]])
    with caplog.at_level(logging.INFO, training.__name__):
        train_nmt(data, settings, seed=0, checkpoints=tmp_path)
    shares = [record.args[0] / record.args[1] for record in caplog.records]
    gaps = np.diff([0, *shares])
    assert 0 <= min(gaps) <= max(gaps) < 0.05
    assert shares[-1] == 1


def test_a_deep_transition_learns_it(design, tmp_path):
    size = {"encoder_depth": 2, "decoder_depth": 3, "layer_norm": True}
    settings = design("att-gru", size, epochs=10, learning_rate=0.01)
    assert accuracy(train_nmt(DATA, settings, seed=0, checkpoints=tmp_path)) > 0.8


def test_a_subword_model_learns_it_and_is_the_same_when_loaded(design, tmp_path):
    settings = design("bpe-100").model_copy(update={"merges": 10})
    model = train_nmt(DATA, settings, seed=0, checkpoints=tmp_path)
    model.save(tmp_path / "model")
    assert accuracy(NmtModel.load(tmp_path / "model")) == accuracy(model) > 0.8
    odd = [[], ["", "þá", "a" * 100_000], []]
    assert [[entry.word for entry in line] for line in model.normalize(odd)] == odd
    assert model.translate(["bvb", "Bvb"]) == {"bvb": "bub", "Bvb": "bub"}


def test_the_papers_noatt_learns_it_and_is_the_same_when_loaded(design, tmp_path):
    schedule = {"learning_rate": 0.01, "epochs": 20}
    settings = design("noatt-rnn", {"decoder_depth": 2}, noatt_attends=True, **schedule)
    model = train_nmt(DATA, settings, seed=0, checkpoints=tmp_path)
    model.save(tmp_path / "model")
    assert accuracy(NmtModel.load(tmp_path / "model")) == accuracy(model) > 0.8


def test_a_noatt_model_of_format_1_gives_the_same_words():
    folder = Path(__file__).with_name("format-1")
    forms = json.loads((folder / "noatt-gru.json").read_text())
    assert NmtModel.load(folder / "noatt-gru.npz").translate(forms) == forms


@pytest.mark.parametrize("optimizer", ["adam", "muon"])
def test_a_killed_job_resumes_to_the_same_model(design, optimizer, tmp_path, monkeypatch):
    schedule = {"optimizer": optimizer, "epochs": 2, "checkpoint_steps": 12}
    settings = design("att-lstm", {"dropout": 0.2}, **schedule)
    whole = train_nmt(DATA, settings, seed=0, checkpoints=tmp_path / "whole")
    write = training.write_checkpoint

    def write_and_die(*arguments):
        write(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(training, "write_checkpoint", write_and_die)
        for _ in range(2):
            with pytest.raises(KeyboardInterrupt):
                train_nmt(DATA, settings, seed=0, checkpoints=tmp_path)
    assert same_weights(train_nmt(DATA, settings, seed=0, checkpoints=tmp_path), whole)
    assert not same_weights(train_nmt(DATA, settings, seed=1, checkpoints=tmp_path), whole)


def test_it_stops_when_dev_gets_worse_and_keeps_the_best(design, tmp_path, caplog):
    data = TrainingData(labelled=[[Pair("a", "b")]], dev=[[Pair("a", "aaa")]])
    settings = design("att-rnn", epochs=500, checkpoint_steps=5, patience=2, label_smoothing=0)
    with caplog.at_level(logging.INFO, training.__name__):
        model = train_nmt(data, settings, seed=0, checkpoints=tmp_path)
    perplexities = [record.args[-1] for record in caplog.records if "perplexity" in record.msg]
    assert len(perplexities) == np.argmin(perplexities) + 3 < 100
    ids = (model.network.padded([model.vocabulary.encode(word)]) for word in ("a", "aaa"))
    assert np.exp(model.network.losses(*ids).item() / 4) == pytest.approx(min(perplexities))


def test_the_rate_warms_up_and_falls(design):
    linear = design("att-rnn", learning_rate=1).training
    root = linear.model_copy(update={"decay": "inverse-root"})
    assert [learning_rate(root, step, 999) for step in (10, 20, 80)] == [0.5, 1, 0.5]
    assert [learning_rate(linear, step, 219) for step in (10, 20, 120)] == [0.5, 1, 0.5]


def test_without_labels_there_is_nothing_to_learn(design, tmp_path):
    with pytest.raises(RespellError, match="labels"):
        train_nmt(TrainingData(unlabelled=[["a"]]), design("bpe-100"), seed=0, checkpoints=tmp_path)


def test_the_hybrid_copies_what_was_mostly_unchanged():
    labels = [("a", "a"), ("a", "a"), ("a", "x"), ("b", "b"), ("b", "x"), ("c", "x")]
    model = Lookup(Pair(word, "model") for word in "abcd")
    hybrid = Hybrid(model, mostly_unchanged(map(Pair._make, labels)))
    found = [
        [entry.word for entry in line] for line in hybrid.normalize([["b", "a"], [], ["c", "d"]])
    ]
    assert found == [["model", "a"], [], ["model", "model"]]


@pytest.mark.parametrize("architecture", ["att-rnn", "transformer"])
def test_the_published_networks_take_real_steps(root, monkeypatch, architecture, tmp_path):
    monkeypatch.chdir(root)
    monkeypatch.setattr(training, "write_checkpoint", lambda *_: None)
    published = parse_studies(read_params())["paper"].nmt.design(architecture)
    short = published.training.model_copy(update={"epochs": 2, "warm_up": 100})
    data = TrainingData(labelled=[[Pair("vnd", "und")]])
    settings = published.model_copy(update={"training": short})
    model = train_nmt(data, settings, seed=0, checkpoints=tmp_path)
    start = new_network(len(model.vocabulary.pieces), settings, seed=0)
    ids = [model.network.padded([model.vocabulary.encode(word)]) for word in ("vnd", "und")]
    assert model.parameters > 20_000_000
    assert model.network.losses(*ids) < start.losses(*ids)
